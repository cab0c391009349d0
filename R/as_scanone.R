#' Take a scan to R/qtl or qtl2
#'
#' Converts LOD profiles and permutation results to the objects that [qtl::scanone()],
#' `qtl2::scan1()` and `qtl2::scan1perm()` return. Positions stay in the unit of the study's map.
#' If the scan did not keep its LOD matrix, the profiles are recomputed.
#'
#' @inheritParams find_eqtls
#' @param traits Names of scanned traits, genes or gene symbols. By default, all.
#' @return `as_scanone()` returns a `scanone` data frame with a LOD column for each trait.
#'   `as_scan1()` returns a `scan1` matrix, with its map in the attribute `map`.
#'   `as_scanoneperm()` and `as_scan1perm()` return each permutation's genome-wide maximum; with an
#'   X chromosome, separately for the autosomes and the X, as both packages do.
#' @examples
#' set.seed(1)
#' scan <- scan_temporal(example_study(), threads = 2)
#' gene <- find_eqtls(scan)$trait[1]
#' profile <- as_scanone(scan, gene)
#' summary(profile, perms = as_scanoneperm(scan, gene), alpha = 0.05, pvalues = TRUE)
#' plot(profile)
#'
#' if (requireNamespace("qtl2", quietly = TRUE)) {
#'   lods <- as_scan1(scan, gene)
#'   qtl2::find_peaks(lods, attr(lods, "map"), summary(as_scan1perm(scan, gene)))
#' }
#' @export
as_scanone <- function(scan, traits = NULL) {
  lods <- scan_lods(scan, scanned_traits(scan, traits))
  markers <- scan$study$markers
  columns <- c(
    list(chr = factor(markers$chr, unique(markers$chr)), pos = markers$pos),
    as.data.frame(lods, optional = TRUE)
  )
  structure(
    columns, names = make.unique(names(columns)), row.names = markers$marker,
    class = c("scanone", "data.frame"), method = "hk", type = scan$study$cross_type,
    model = "normal"
  )
}

#' @rdname as_scanone
#' @export
as_scanoneperm <- function(scan, traits = NULL) {
  maxima <- maxima_by_region(scan, traits)
  described <- function(x, ...) {
    structure(x, method = "hk", model = "normal", type = scan$study$cross_type, ...)
  }
  if (length(maxima) == 1) {
    return(described(maxima[[1]], class = c("scanoneperm", "matrix")))
  }
  markers <- scan$study$markers
  described(maxima, xchr = is_x_chromosome(markers), L = region_lengths(markers),
            class = c("scanoneperm", "list"))
}

#' @rdname as_scanone
#' @export
as_scan1 <- function(scan, traits = NULL) {
  traits <- scanned_traits(scan, traits)
  markers <- scan$study$markers
  map <- lapply(chromosome_rows(markers), function(rows) {
    stats::setNames(markers$pos[rows], markers$marker[rows])
  })
  sizes <- stats::setNames(as.integer(scan$regions[[1]]$traits$n), scan$traits)
  structure(
    scan_lods(scan, traits), sample_size = sizes[traits], class = c("scan1", "matrix"),
    map = structure(map, is_x_chr = is_x_chromosome(markers))
  )
}

#' @rdname as_scanone
#' @export
as_scan1perm <- function(scan, traits = NULL) {
  maxima <- maxima_by_region(scan, traits)
  if (length(maxima) == 1) {
    return(structure(maxima[[1]], class = c("scan1perm", "matrix")))
  }
  lengths <- structure(region_lengths(scan$study$markers), is_x_chr = c(A = FALSE, X = TRUE))
  structure(maxima, chr_lengths = lengths, class = c("scan1perm", "list"))
}

maxima_by_region <- function(scan, traits) {
  traits <- scanned_traits(scan, traits)
  if (scan$n_perm == 0) {
    abort_input("The scan has no permutations.", i = "Scan again with {.arg n_perm} above 0.")
  }
  lapply(scan$regions, function(region) region$maxima[, traits, drop = FALSE])
}

is_x_chromosome <- function(markers) {
  vapply(chromosome_rows(markers), function(rows) markers$is_x[rows[1]], NA)
}

region_lengths <- function(markers) {
  # A chromosome of one marker still takes a share of the error rate.
  lengths <- pmax(chromosome_lengths(markers), 1)
  on_x <- is_x_chromosome(markers)
  c(A = sum(lengths[!on_x]), X = sum(lengths[on_x]))
}
