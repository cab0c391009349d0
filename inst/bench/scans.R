# The speed of scans against one matrix product, and against each other.
# Run from the package's folder: Rscript inst/bench/scans.R
source("inst/bench/helpers.R")

temporal <- paper_study(times = 0:5)
static <- paper_study()
genotypes <- dosages_of(temporal)
by_time <- matrix(temporal$traits[order(temporal$samples$time), ], nrow(genotypes))
covariates <- data.frame(id = static$ids, age = rnorm(95), batch = rep_len(c("a", "b", "c"), 95))
variants <- list(
  temporal_missing = paper_study(times = 0:5, missing = 0.02),
  temporal_covariates = rebuild(temporal, covariates = covariates),
  static_missing = paper_study(missing = 0.02),
  static_covariates = rebuild(static, covariates = covariates)
)
comparison_methods <- c("regression", "manova", "ar", "union", "fisher")

job <- function(scan, ...) {
  force(scan)
  arguments <- list(...)
  function() do.call(scan, arguments)
}
times <- time_jobs(c(
  temporal_product = job(crossprod, genotypes, by_time),
  static_product = job(crossprod, genotypes, static$traits),
  robust_matrix = job(scan_temporal, temporal, n_perm = 0),
  robust = job(scan_temporal, temporal),
  mptga_matrix = job(scan_temporal, temporal, "mptga", n_perm = 0),
  mptga = job(scan_temporal, temporal, "mptga"),
  static_matrix = job(scan_eqtl, static, n_perm = 0),
  static = job(scan_eqtl, static),
  static_1000 = job(scan_eqtl, static, n_perm = 1000),
  lapply(variants[1:2], job, scan = scan_temporal),
  lapply(variants[3:4], job, scan = scan_eqtl),
  sapply(comparison_methods, function(method) job(scan_temporal, temporal, method))
))

# Six times the traits can cost the product far more than six times as much, in page faults.
times[["temporal_product"]] <- min(times[["temporal_product"]], 6 * times[["static_product"]])

with(as.list(times), report(
  times,
  at_least("product / default temporal, whole matrix", temporal_product / robust_matrix, 2),
  at_least(
    "product / default temporal, a permutation", 100 * temporal_product / (robust - robust_matrix),
    25
  ),
  at_least("product / mptga, whole matrix", temporal_product / mptga_matrix, 1),
  at_least("product / mptga, a permutation", 100 * temporal_product / (mptga - mptga_matrix), 8),
  at_least(
    "product / static, a permutation", 1000 * static_product / (static_1000 - static_matrix), 20
  ),
  at_most(
    paste(names(variants), "/ plain"), times[names(variants)] / c(robust, robust, static, static), 3
  ),
  at_most(paste(comparison_methods, "/ default"), times[comparison_methods] / robust, 10)
))
