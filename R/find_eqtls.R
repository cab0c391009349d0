#' List the eQTLs of a scan
#'
#' Takes the best peak of each trait on each chromosome, and keeps those that pass a threshold.
#'
#' The false discovery rate compares the number of peaks above a LOD with the number in the
#' permutations, over all traits. The X chromosome has its own permutations and degrees of freedom,
#' and is ranked with the autosomes through the p-value that its LOD stands for.
#'
#' @param scan A scan, as from [scan_eqtl()] or [scan_temporal()].
#' @param fdr The false discovery rate. It applies if neither `alpha` nor `lod` is given, or if you
#'   set it as well.
#' @param alpha A genome-wide significance level for each trait.
#' @param lod A LOD threshold. It needs no permutations.
#' @param drop The fall in LOD that bounds an interval. The default aims at 95% coverage:
#'   `qchisq(0.95, df) / (2 * log(10))` for an effect with `df` parameters, but no less than 1.5.
#'   Intervals of eQTLs that are only just detectable cover less often, most of all in an F2, where
#'   `drop = 2` is safer.
#' @param hotspots A table from [find_hotspots()], or your own of `chr`, `start` and `end`, and
#'   optionally the names in `hotspot`.
#' @param cis_window An eQTL is cis if its gene lies in its interval or this close to its peak, in
#'   the unit of the gene positions. The default is 1/500 of the genome.
#' @inheritParams scan_eqtl
#'
#' @return A data frame with the strongest eQTL first:
#' \describe{
#'   \item{`trait`, `chr`, `pos`, `marker`, `lod`}{The peak. Of tied markers, the middle one.}
#'   \item{`p`}{The pointwise p-value, no smaller than the least positive double.}
#'   \item{`p_genome`, `q`}{The trait's genome-wide p-value, and the lowest false discovery rate at
#'     which the peak is called. `NA` without permutations.}
#'   \item{`ci_lo`, `ci_hi`}{The interval: one marker beyond the outermost within `drop`.}
#'   \item{`effect`}{The last homozygous class minus the first, in the trait's units (in a
#'     backcross, the heterozygote minus the homozygote). For a time course, the difference of the
#'     fitted curves where it is largest, among the times at which the trait is well observed. With
#'     more than two founders, the range of their means. On the X,
#'     from the additive model. `NA` if a class is absent.}
#'   \item{`n`}{The number of individuals used.}
#'   \item{`type`}{`"cis"`, `"trans"`, or `NA` if the trait has no position.}
#'   \item{`log10_p`}{The logarithm of `p`, which keeps very strong eQTLs apart.}
#'   \item{`perfect_fit`}{Whether the LOD is at its cap.}
#'   \item{`hotspot`}{With `hotspots`, the one in which the peak lies, or `NA`.}
#' }
#' [scan_activities()], [scan_affinities()] and [scan_interactions()] add columns of their own.
#' @examples
#' set.seed(1)
#' scan <- scan_temporal(example_study(), threads = 2)
#' head(find_eqtls(scan, fdr = 0.01))
#' head(find_eqtls(scan, lod = 10, drop = 1))
#' @export
find_eqtls <- function(scan, fdr = 0.05, alpha = NULL, lod = NULL, drop = NULL, hotspots = NULL,
                       cis_window = NULL, threads = NULL) {
  check_scan(scan)
  check_number(drop, optional = TRUE)
  check_number(cis_window, optional = TRUE)
  fdr <- if (!missing(fdr) || is.null(c(alpha, lod))) fdr
  peaks <- select_peaks(scan, fdr, lod %||% 0)
  peaks$p_genome <- if (scan$n_perm > 0) genome_wide_p_values(scan, peaks) else peaks$q
  if (!is.null(alpha)) {
    check_reachable(scan, alpha)
    peaks <- keep_rows(peaks, peaks$p_genome <= alpha)
  }
  if (!is.null(drop) && nrow(peaks) > 0) {
    peaks <- with_intervals(scan, peaks, drop, threads)
  }
  effects <- effects_at_peaks(scan, peaks, threads)
  peaks$regulator <- effects$regulator %||% peaks$regulator
  log_p <- pointwise_log_p(scan, replace(peaks, "df", list(effects$df)))
  markers <- scan$study$markers
  eqtls <- data.frame(
    locate_peaks(scan, peaks), p = pmax(exp(log_p), .Machine$double.xmin),
    p_genome = peaks$p_genome, q = peaks$q, ci_lo = markers$pos[peaks$first_row],
    ci_hi = markers$pos[peaks$last_row], effect = effects$effect,
    n = as.integer(peak_fits(scan, peaks)$n),
    type = cis_or_trans(scan, peaks, cis_window), log10_p = log_p / log(10),
    perfect_fit = is_perfect_fit(scan, peaks)
  )
  added <- intersect(
    c("stability", "n_linked_targets", "regulator", "support", "lod_adjusted"), names(peaks)
  )
  eqtls[added] <- peaks[added]
  if (!is.null(hotspots)) {
    eqtls$hotspot <- hotspot_of(peaks, as_hotspots(hotspots, markers), markers)
    attr(eqtls, "universe") <- genes_of_traits(scan$study, scan$traits)
  }
  eqtls
}

effects_at_peaks <- function(scan, peaks, threads) {
  if (tests_affinities(scan$settings)) {
    affinity_effects(scan, peaks, threads)
  } else if (!is.null(scan$settings$modifiers)) {
    interaction_effects(scan, peaks)
  } else {
    peak_effects(scan, peaks, threads)
  }
}

locate_peaks <- function(scan, peaks) {
  markers <- scan$study$markers
  data.frame(
    trait = scan$traits[peaks$trait], chr = markers$chr[peaks$row], pos = markers$pos[peaks$row],
    marker = markers$marker[peaks$row], lod = peaks$lod
  )
}

# The scan's peaks that pass the thresholds given, strongest first.
select_peaks <- function(scan, fdr, lod) {
  check_thresholds(scan, fdr, lod)
  peaks <- scan$peaks
  peaks <- keep_rows(
    peaks, which(peaks$lod >= (lod %||% 0) & (is.null(fdr) | peaks$q <= (fdr %||% 1)))
  )
  keep_rows(peaks, order(
    -peak_heights(scan, peaks), -peaks$lod, scan$traits[peaks$trait], peaks$row, method = "radix"
  ))
}

check_thresholds <- function(scan, fdr, lod) {
  check_number(fdr, max = 1, optional = !is.null(lod))
  check_number(lod, optional = TRUE)
  if (scan$n_perm == 0 && !is.null(fdr)) {
    abort_input(
      "The scan has no permutations, which {.arg fdr} needs.",
      i = "Select by {.arg lod}, or scan again with {.arg n_perm} above 0."
    )
  }
  if (nrow(scan$peaks) > 0 && isTRUE(fdr < 1 / (scan$n_perm + 1) / nrow(scan$peaks))) {
    with_notes(note("No peak can reach this {.arg fdr} without more permutations."))
  }
}

check_reachable <- function(scan, alpha) {
  check_number(alpha, max = 1)
  if (alpha < 1 / (scan$n_perm + 1)) {
    abort_input(
      "With {scan$n_perm} permutation{?s}, no p-value can reach {.arg alpha} = {alpha}.",
      i = "Scan again with a larger {.arg n_perm}."
    )
  }
}

with_intervals <- function(scan, peaks, drop, threads) {
  traits <- unique(peaks$trait)
  again <- scan_again(scan, scan$traits[traits], keep_lod = FALSE, threads, drop = drop)$peaks
  again$trait <- traits[again$trait]
  same <- same_peaks(peaks, again, scan$study$markers)
  peaks[c("first_row", "last_row")] <- again[same, c("first_row", "last_row")]
  peaks
}

# For each peak, the position in `others` of that of the same trait and chromosome.
same_peaks <- function(peaks, others, markers) {
  key <- function(x) x$trait * as.double(nrow(markers)) + match(markers$chr, markers$chr)[x$row]
  match(key(peaks), key(others))
}
