#' Scan inferred activities for QTLs
#'
#' Scans each factor's activity as [scan_eqtl()] scans a trait. The statistic is the mean LOD over
#' the restarts, and each permutation is averaged in the same way, so a link that only some restarts
#' show counts for less. Of a fit from [fit_nca()], the best restart is scanned.
#'
#' @inheritParams scan_eqtl
#' @param fit A fit from [fit_nca()] or [fit_factors()], to a study with genotypes.
#' @param traits Names of regulators. By default, all.
#' @return A `qtlmech_scan`. For it, [find_eqtls()] adds each factor's `stability`, and
#'   `n_linked_targets`, the number of its targets whose own expression links to the peak at
#'   p < 0.001. One strong cis eQTL can carry an activity, so trust a link only if several do.
#'   `effect` is in standard deviations of the activity.
#' @examples
#' set.seed(1)
#' study <- simulate_study(n_traits = 200, n_regulators = 6)
#' fit <- fit_factors(study, study$truth$network, restarts = 4, threads = 2)
#' find_eqtls(scan_activities(fit, n_perm = 200, threads = 2))
#' @export
scan_activities <- function(fit, n_perm = 1000, traits = NULL, coding = "genotypic",
                            keep_lod = NULL, threads = NULL) {
  check_fit(fit)
  check_genotyped(fit$study)
  settings <- list(method = "lm", coding = choose_one(coding, codings), temporal = FALSE)
  if (is.null(fit$best)) {
    settings$restarts <- fit$restarts[, active_factors(fit), , drop = FALSE]
  }
  scan <- new_scan(activity_study(fit), settings, traits, n_perm, keep_lod, threads)
  scan$peaks$stability <- unname(fit$stability[scan$traits[scan$peaks$trait]])
  scan$peaks$n_linked_targets <- count_linked_targets(scan, scan$peaks, fit, threads)
  scan
}

# The fit's study, with the activities as its only traits.
activity_study <- function(fit) {
  study <- fit$study
  study$traits <- activities(fit)[, active_factors(fit), drop = FALSE]
  study[c("genes", "clinical", "truth")] <- list(NULL)
  # Regulators keep their ids and symbols, but no position: an activity is neither cis nor trans.
  regulators <- colnames(study$traits)
  row <- gene_rows(regulators, fit$study$genes)
  if (!all(is.na(row))) {
    study$genes <- keep_rows(data.frame(
      fit$study$genes[row, c("gene", "symbol")], chr = NA_character_, start = NA_real_,
      end = NA_real_,
      trait = regulators
    ), !is.na(row) & !duplicated(row))
  }
  study
}

resolve_regulators <- function(names, fit) {
  study <- activity_study(fit)
  resolve_traits(names, colnames(study$traits), study$genes, "regulator")
}

active_factors <- function(fit) {
  if (!any(has_activity(fit))) {
    abort_input("No factor of the fit has an activity.")
  }
  which(has_activity(fit))
}

# static_data() of the mean activities, with each restart's version of them in further columns.
restart_data <- function(study, traits, restarts) {
  versions <- matrix(restarts[, traits, ], nrow(restarts))
  study$traits <- cbind(study$traits[, traits, drop = FALSE], versions)
  colnames(study$traits) <- seq_len(ncol(study$traits))
  data <- static_data(study, colnames(study$traits))
  data$columns <- data$columns[seq_along(traits)]
  c(data, restarts = dim(restarts)[3], restart_stride = length(traits))
}

# Below this pointwise p-value, a target or an activity counts as linked to a given marker.
linked_p <- 0.001

count_linked_targets <- function(scan, peaks, fit, threads) {
  targets <- target_matrix(fit)[, scan$traits, drop = FALSE]
  if (nrow(peaks) == 0) {
    return(integer())
  }
  rows <- sort(unique(peaks$row))
  genes <- scan_at_markers(fit$study, rows, scan$settings$coding, rownames(targets), threads)

  listed <- lapply(seq_len(ncol(targets)), function(factor) which(targets[, factor]))[peaks$trait]
  peak <- rep(seq_len(nrow(peaks)), lengths(listed))
  tests <- list(row = match(peaks$row[peak], rows), trait = unlist(listed, use.names = FALSE))
  lods <- genes$lod[cbind(tests$row, tests$trait)]
  # No LOD below 2 reaches that p-value.
  strong <- which(lods > 2)
  fits <- peak_fits(genes, lapply(tests, `[`, strong))
  linked <- log_p_value("lm", lods[strong], peaks$df[peak[strong]], fits) < log(linked_p)
  tabulate(peak[strong[linked]], nrow(peaks))
}
