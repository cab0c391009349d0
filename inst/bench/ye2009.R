# Our results beside those of Ye et al. (2009) with Harbison's network, and their three mechanisms.
# Run from the package's folder, with QTLMECH_DATA set: Rscript inst/bench/ye2009.R
source("inst/bench/helpers.R")
study <- real_study("yeast-brem2005")
set.seed(1)
fit <- suppressMessages(fit_nca(study, yeast_binding("harbison2004_p001")))

# The hotspots, and the regulators that Tables 1 and 2 list for them.
hotspots <- data.frame(
  chr = c(2, 2, 3, 5, 8, 12, 12, 13, 14, 15, 15),
  start = 1000 * c(360, 480, 60, 340, 80, 600, 1040, 40, 440, 140, 560),
  end = 1000 * c(380, 580, 100, 440, 120, 680, 1060, 60, 500, 200, 580)
)
table_1 <- c(
  "FHL1", "ABF1 FKH1 OAF1 RAP1 SWI5 ACE2 MBP1 SKN7 SWI4", "MET32 LEU3 YAP1", "SUT1", "DIG1", "HAP1",
  "GAT3 YAP5", "BAS1", "", "FKH2 NDD1", "HAP4"
)
table_2 <- c(
  "", "SWI4 ACE2 UME6", "ABF1", "", "STE12", "HAP4", "YAP5", "", "FKH1", "HAP1 SKN7 SWI4 CIN5", ""
)

# A link counts if its interval reaches the hotspot.
compare <- function(title, links, published) {
  symbols <- study$genes$symbol[match(links$trait, study$genes$gene)]
  rows <- do.call(rbind, lapply(seq_along(published), function(row) {
    here <- links$chr == hotspots$chr[row] & links$ci_hi >= hotspots$start[row] &
      links$ci_lo <= hotspots$end[row]
    listed <- strsplit(published[row], " ")[[1]]
    data.frame(
      hotspot = row, published = length(listed), found = sum(listed %in% symbols[here]),
      ours = sum(here), missed = toString(setdiff(listed, symbols[here]))
    )
  }))
  cat(
    "\n", title, ": ", sum(rows$found), " of ", sum(rows$published), " pairs, among our ",
    sum(rows$ours), "\n", sep = ""
  )
  print(rows, row.names = FALSE)
}

links <- find_eqtls(scan_activities(fit))
compare("Table 1", links, table_1)
compare("Table 1, with 7 linked targets", links[links$n_linked_targets >= 7, ], table_1)
for (test in c("affinity", "joint")) {
  scans <- lapply(c("global", "local"), function(scope) {
    find_eqtls(suppressMessages(scan_affinities(fit, scope, test, n_perm = 200)))
  })
  compare(paste("Table 2,", test, "test"), scans[[1]], table_2)
  cat("Genes with a local change:", nrow(scans[[2]]), "of 3,753; the paper has 174 of 2,779\n")
}

# One marker changes the first regulator's concentration, its affinities, or one promoter's.
simulate_mechanism <- function(concentration = 0, curvature = 0, global = 0, local = 0,
                               shifts = 0) {
  base <- simulate_study(112, 60, 120, n_chr = 3, n_regulators = 6, linked = 0)
  weights <- base$truth$weights
  targets <- which(weights[, 1] != 0)
  g <- dosages_of(base)[, 10] - 0.5
  x <- base$truth$activities[, 1] + concentration * g
  changes <- global * rnorm(length(targets)) + local * (seq_along(targets) == 1)
  base$traits[, targets] <- base$traits[, targets] + outer(concentration * g, weights[targets, 1]) +
    outer(x^2, curvature * rnorm(length(targets))) + outer(x * g, changes)
  base$traits <- base$traits + outer(dosages_of(base)[, 10], shifts * rnorm(nrow(weights)))
  base <- rebuild(
    base,
    genes = data.frame(
      gene = rownames(weights), chr = base$markers$chr[10], start = base$markers$pos[10]
    )
  )
  fit <- suppressMessages(fit_nca(base, 1 * (weights != 0), restarts = 1))
  regulator <- colnames(weights)[1]
  scans <- suppressMessages(list(
    activity = scan_activities(fit, 99, regulator),
    global = scan_affinities(fit, "global", n_perm = 99, traits = regulator),
    local = scan_affinities(fit, "local", n_perm = 99, traits = names(targets)[1])
  ))
  vapply(scans, function(scan) nrow(find_eqtls(scan, alpha = 0.05)) > 0, NA)
}

mechanisms <- list(
  none = list(), concentration = list(concentration = 1.5),
  "concentration, curved 0.1" = list(concentration = 1.5, curvature = 0.1),
  "concentration, curved 0.3" = list(concentration = 1.5, curvature = 0.3),
  "plain eQTLs of all genes, sd 2" = list(shifts = 2),
  "one regulator's affinities" = list(global = 0.4), "one promoter's affinity" = list(local = 1)
)
cat("\nShare of 200 simulations that each test calls, at a genome-wide 5%\n")
print(t(vapply(mechanisms, function(settings) {
  rowMeans(replicate(200, do.call(simulate_mechanism, settings)))
}, numeric(3))))
