#' Rank the genes that may drive a hotspot
#'
#' Tests each candidate gene against each trait that links to the hotspot in trans, at the hotspot's
#' marker. A candidate is taken to be the nearer to the locus, so [test_causality()] chooses only
#' among `causal`, `independent` and `partial_causal`.
#'
#' By default the candidates are the genes with a cis eQTL whose interval reaches the hotspot. A
#' gene whose variant changes its protein but not its expression cannot be found in this way.
#'
#' @inheritParams find_hotspots
#' @param hotspots A table from [find_hotspots()], or your own with `chr`, `start` and `end`, and
#'   optionally `hotspot` and `marker`.
#' @param candidates Genes to test at every hotspot, or a list of them named by hotspot. Required if
#'   genes have no positions.
#' @param ... `trend`, `order`, `coding`, `reliability` and `threads`, for [test_causality()]. The
#'   coding defaults to the scan's.
#' @param fdr,lod Which eQTLs count, as in [find_eqtls()].
#' @return A data frame with a row for each `hotspot` and `gene`, with its `symbol`, and:
#' \describe{
#'   \item{`rank`}{Within the hotspot, by `n_causal` and then by `mediated`.}
#'   \item{`n_tested`, `n_causal`, `n_partial`}{The traits tested, and those called causal or
#'     partially causal.}
#'   \item{`mediated`}{The mean share, from 0 to 1, of a trait's LOD that conditioning on the gene
#'     removes. In a time course, the LODs are those of the lagged regressions.}
#'   \item{`key`}{Whether `n_causal` alone would make a hotspot by the binomial rule, which is what
#'     Lin et al. (2018) call a key regulator.}
#' }
#' A hotspot without a candidate or without a trans eQTL has no rows.
#' @examples
#' set.seed(1)
#' scan <- scan_temporal(example_study(), threads = 2)
#' find_causal_genes(scan, threads = 2)
#' @export
find_causal_genes <- function(scan, hotspots = find_hotspots(scan, fdr, lod = lod),
                              candidates = NULL, ..., fdr = 0.05, lod = NULL) {
  check_scan(scan)
  study <- scan$study
  defaults <- list(models = forward_models, coding = scan$settings$coding)
  check_unique(...names(), "name", "...")
  settings <- do.call(causality_settings, c(list(...), defaults[!names(defaults) %in% ...names()]))
  if (is.null(candidates) && is.null(positions_like_genes(study))) {
    abort_input(
      "Without gene positions there are no cis genes to test.",
      i = "Name {.arg candidates}, or give {.arg genes} to {.fn make_study}."
    )
  }
  fdr <- if (!missing(fdr) || is.null(lod)) fdr
  peaks <- select_peaks(scan, fdr, lod)
  peaks$cis <- cis_or_trans(scan, peaks) %in% "cis"
  peaks$trait <- scan$traits[peaks$trait]
  hotspots <- as_hotspots(hotspots, study$markers)
  candidates <- candidates_by_hotspot(candidates, hotspots, study)

  pairs <- do.call(rbind, c(list(no_pairs), lapply(seq_len(nrow(hotspots)), function(row) {
    hotspot_pairs(row, hotspots[row, ], candidates[[row]], peaks, study$markers)
  })))
  genes <- with_notes({
    untested <- hotspots$hotspot[!seq_len(nrow(hotspots)) %in% pairs$row]
    if (length(untested) > 0) {
      note("No candidate gene, or no trans eQTL, at hotspot {some(untested, 10)}.")
    }
    tally_calls(pairs, fit_pairs(study, pairs, settings), settings$models)
  })
  annotated <- match(genes$trait, study$genes$trait)
  bins <- genome_bins(study)$count
  data.frame(
    hotspot = hotspots$hotspot[genes$row], gene = genes$trait,
    symbol = (study$genes$symbol %||% character())[annotated], genes[-(1:2)],
    key = genes$n_causal > 0 & bins * even_spread_p(
      genes$n_causal, bins, "binomial", sum(!peaks$cis)
    ) <= 0.05
  )
}

forward_models <- c("causal", "independent", "partial_causal")

no_pairs <- data.frame(row = integer(), x = character(), y = character(), marker = character())

# For each hotspot, the names of traits, or NULL for its cis genes.
candidates_by_hotspot <- function(candidates, hotspots, study) {
  resolve <- function(genes) {
    if (length(genes) == 0) {
      character()
    } else {
      resolve_traits(genes, trait_names(study), study$genes, "candidates")
    }
  }
  if (!is.list(candidates)) {
    return(rep(list(if (!is.null(candidates)) resolve(candidates)), nrow(hotspots)))
  }
  if (is.data.frame(candidates) || !rlang::is_dictionaryish(candidates)) {
    abort_input("{.arg candidates} must be gene names, or a list of them named by hotspot.")
  }
  names <- as_names(hotspots$hotspot)
  names(candidates) <- resolve_names(
    names(candidates), names, "hotspot", "candidates", distinct = FALSE
  )
  lapply(candidates[names], resolve)
}

hotspot_pairs <- function(row, hotspot, candidates, peaks, markers) {
  targets <- keep_rows(peaks, !peaks$cis & in_hotspot(markers, hotspot, peaks$row))
  reaching <- in_hotspot(markers, hotspot, peaks$first_row, peaks$last_row)
  if (nrow(targets) > 0) {
    marker <- if (is.na(hotspot$marker)) markers$marker[commonest_row(targets)] else hotspot$marker
    pairs_of(candidates %||% peaks$trait[peaks$cis & reaching], targets$trait, marker, row)
  }
}

pairs_of <- function(candidates, targets, marker, row = 1L) {
  x <- rep(candidates, each = length(targets))
  pairs <- data.frame(
    row = rep(row, length(x)), x = x, y = rep(targets, length(candidates)),
    marker = rep(marker, length(x))
  )
  keep_rows(pairs, pairs$x != pairs$y)
}

# A row for each hotspot and candidate, best first.
tally_calls <- function(pairs, fits, models) {
  call <- judge_pairs(fits, models)$call
  tested <- !is.na(fits$lod)
  removed <- pmin(pmax(1 - fits$conditional_lod / fits$lod, 0), 1)
  candidate <- pairs$row + max(pairs$row, 0) * match(pairs$x, pairs$x)
  sums <- rowsum(
    cbind(tested, call == "causal", call == "partial_causal", as.double(removed)), candidate,
    reorder = FALSE, na.rm = TRUE
  )
  first <- !duplicated(candidate)
  genes <- data.frame(
    row = pairs$row[first], trait = pairs$x[first], rank = integer(sum(first)),
    n_tested = as.integer(sums[, 1]), n_causal = as.integer(sums[, 2]),
    n_partial = as.integer(sums[, 3]),
    mediated = unname(sums[, 4] / replace(sums[, 1], sums[, 1] == 0, NA))
  )
  genes <- keep_rows(
    genes, order(genes$row, -genes$n_causal, -genes$mediated, genes$trait, method = "radix")
  )
  genes$rank <- replace(sequence(rle(genes$row)$lengths), genes$n_tested == 0, NA)
  genes
}
