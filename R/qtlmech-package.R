#' qtlmech: where and when an eQTL acts
#'
#' Build a study with [read_study()] or [make_study()], scan it with [scan_eqtl()] or
#' [scan_temporal()], and list its eQTLs with [find_eqtls()]. [fit_effects()] estimates what one
#' marker does to one trait, and [as_scanone()] hands results to R/qtl and qtl2.
#'
#' [find_hotspots()] finds where eQTLs cluster, [test_enrichment()] what their genes share, and
#' [find_causal_genes()] and [test_causality()] through which gene a locus acts.
#'
#' [fit_factors()] infers the activities of regulators, [scan_activities()] maps them, and
#' [scan_interactions()] finds genotypes whose effect depends on them.
#'
#' @section Options:
#' * `qtlmech.threads`: the default number of threads. Unset, all cores are used. Results do not
#'   depend on it, and a forked process, as in [parallel::mclapply()], always uses one.
#' * `qtlmech.kernels`: `"portable"`, `"avx2"` or `"avx512"`, the widest vector instructions to use.
#'   Unset, the widest that the processor has.
#'
#' @section Errors:
#' Every error about input has the class `qtlmech_error`.
#'
#' @section Size limits:
#' Larger input is refused at once.
#'
#' | quantity | limit |
#' | --- | --- |
#' | markers and pseudomarkers | 2 million |
#' | individuals x genotype classes x markers | 1 billion |
#' | individuals x time points | 2 million |
#' | permutations x traits, and permutations x individuals | 500 million |
#' | markers x traits, with `keep_lod = TRUE` | 2 billion |
#' | `degree` of a curve, and `order` of a causality test | 20 |
#' | individuals, with `kinship` | 10,000 |
#' | pairs in one causality test | 50 million |
#' | factors, and restarts | 2,000 |
#' | factors x genes x restarts | 500 million |
#' | clinical traits in one fit | 200 |
#' | clinical QTL terms x (individuals + 10 x traits) | 200 million |
#' | values kept from the chains | 200 million |
#'
#' @keywords internal
#' @useDynLib qtlmech, .registration = TRUE
#' @importFrom Rcpp evalCpp
#' @importFrom RcppParallel defaultNumThreads
#' @importFrom rlang %||%
"_PACKAGE"

size_limits <- c(
  markers = 2e6, genotype_values = 1e9, samples = 2e6, permuted_values = 5e8, lod_values = 2e9,
  degree = 20, related = 1e4, pairs = 5e7, factors = 2000, clinical = 200, term_values = 2e8,
  drawn_values = 2e8
)

# Stored in every study, scan and fit, so that later releases can read what was saved.
format_version <- 1L
