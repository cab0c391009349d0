#' qtlmech: where, when and how an eQTL acts
#'
#' Build a study with [read_study()] or [make_study()]. Then:
#'
# nolint start: line_length_linter.
#' | question | functions | vignette |
#' | --- | --- | --- |
#' | Where does a variant act, and when? | [scan_eqtl()], [scan_temporal()], [find_eqtls()], [fit_effects()] | `qtlmech` |
#' | Can R/qtl or qtl2 take over? | [as_scanone()], [as_scan1()], [as_cross()] | `qtlmech` |
#' | Where do eQTLs cluster? | [find_hotspots()], [test_enrichment()] | `hotspots` |
#' | Through which transcript? | [find_causal_genes()], [test_causality()] | `hotspots` |
#' | Through which regulator? | [fit_factors()], [scan_activities()], [scan_interactions()] | `activities` |
#' | By its concentration or its affinity? | [fit_nca()], [scan_affinities()] | `affinities` |
#' | Along which path? | [find_loci()], [fit_eqed()], [find_pathways()] | `pathways` |
#' | On which phenotype? | [fit_cqtl()] | `clinical` |
#' | All told, which gene is behind a hotspot? | [explain_hotspots()], [plot_hotspot()] | `mechanism` |
# nolint end
#'
#' `citation("qtlmech")` lists the papers behind the methods.
#'
#' @section Several machines:
#' Under a `future::plan()`, scans, restarts, circuits and chains are split among its workers.
#' Results are identical, if the workers' processors have the same vector instructions.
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
#' | regulators, in network component analysis | 5,000 |
#' | edges of a circuit | 10 million |
#' | candidates over all loci and targets | 50 million |
#' | targets of eQED | 1 million |
#' | clinical traits in one fit | 200 |
#' | clinical QTL terms x (individuals + 10 x traits) | 200 million |
#' | values kept from the chains | 200 million |
#'
#' @keywords internal
#' @useDynLib qtlmech, .registration = TRUE
#' @importFrom Rcpp evalCpp
#' @importFrom qtl nind
#' @importFrom RcppParallel defaultNumThreads
#' @importFrom rlang %||%
"_PACKAGE"

# Importing from qtl loads its methods, which the results of as_scanone() and as_cross() need.

size_limits <- c(
  markers = 2e6, genotype_values = 1e9, samples = 2e6, permuted_values = 5e8, lod_values = 2e9,
  degree = 20, related = 1e4, pairs = 5e7, factors = 2000, regulators = 5000,
  edges = 1e7, candidates = 5e7, targets = 1e6,
  clinical = 200, term_values = 2e8,
  drawn_values = 2e8
)

# Stored in every study, scan and fit, so that later releases can read what was saved.
format_version <- 1L
