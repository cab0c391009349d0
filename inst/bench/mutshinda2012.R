# The comparisons of Mutshinda et al. (2012), each over 20 data sets where the paper has one. With
# the argument `real` and QTLMECH_DATA set, default fits of two real crosses instead.
# Run from the package's folder: Rscript inst/bench/mutshinda2012.R
# and: Rscript inst/bench/mutshinda2012.R real
source("inst/bench/helpers.R")

term_key <- function(terms) paste(terms$trait, terms$term, terms$marker, terms$gene)

score <- function(study, fits) {
  # Each fit numbers its sets from 1.
  effects <- do.call(rbind, lapply(fits, as.data.frame))
  set <- ifelse(is.na(effects$set), NA, paste(effects$trait, effects$set))
  true <- term_key(effects) %in% term_key(study$truth)
  covariance <- fits[[1]]$residual_cov
  c(
    pip_genes = mean(effects$pip[true & effects$term != "marker"]),
    pip_marker = mean(effects$pip[true & effects$term == "marker"]),
    in_set = sum(true & !is.na(set)), false = sum(!true & effects$pip > 0.5),
    sets = length(unique(stats::na.omit(set))),
    true_sets = length(unique(stats::na.omit(set[true]))),
    # The paper calls an effect whose posterior mean reaches 0.2.
    paper_true = sum(true & abs(effects$effect) >= 0.2),
    paper_false = sum(!true & abs(effects$effect) >= 0.2),
    residual_cor = mean(stats::cov2cor(covariance)[upper.tri(covariance)]),
    rhat = max(vapply(fits, function(fit) max(fit$convergence$rhat), 0))
  )
}

# Scenarios that differ only in the fit, or in what is missing, see the same data sets.
scenario <- function(lacking = 0, residual_cor = 0, one_by_one = FALSE, iterations = 5000, ...) {
  scores <- vapply(1:20, function(seed) {
    set.seed(seed)
    study <- simulate_study(
      n_clinical = 3, residual_cor = residual_cor, missing = lacking,
      missing_genotypes = 0.1 * (lacking > 0)
    )
    groups <- if (one_by_one) colnames(study$clinical) else list(NULL)
    score(study, lapply(groups, function(clinical) {
      suppressWarnings(fit_cqtl(study, clinical = clinical, iterations = iterations, ...))
    }))
  }, numeric(10))
  means <- rowMeans(scores)
  c(
    means[1:4], sets_true = means[["true_sets"]] / means[["sets"]], means[7:9],
    rhat = max(scores["rhat", ])
  )
}

compare_scenarios <- function() {
  results <- rbind(
    "complete" = scenario(iterations = 20000),
    "complete, one trait at a time" = scenario(one_by_one = TRUE),
    "10% missing, MD1" = scenario(0.1),
    "10% missing, MD2" = scenario(0.1, missing = "mean"),
    "30% missing, MD1" = scenario(0.3),
    "30% missing, MD2" = scenario(0.3, missing = "mean"),
    "10% missing, prior 0.09" = scenario(0.1, prior_inclusion = 0.09),
    "30% missing, prior 0.09" = scenario(0.3, prior_inclusion = 0.09),
    "correlated residuals" = scenario(residual_cor = 0.7),
    "correlated, one trait at a time" = scenario(residual_cor = 0.7, one_by_one = TRUE)
  )
  print(round(results, 2))
  complete <- results["complete", ]
  report(
    NULL,
    at_least(
      "mean probability of the true expression and interaction effects", complete[["pip_genes"]],
      0.8
    ),
    at_least("true effects in a set, of 6", complete[["in_set"]], 3.7),
    at_most("false terms above 0.5", complete[["false"]], 1.2),
    at_least("share of sets that hold a true term", complete[["sets_true"]], 0.9)
  )
}

fit_real <- function(name, genes, ...) {
  path <- function(file) file.path(Sys.getenv("QTLMECH_DATA"), name, paste0(file, ".csv.gz"))
  study <- suppressMessages(read_study(
    path("genotypes"), path("expression"), path("markers"), path(genes), clinical = path("traits")
  ))
  set.seed(1)
  seconds <- system.time(fit <- fit_cqtl(study, ...))[["elapsed"]]
  print(fit)
  cat("  seconds     ", round(seconds), "\n")
  fit
}

check_real_data <- function() {
  plants <- fit_real("arabidopsis-bayxsha", "genes")
  sets <- summary(plants)
  sets <- sets[!is.na(sets$set), ]
  print(sets[c("trait", "term", "marker", "chr", "pos", "probability")])
  mice <- fit_real("mouse-bxh-liver2006", "probes", clinical = "HDL_Chol")
  terms <- as.data.frame(mice)
  print(utils::head(terms[order(-terms$pip), c("term", "marker", "gene", "chr", "pos", "pip")]))
  on_first <- terms$term == "marker" & terms$chr == "1"
  report(
    NULL,
    at_least(
      "glucosinolates with a set on chromosome 4", length(unique(sets$trait[sets$chr == "4"])), 2
    ),
    at_least(
      "glucosinolates with a set on chromosome 5", length(unique(sets$trait[sets$chr == "5"])), 2
    ),
    at_most("their largest R-hat", max(plants$convergence$rhat), 1.05),
    at_least("summed probability of chromosome 1's markers for HDL", sum(terms$pip[on_first]), 0.5),
    at_most("its largest R-hat", max(mice$convergence$rhat), 1.05)
  )
}

if ("real" %in% commandArgs(TRUE)) check_real_data() else compare_scenarios()
