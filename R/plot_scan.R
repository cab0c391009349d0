#' Plot a scan
#'
#' @param x A scan.
#' @param type What to draw. The default is `"map"` if genes have positions and `traits` is not
#'   given, and otherwise `"profile"`.
#'   * `"map"`: each eQTL's gene against its position. Cis eQTLs form the diagonal, and hotspots
#'     vertical bands.
#'   * `"profile"`: LOD along the genome. For one trait, a dashed line marks the genome-wide 5%
#'     threshold of the autosomes.
#'   * `"hotspots"`: the number of eQTLs, other than cis ones, in each bin of the genome, with
#'     the hotspots marked.
#'   * `"qq"`: the traits' highest LODs against those in the permutations.
#'   * `"neighbours"`: each eQTL's LOD against that of the marker beside it. Linked markers share
#'     real signal, so a point far below the diagonal suggests overfitting or a genotyping error.
#' @param traits For `"profile"`, the traits to draw. By default, the one with the strongest peak.
#' @param fdr,lod Which eQTLs to draw, as in [find_eqtls()].
#' @param hotspots The hotspots to mark. By default those of [find_hotspots()], if the scan has
#'   enough permutations.
#' @param bin The width of a bin, as in [find_hotspots()].
#' @param ... Graphical parameters, such as `main` and `ylim`.
#' @return `x`, invisibly.
#' @examples
#' set.seed(1)
#' scan <- scan_temporal(example_study(), threads = 2)
#' plot(scan)
#' plot(scan, type = "profile")
#' plot(scan, type = "qq")
#' @export
plot.qtlmech_scan <- function(x, type = NULL, traits = NULL, fdr = 0.05, lod = NULL,
                              hotspots = NULL, bin = NULL, ...) {
  check_scan(x)
  mappable <- !is.null(positions_like_genes(x$study)) && (x$n_perm > 0 || !is.null(lod))
  type <- type %||% if (mappable && is.null(traits)) "map" else "profile"
  type <- choose_one(type, c("map", "profile", "hotspots", "qq", "neighbours"))
  fdr <- if (!missing(fdr) || is.null(lod)) fdr
  switch(type,
    profile = plot_profiles(x, traits, list(...)),
    qq = plot_qq(x, list(...)),
    map = plot_eqtl_map(x, select_peaks(x, fdr, lod), list(...)),
    hotspots = plot_hotspots(x, fdr, lod, hotspots, bin, list(...)),
    neighbours = plot_neighbours(select_peaks(x, fdr, lod), list(...))
  )
  invisible(x)
}

highest_lods <- function(scan) {
  weakest_first <- order(scan$peaks$lod)
  replace(
    numeric(length(scan$traits)), scan$peaks$trait[weakest_first], scan$peaks$lod[weakest_first]
  )
}

plot_profiles <- function(scan, traits, given) {
  traits <- scanned_traits(
    scan, traits %||% scan$traits[c(select_peaks(scan, NULL, 0)$trait, 1)[1]]
  )
  lods <- scan_lods(scan, traits)
  markers <- scan$study$markers
  axis <- genome_axis(markers$chr, markers$pos)
  threshold <- if (length(traits) == 1 && scan$n_perm >= 19) {
    stats::quantile(scan$regions[[1]]$maxima[, traits], 0.95)
  }
  open_genome_plot(
    axis, given, ylim = c(0, max(lods, threshold, 1)), ylab = "LOD",
    main = if (length(traits) == 1) traits
  )
  for (rows in chromosome_rows(markers)) {
    graphics::matlines(
      axis$at(markers$chr[rows], markers$pos[rows]), lods[rows, , drop = FALSE], lty = 1, lwd = 1.5,
      col = series_colours(traits), type = if (length(rows) == 1) "p" else "l", pch = 16
    )
  }
  graphics::abline(h = threshold, lty = 2, col = "grey40")
  if (length(traits) > 1) {
    top_legend(traits, col = series_colours(traits), lwd = 1.5)
  }
}

plot_eqtl_map <- function(scan, peaks, given) {
  markers <- scan$study$markers
  pos <- positions_like_genes(scan$study) %||% abort_input(
    "A map of eQTLs needs gene positions in the unit of the markers.",
    i = "Give {.arg genes} to {.fn make_study}, or use {.code type = \"hotspots\"}."
  )
  genes <- scan$study$genes[scan$study$genes$chr %in% markers$chr, ]
  axis <- genome_axis(c(markers$chr, genes$chr), c(pos, genes$start))
  open_genome_plot(
    axis, given, xlab = "eQTL position (chromosome)", ylab = "Gene position (chromosome)",
    ylim = range(axis$edges), yaxs = "i", yaxt = "n"
  )
  label_chromosomes(axis, 2)
  graphics::abline(h = axis$edges, col = "grey88")
  gene <- genes_of_peaks(scan, peaks)
  types <- c("trans", "cis")
  graphics::points(
    axis$at(markers$chr[peaks$row], pos[peaks$row]), axis$at(gene$chr, gene$start), pch = 16,
    cex = if (nrow(peaks) > 500) 0.4 else 0.9,
    col = series_colours(types, 0.7)[match(cis_or_trans(scan, peaks), types)]
  )
  top_legend(types, col = series_colours(types), pch = 16)
}

plot_hotspots <- function(scan, fdr, lod, hotspots, bin, given) {
  markers <- scan$study$markers
  bins <- genome_bins(scan$study, bin)
  peaks <- trans_peaks(scan, select_peaks(scan, fdr, lod))
  hotspots <- hotspots %||% if (scan$n_perm >= 19) find_hotspots(scan, fdr, bin = bin, lod = lod)
  hotspots <- as_hotspots(hotspots %||% bins$table[0, ], markers)
  counts <- tabulate(bins$of_marker[peaks$row], nrow(bins$table))
  axis <- genome_axis(rep(bins$table$chr, 2), c(bins$table$start, bins$table$end))
  at <- axis$at(bins$table$chr, (bins$table$start + bins$table$end) / 2)
  counted <- if (is.null(positions_like_genes(scan$study))) "eQTLs" else "Trans eQTLs"
  open_genome_plot(
    axis, given, ylim = c(0, 1.08 * max(counts, 1)),
    ylab = paste(counted, "per", with_commas(signif(bins$width, 2)), scan$study$unit)
  )
  draw <- function(shown, colour) {
    graphics::lines(
      at[shown], counts[shown], type = "h", lwd = min(6, 1 + 300 / length(at)), lend = 1,
      col = colour
    )
  }
  draw(counts > 0, "grey55")
  for (row in seq_len(nrow(hotspots))) {
    own <- unique(bins$of_marker[in_hotspot(markers, hotspots[row, ], seq_len(nrow(markers)))])
    top <- own[which.max(counts[own])]
    draw(own, plot_colours[2])
    if (length(top) > 0) {
      graphics::text(at[top], counts[top], hotspots$hotspot[row], pos = 3, offset = 0.2, cex = 0.7)
    }
  }
}

plot_qq <- function(scan, given) {
  maxima <- Reduce(pmax, maxima_by_region(scan, NULL))
  observed <- highest_lods(scan)
  expected <- stats::quantile(maxima, stats::ppoints(length(observed)), names = FALSE)
  plot_against_diagonal(
    expected, sort(observed), given, "Highest LOD, permuted", "Highest LOD, observed"
  )
}

plot_neighbours <- function(peaks, given) {
  plot_against_diagonal(
    peaks$lod, peaks$neighbour_lod, given, "LOD at the peak", "LOD at the next marker"
  )
}

plot_against_diagonal <- function(x, y, given, xlab, ylab) {
  open_plot(given, xlim = range(0, 1, x), ylim = range(0, x, y, 1), xlab = xlab, ylab = ylab)
  graphics::abline(0, 1, col = "grey60")
  graphics::points(x, y, pch = 16, cex = 0.8, col = series_colours(1, 0.6))
}
