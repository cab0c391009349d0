# The clinical QTL sampler against BGLR, and as the pairs grow. With the argument `full`, the large
# design gets a whole default run, and not one projected from fewer iterations.
# Run from the package's folder: Rscript inst/bench/cqtl.R
source("inst/bench/helpers.R")
set.seed(1)

run <- function(study, iterations, chains = 4, ...) {
  suppressWarnings(fit_cqtl(study, iterations = iterations, chains = chains, ...))
}

paper <- simulate_study(n_clinical = 3)
genotypes <- 2 * dosages_of(paper) - 1
terms <- cbind(genotypes, scale(paper$traits), genotypes * scale(paper$traits))
# BGLR runs one chain, and so do we against it, which leaves our second thread idle.
bglr <- function(iterations) {
  utils::capture.output(BGLR::Multitrait(
    scale(paper$clinical), list(list(X = terms, model = "SpikeSlab")), nIter = iterations,
    burnIn = iterations / 10, saveAt = tempfile(), verbose = FALSE
  ))
}
invisible(loadNamespace("BGLR"))
gappy <- simulate_study(n_clinical = 3, missing = 0.3, missing_genotypes = 0.1)
small <- time_jobs(rounds = 3, list(
  bglr_5000 = function() bglr(5000), ours_5000 = function() run(paper, 5000, 1),
  ours_2_x_100000 = function() run(paper, 1e5, 2), default = function() run(paper, 20000),
  default_with_missing = function() run(gappy, 20000)
))

pairs <- c(125, 250, 500, 1000)
studies <- lapply(pairs, function(count) {
  simulate_study(300, count, n_chr = 10, n_clinical = 5, missing = 0.1, missing_genotypes = 0.1)
})
growth <- time_jobs(rounds = 3, stats::setNames(
  lapply(studies, function(study) function() run(study, 1500, 2)),
  paste0("pairs_", pairs, "_2_x_1500")
))
large <- if ("full" %in% commandArgs(TRUE)) {
  seconds_of(function() run(studies[[4]], 20000))
} else {
  growth[[4]] * 4 * 20000 / (2 * 1500)
}

report(
  c(small, growth),
  at_least("BGLR / ours, per iteration, whole calls of 5,000", small[[1]] / small[[2]], 10),
  at_most("seconds for 100,000 iterations", small[["ours_2_x_100000"]], 5),
  at_most(
    "power of the pairs in the time", stats::coef(stats::lm(log(growth) ~ log(pairs)))[[2]], 1.15
  ),
  at_most("seconds for a default run of 1,000 pairs", large, 300),
  at_most("peak MB", peak_megabytes(), 1000)
)
