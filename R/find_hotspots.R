#' Find eQTL hotspots
#'
#' Counts the eQTLs in each bin of the genome, other than cis ones, and merges significant bins that
#' have no marker between them.
#'
#' @section Methods:
#' `"binomial"` (Lin et al. 2018) and `"poisson"` (Ye et al. 2009) call a bin significant at `alpha`
#' divided by the number of bins, if eQTLs fall evenly and independently. They do not: transcripts
#' are correlated, so one chance association brings many.
#'
#' `"permutation"` compares a bin's count with the largest count anywhere in each of the scan's
#' permutations, which keep those correlations. It does so at four LOD thresholds, 0, 1, 2 and 3.5
#' above that of the eQTLs, so that a small hotspot of strong eQTLs is found too. The best of the
#' four p-values is calibrated against the same permutations. The bin must also pass the binomial
#' rule.
#'
#' @inheritParams find_eqtls
#' @param fdr The false discovery rate of the eQTLs that are counted.
#' @param method The rule; see Methods.
#' @param alpha The chance of any false hotspot in the genome.
#' @param bin The width of a bin, in the unit of the map. The default is 20 kb or 5 cM, or 1/600 of
#'   a genome that is far larger than yeast's.
#' @param lod A LOD threshold for the eQTLs, in place of `fdr`.
#' @return A data frame in genome order: the `hotspot`'s number, its `chr`, `start` and `end`, the
#'   `marker` at which most of its eQTLs peak, their number `n_traits`, and the genome-wide `p` of
#'   its best bin.
#' @references Lin et al. (2018), *Nature Communications* 9, 3980. Ye et al. (2009),
#'   *PLoS Computational Biology* 5, e1000311.
#' @seealso [find_causal_genes()], [test_enrichment()]
#' @examples
#' set.seed(1)
#' scan <- scan_temporal(example_study(), threads = 2)
#' find_hotspots(scan)
#' plot(scan, type = "hotspots")
#' @export
find_hotspots <- function(scan, fdr = 0.05, method = c("permutation", "binomial", "poisson"),
                          alpha = 0.05, bin = NULL, lod = NULL, threads = NULL) {
  check_scan(scan)
  method <- choose_one(method, c("permutation", "binomial", "poisson"))
  check_number(alpha, max = 1)
  fdr <- if (!missing(fdr) || is.null(lod)) fdr
  peaks <- select_peaks(scan, fdr, lod)
  if (method == "permutation") {
    check_reachable(scan, alpha)
  }
  bins <- genome_bins(scan$study, bin)
  counted <- trans_peaks(scan, peaks)
  counts <- tabulate(bins$of_marker[counted$row], nrow(bins$table))
  p <- pmin(bins$count * even_spread_p(counts, bins$count, method), 1)
  significant <- counts > 0 & p <= alpha
  if (method == "permutation" && any(significant)) {
    thresholds <- region_thresholds(scan, peaks, if (is.null(fdr)) lod)
    permuted <- permutation_p(scan, counted, bins, which(significant), thresholds, threads)
    p[significant] <- pmax(p[significant], permuted)
    significant <- significant & p <= alpha
  }
  merge_bins(bins, significant, p, counted, scan$study$markers)
}

# LODs above the threshold of the eQTLs at which hotspots are sought.
hotspot_margins <- c(0, 1, 2, 3.5)

trans_peaks <- function(scan, peaks) {
  keep_rows(peaks, !cis_or_trans(scan, peaks) %in% "cis")
}

default_bin <- function(study) {
  usual <- if (study$unit == "bp") 20000 else 5
  scaled <- sum(chromosome_lengths(study$markers)) / 600
  if (scaled > 2 * usual) scaled else usual
}

# The `table` of bins that hold markers, each marker's row in it, and the `count` of all bins.
genome_bins <- function(study, width = NULL) {
  check_number(width, min = 1e-3, optional = TRUE, arg = "bin")
  width <- width %||% default_bin(study)
  markers <- study$markers
  index <- floor(markers$pos / width)
  first <- c(TRUE, diff(index) != 0) | !duplicated(markers$chr)
  start <- index[first] * width
  # A marker on the edge belongs to the next bin alone.
  end <- start + width - if (study$unit == "bp") min(1, width / 1e4) else 1e-6
  list(
    width = width, of_marker = cumsum(first), count = sum(chromosome_lengths(markers, index) + 1),
    table = data.frame(
      chr = markers$chr[first], start = pmin(start, markers$pos[first]),
      end = pmax(end, markers$pos[c(first[-1], TRUE)])
    )
  )
}

even_spread_p <- function(counts, bins, method, total = sum(counts)) {
  if (method == "poisson") {
    return(stats::ppois(counts - 1, total / bins, lower.tail = FALSE))
  }
  stats::pbinom(counts - 1, total, 1 / bins, lower.tail = FALSE)
}

# For each region, the LOD that a peak needed to be called.
region_thresholds <- function(scan, peaks, lod) {
  weakest <- min(peak_scores(scan, peaks))
  if (tests_affinities(scan$settings)) {
    lod <- weakest
  }
  vapply(names(scan$regions), function(region) {
    shortfall <- function(lod) shared_scale(scan, region, lod) - weakest
    lod %||% stats::uniroot(shortfall, c(0, max(peaks$lod)), extendInt = "upX", tol = 1e-9)$root
  }, 0) * tie_allowance
}

# The permuted peaks, with the `margin` by which each passes its region's threshold.
null_peaks_above <- function(scan, thresholds, threads) {
  regions <- scan$regions
  if (any(thresholds < vapply(regions, `[[`, 0, "listed_from"))) {
    needed <- sum(mapply(function(region, threshold) {
      sum(region$null_counts$count[region$null_counts$lod > threshold])
    }, regions, thresholds))
    check_size(needed, "pairs", "Permuted peaks above the threshold", "Use a stricter threshold.")
    scan$settings <- scan$permuted_settings %||% scan$settings
    regions <- scan_again(
      scan, scan$traits, keep_lod = FALSE, threads, shuffles = scan$shuffles,
      listed_from = thresholds
    )$regions
  }
  do.call(rbind, Map(function(region, threshold) {
    peaks <- keep_rows(region$null_peaks, region$null_peaks$lod >= threshold)
    cbind(peaks, margin = peaks$lod - threshold)
  }, unname(regions), thresholds))
}

permutation_p <- function(scan, peaks, bins, tested, thresholds, threads) {
  null <- null_peaks_above(scan, thresholds, threads)
  margin <- peak_heights(scan, peaks) - thresholds[peak_regions(scan, peaks)]
  counts <- vapply(hotspot_margins, function(least) {
    tabulate(bins$of_marker[peaks$row[margin >= least]], nrow(bins$table))[tested]
  }, integer(length(tested)))
  largest <- vapply(hotspot_margins, function(least) {
    above <- null$margin >= least
    largest_counts(null$permutation[above], bins$of_marker[null$row[above]], scan$n_perm)
  }, integer(scan$n_perm))
  apply(matrix(counts, length(tested)), 1, function(own) {
    # The bin joins the permutations as one more, and each is ranked among all at each threshold.
    ranks <- apply(-rbind(own, largest), 2, rank, ties.method = "max")
    best <- do.call(pmin, asplit(ranks, 2))
    mean(best <= best[1])
  })
}

# The number of peaks in each permutation's fullest bin.
largest_counts <- function(permutation, bin, n_perm) {
  cell <- permutation + as.double(n_perm) * bin
  counts <- tabulate(match(cell, cell), length(cell))
  fullest_last <- order(counts)
  replace(integer(n_perm), permutation[fullest_last], counts[fullest_last])
}

merge_bins <- function(bins, significant, p, peaks, markers) {
  table <- bins$table
  continues <- c(FALSE, utils::head(significant, -1) & table$chr[-1] == utils::head(table$chr, -1))
  hotspot <- replace(cumsum(significant & !continues), !significant, NA)
  numbers <- seq_len(max(0, hotspot, na.rm = TRUE))
  members <- split(peaks, factor(hotspot[bins$of_marker[peaks$row]], numbers))
  first <- match(numbers, hotspot)
  data.frame(
    hotspot = numbers, chr = table$chr[first], start = table$start[first],
    end = table$end[first + tabulate(hotspot, length(numbers)) - 1],
    marker = markers$marker[vapply(members, commonest_row, 0L)],
    n_traits = unname(vapply(members, nrow, 0L)),
    p = vapply(numbers, function(number) min(p[hotspot %in% number]), 0)
  )
}

# The marker with most peaks; of several, that with the highest sum of LODs.
commonest_row <- function(peaks) {
  totals <- rowsum(cbind(1, peaks$lod), peaks$row)
  as.integer(rownames(totals)[order(-totals[, 1], -totals[, 2])[1]])
}

# A table of hotspots, perhaps the user's own, with the map's names and a `marker` that may be NA.
as_hotspots <- function(hotspots, markers) {
  if (!is.data.frame(hotspots)) {
    abort_input("{.arg hotspots} must be a data frame of chr, start and end.")
  }
  names <- optional_column(hotspots, "hotspot", "hotspots") %||% seq_len(nrow(hotspots))
  check_unique(as_names(names), "name", "hotspots")
  bound <- function(name) {
    number_column(required_column(hotspots, name, "hotspots"), name, names, "hotspots")
  }
  on_map <- function(values, known, what, ...) {
    vapply(as_names(values), resolve_names, "", known, what, "hotspots", ..., USE.NAMES = FALSE)
  }
  chr <- required_column(hotspots, chromosome_columns, "hotspots")
  table <- data.frame(
    hotspot = names, chr = on_map(chr, unique(markers$chr), "chromosome", chromosome_key),
    start = bound("start"), end = bound("end"), marker = rep(NA_character_, length(names))
  )
  given <- optional_column(hotspots, "marker", "hotspots")
  table$marker[which(!is.na(given))] <- on_map(given[!is.na(given)], markers$marker, "marker")
  astray <- which(markers$chr[match(table$marker, markers$marker)] != table$chr)
  if (length(astray) > 0) {
    abort_input("The marker of hotspot {some(names[astray])} is on another chromosome.")
  }
  if (!isTRUE(all(table$start <= table$end))) {
    abort_input(
      "Each row of {.arg hotspots} needs a {.field start} that is not after its {.field end}."
    )
  }
  table
}

in_hotspot <- function(markers, hotspot, first_row, last_row = first_row) {
  markers$chr[first_row] == hotspot$chr & markers$pos[last_row] >= hotspot$start &
    markers$pos[first_row] <= hotspot$end
}

# The name of the first hotspot in which each peak lies.
hotspot_of <- function(peaks, hotspots, markers) {
  found <- rep(NA_integer_, nrow(peaks))
  for (row in rev(seq_len(nrow(hotspots)))) {
    found[in_hotspot(markers, hotspots[row, ], peaks$row)] <- row
  }
  hotspots$hotspot[found]
}
