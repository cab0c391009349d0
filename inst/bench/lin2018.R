# The simulation studies of Lin et al. (2018): the power of each association test, and the accuracy
# of the causality test. The paper's curves are published only as a figure, so these are random
# cubics. Run from the package's folder: Rscript inst/bench/lin2018.R
source("inst/bench/helpers.R")
set.seed(1)
methods <- eval(formals(scan_temporal)$method)

# At one marker, the share of linked traits above the 95% point of the unlinked ones.
power <- function(n_individuals = 60, rho = 0.9, missing = 0, individual = 0) {
  study <- simulate_study(
    n_individuals, 1, 20000, n_chr = 1, times = 1:6, effect = 0.5, rho = rho, missing = missing,
    individual = individual
  )
  linked <- colnames(study$traits) %in% study$truth$trait
  vapply(methods, function(method) {
    lod <- suppressWarnings(scan_temporal(study, method, n_perm = 0))$lod
    mean(lod[linked] > quantile(lod[!linked], 0.95))
  }, 0)
}
vary <- function(...) {
  settings <- data.frame(...)
  cat("\nPower at a 5% false positive rate\n")
  print(
    cbind(settings, t(do.call(mapply, c(list(power), settings)))), digits = 2, row.names = FALSE
  )
}
vary(rho = c(0.1, 0.3, 0.5, 0.7, 0.9))
vary(n_individuals = c(20, 40, 60, 80, 100))
vary(missing = c(0, 0.02, 0.05, 0.1))
vary(rho = 0.1, individual = c(0.5, 0.9))

# 10,000 pairs, kept as in the paper only if both traits link to their marker at p < 1e-6.
linked_pairs <- function(n_individuals, relation, ...) {
  study <- simulate_study(
    n_individuals, 1, 20000, n_chr = 1, times = 1:6, rho = 0.8, effect = 2, relation = relation, ...
  )
  eqtls <- find_eqtls(scan_temporal(study, "mptga", n_perm = 0), lod = 3)
  linked <- eqtls$trait[eqtls$p < 1e-6]
  study$truth <- study$truth[study$truth$x %in% linked & study$truth$y %in% linked, ]
  study
}
test <- function(study, ...) {
  test_causality(study, study$truth$x, study$truth$y, study$truth$marker, ...)
}
three <- c("causal", "independent", "partial_causal")

cat("\nThe published test: share of linked pairs whose best model is the true one\n")
print(digits = 3, row.names = FALSE, do.call(rbind, lapply(c(20, 50, 100, 150), function(n) {
  right <- function(relation, models) {
    best <- test(linked_pairs(n, relation), models = models, trend = "none")$best
    sprintf("%.4f of %d", mean(best == relation), length(best))
  }
  data.frame(
    n = n, causal_not_reactive = right("causal", c("causal", "reactive")),
    causal = right("causal", three),
    independent = right("independent", three), partial = right("partial_causal", three)
  )
})))

cat("\nShare of linked pairs called causal, with 100 individuals\n")
studies <- list(
  causal = linked_pairs(100, "causal"), partial = linked_pairs(100, "partial_causal"),
  independent = linked_pairs(100, "independent"),
  shared_trend = linked_pairs(100, "independent", shared_trend = 5),
  constant_effects = linked_pairs(100, "independent", constant = TRUE)
)
print(digits = 3, t(sapply(studies, function(study) {
  published <- test(study, trend = "none", models = three)$best
  c(
    pairs = length(published), default = mean(test(study)$call == "causal"),
    published = mean(published == "causal"),
    published_independent = mean(published == "independent")
  )
})))
