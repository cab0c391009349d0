#' Scan static traits for eQTLs
#'
#' Tests every trait at every marker, and repeats that on permuted individuals.
#'
#' With several samples per individual, it scans the individual's mean after removing the mean of
#' each time and condition. [subset()][subset.qtlmech_study] gives one time or condition. A trait
#' with missing values uses the individuals that have it.
#'
#' @section Permutations:
#' A permutation relabels whole individuals, in the same way for all traits and times, so it keeps
#' the correlations between them. With covariates, it permutes residuals and adjusts them again. On
#' an X chromosome it stays within sex and cross direction, which are also in the null model.
#' [set.seed()] decides the permutations, and the number of threads changes nothing.
#'
#' @section Kinship:
#' With `kinship`, the model is a linear mixed model, as in `qtl2::scan1()`. Each trait's
#' heritability is fitted by REML without any marker, once per kinship matrix. Permutations shuffle
#' the decorrelated residuals. The `effect` in [find_eqtls()] remains the least-squares estimate.
#' The kinship matrices are decomposed by R's LAPACK, whose threads `threads` does not limit.
#'
#' @section Degenerate data:
#' A marker that does not vary, or that the covariates explain, has LOD 0. So has a constant trait,
#' with a warning. A perfect fit is capped at a LOD of 6 for each observation, with a warning.
#'
#' @param study A study from [make_study()] or [read_study()].
#' @param method `"lm"` for linear regression, which on genotype probabilities is Haley-Knott
#'   regression. `"wilcoxon"` for the Wilcoxon or Kruskal-Wallis rank test, with
#'   LOD = chi-square / (2 ln 10).
#' @param traits Names of traits, genes, gene symbols or clinical traits. By default, all traits.
#' @param coding How a marker enters the model: `"genotypic"` (a mean per class), `"additive"` (a
#'   slope per founder allele), or, with two founders, `"dominant"` or `"recessive"` for the second
#'   allele. With two genotype classes they are all the same.
#' @param kinship How to allow for relatedness and polygenic background: `"none"`; `"loco"`, with
#'   kinship from all other chromosomes; `"overall"`, with kinship from all; or a matrix with the
#'   ids as row names, or a list of one per chromosome, as from `qtl2::calc_kinship()`.
#' @param n_perm The number of permutations. With 0, eQTLs can be selected by LOD only.
#' @param keep_lod Whether to keep the markers-by-traits matrix of LODs. By default it is kept up to
#'   1 GB. Without it, profiles are recomputed when asked for.
#' @param threads The number of threads. By default the option `qtlmech.threads`, or all cores.
#'
#' @return A `qtlmech_scan`, for [find_eqtls()], [plot()][plot.qtlmech_scan] and [as_scanone()].
#'   Its element `lod` is the matrix of LODs, or `NULL`.
#' @seealso [scan_temporal()] for time courses.
#' @examples
#' set.seed(1)
#' scan <- scan_eqtl(subset(example_study(), times = 50), threads = 2)
#' scan
#' head(find_eqtls(scan))
#' @export
scan_eqtl <- function(study, method = c("lm", "wilcoxon"), traits = NULL, coding = "genotypic",
                      kinship = "none", n_perm = 100, keep_lod = NULL, threads = NULL) {
  check_genotyped(study)
  settings <- list(
    method = choose_one(method, c("lm", "wilcoxon")), coding = choose_one(coding, codings),
    temporal = FALSE, kinship = as_kinship(kinship, study)
  )
  if (settings$method != "lm" && !is.null(settings$kinship)) {
    abort_input("{.arg kinship} needs {.code method = \"lm\"}.")
  }
  new_scan(study, settings, traits, n_perm, keep_lod, threads)
}
