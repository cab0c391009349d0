# The analysis of Parts et al. (2011) on yeast in two carbon sources, with its three priors.
# Run from the package's folder, with QTLMECH_DATA set: Rscript inst/bench/parts2011.R
# Name priors after it (yeastract, kegg, free) to run only those.
source("inst/bench/helpers.R")
set.seed(1)
read_data <- function(...) read.csv(file.path(Sys.getenv("QTLMECH_DATA"), ...))

study <- real_study("yeast-smith2008")
yeastract <- read_data("yeast-smith2008", "yeastract_links.csv.gz")
# Not all of the paper's 2,941 genes are public in both conditions. The most variable others fill
# in.
variances <- apply(study$traits, 2, var)
study <- subset(
  study, traits = names(variances)[order(!names(variances) %in% yeastract$gene, -variances)][1:2941]
)
kegg <- read_data("yeast-annotation", "kegg.csv.gz")
kegg <- kegg[kegg$gene %in% colnames(study$traits), ]
# Like the paper, 63 pathways: the largest, apart from the overview maps.
sizes <- sort(table(kegg$set[!grepl("^sce01[12]", kegg$set)]), decreasing = TRUE)
priors <- list(
  yeastract = list(yeastract), kegg = list(kegg[kegg$set %in% names(sizes)[1:63], ]),
  free = list(n_factors = 30)
)
by_condition <- find_eqtls(scan_interactions(study, "condition"))

analyse <- function(prior) {
  fit <- scan <- NULL
  fit_s <- seconds_of(function() fit <<- do.call(fit_factors, c(list(study), prior)))
  links <- suppressMessages(find_eqtls(scan_activities(fit)))
  scan_s <- seconds_of(function() scan <<- scan_interactions(study, fit))
  found <- find_eqtls(scan)
  if ("Pho4" %in% links$trait) {
    print(links[links$trait %in% c("Pho4", "Hap1"), c(1:5, 8:10, 16:17)], digits = 3)
  }
  hotspots <- find_hotspots(scan, method = "binomial")
  print(head(hotspots[order(-hotspots$n_traits), ], 3))
  c(
    factors = ncol(fit$weights), median_stability = median(fit$stability, na.rm = TRUE),
    with_qtl = length(unique(links$trait)),
    with_condition = sum(summary(fit)$q_condition <= 0.05, na.rm = TRUE),
    interacting_genes = length(unique(found$trait)),
    recovered = mean(
      paste(by_condition$trait, by_condition$chr) %in% paste(found$trait, found$chr)
    ),
    fit_s = fit_s, interactions_s = scan_s, peak_mb = peak_megabytes()
  )
}
chosen <- if (length(commandArgs(TRUE)) > 0) commandArgs(TRUE) else names(priors)
print(round(sapply(priors[chosen], analyse), 2))
cat(
  "Genes with a genotype-by-condition interaction:", length(unique(by_condition$trait)),
  "(paper: 813)\n"
)
cat("The paper:\n")
print(rbind(
  with_qtl = c(yeastract = 30, kegg = 9, free = 27), with_condition = c(32, 3, 1),
  interacting_genes = c(2931, 2732, 2250), recovered = c(0.62, 0.69, 0.10)
))
