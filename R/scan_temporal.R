#' Scan time courses for eQTLs
#'
#' Tests at every marker whether the genotypes have different curves over time, and repeats that on
#' permuted individuals.
#'
#' @section Methods:
#' * `"mptga_robust"` describes each individual by the coefficients of a polynomial curve, weighted
#'   for AR(1) errors, and compares them between genotypes by Wilks' test. It estimates their
#'   covariance, so it stays calibrated when errors are not AR(1), as they seldom are.
#' * `"mptga"` is the likelihood-ratio test of Lin et al. (2018): polynomial curves with AR(1)
#'   errors, whose correlation is refitted at every marker.
#' * `"regression"` fits the same curves with independent errors.
#' * `"manova"` is Wilks' test on the values themselves, for individuals that have them all. It
#'   needs clearly fewer time points than individuals.
#' * `"ar"` regresses each value on the one before, with an intercept and a slope per genotype.
#' * `"union"` is the largest Wilcoxon LOD over time.
#' * `"fisher"` is the sum over time of -log10 of the Wilcoxon p-values.
#'
#' Each covariate has a curve of its own. Times may be uneven or missing, and for all but
#' `"manova"`, `"union"` and `"fisher"` they may differ from individual to individual. A condition
#' is a covariate; individuals that were followed in several are represented by their mean curve.
#' `vignette("methods", package = "qtlmech")` has the details.
#'
#' @inheritSection scan_eqtl Permutations
#' @inheritSection scan_eqtl Degenerate data
#' @inheritParams scan_eqtl
#' @param method The test; see Methods.
#' @param traits Names of traits, genes or gene symbols. By default, all traits.
#' @param degree The degree of the polynomial curves. It is lowered if there are too few times.
#' @inherit scan_eqtl return
#' @references Lin et al. (2018). Temporal genetic association and temporal genetic causality
#'   methods for dissecting complex networks. *Nature Communications* 9, 3980.
#' @examples
#' set.seed(1)
#' scan <- scan_temporal(example_study(), threads = 2)
#' head(find_eqtls(scan))
#' plot(scan)
#' @export
scan_temporal <- function(study,
                          method = c("mptga_robust", "mptga", "regression", "manova", "ar",
                                     "union", "fisher"),
                          traits = NULL, degree = 3, coding = "genotypic", n_perm = 100,
                          keep_lod = NULL, threads = NULL) {
  check_genotyped(study)
  settings <- list(
    method = choose_one(method, eval(formals(scan_temporal)$method)),
    coding = choose_one(coding, codings), temporal = TRUE, degree = usable_degree(study, degree)
  )
  new_scan(study, settings, traits, n_perm, keep_lod, threads)
}

usable_degree <- function(study, degree) {
  check_number(degree, max = size_limits[["degree"]], whole = TRUE)
  times <- length(unique(study$samples$time))
  if (times < 2 || degree < times) {
    return(degree)
  }
  with_notes(note("With {times} time points, the curves' degree is lowered to {times - 1}."))
  times - 1
}
