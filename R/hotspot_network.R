# What networks say about a hotspot: the regulators that it acts through, and the paths to them.

# For each hotspot, a table of every stable `regulator`, its `gene`, and whether it is `linked`.
# The linked come first, strongest first.
find_mediators <- function(study, places, network, fit, threads) {
  if (is.null(fit) && is.null(network)) {
    none <- data.frame(regulator = character(), gene = character(), linked = logical())
    return(rep(list(none), length(places)))
  }
  fit <- if (is.null(fit)) fit_nca(study, network, threads = threads) else fit_to_study(fit, study)
  regulators <- names(which(has_activity(fit) & !(fit$stability < least_stability) %in% TRUE))
  genes <- gene_speller(trait_names(study), study$genes, regulators)(regulators, "network")
  by_activity <- scan_activities(fit, threads = threads)
  activity_peaks <- select_peaks(by_activity, 0.05, NULL)
  rows <- sort(unique(vapply(places, `[[`, 0L, "best")))
  by_affinity <- scan_affinities(at_markers_alone(fit, rows), n_perm = 200, threads = threads)
  affinity_peaks <- select_peaks(by_affinity, 0.05, NULL)
  affinity_peaks$row <- rows[affinity_peaks$row]
  affinity_peaks$n_linked_targets <- count_linked_targets(by_activity, affinity_peaks, fit, threads)
  lapply(places, function(place) {
    # The peak must lie within the hotspot, or its interval must hold the hotspot's best marker.
    here <- activity_peaks$row %in% place$rows |
      (activity_peaks$first_row <= place$best & activity_peaks$last_row >= place$best)
    linked <- rbind(
      activity_peaks[here, c("trait", "n_linked_targets")],
      affinity_peaks[affinity_peaks$row == place$best, c("trait", "n_linked_targets")]
    )
    linked <- intersect(
      by_activity$traits[linked$trait[linked$n_linked_targets >= fewest_targets]], regulators
    )
    listed <- union(linked, regulators)
    data.frame(
      regulator = listed, gene = genes[match(listed, regulators)], linked = listed %in% linked
    )
  })
}

# A fit to the same expression, perhaps without genotypes, joined to the scan's study.
fit_to_study <- function(fit, study) {
  check_fit(fit, "activities")
  row <- match_inputs(
    study$samples$sample, rownames(fit$restarts), "samples", c("scan", "activities")
  )
  if (anyNA(row)) {
    note("{.arg activities} lacks {sum(is.na(row))} of the scan's samples.")
  }
  study$samples <- keep_rows(study$samples, !is.na(row))
  study$traits <- fit$study$traits[row[!is.na(row)], , drop = FALSE]
  fit$restarts <- fit$restarts[row[!is.na(row)], , , drop = FALSE]
  rownames(study$traits) <- rownames(fit$restarts) <- study$samples$sample
  fit$study <- study
  fit
}

# Each marker becomes a chromosome, and so gets a peak of its own.
at_markers_alone <- function(fit, rows) {
  fit$study <- keep_markers(fit$study, seq_len(nrow(fit$study$markers)) %in% rows)
  fit$study$markers$chr <- fit$study$markers$marker
  fit
}

# How much likelier its own linkage, or lack of it, is for a causal regulator than for any other.
mediator_evidence <- function(genes, mediators) {
  rate <- (sum(mediators$linked) + 0.5) / (nrow(mediators) + 1)
  data.frame(as_mediator = mediators$linked[match(genes, mediators$gene)] / rate)
}

# For each hotspot, its genes' `current` and `specificity`.
trace_hotspots <- function(scan, places, network, ppi, fit, threads) {
  loci <- lapply(places, function(place) {
    loci_table(
      scan, place$peaks, rep(as_names(place$name), nrow(place$peaks)),
      rep(list(place$genes$gene), nrow(place$peaks))
    )
  })
  # Pathways, or regulators under other names than their genes', give mediators but no paths.
  placed <- !is.na(gene_rows(unique(network$regulator), scan$study$genes))
  if (is.null(fit) && length(placed) > 0 && !any(placed)) {
    note("No regulator of {.arg network} is in {.arg genes}, so paths play no part.")
  } else if (is.null(fit) && !is.null(network)) {
    fit <- fit_eqed(scan$study, do.call(rbind, loci), network, ppi, threads = threads)
  }
  if (!is.null(fit)) {
    check_object(fit, "qtlmech_eqed", "fit_eqed", "eqed")
  }
  paths <- Map(
    function(place, loci) path_evidence(place$genes$gene, loci$target, fit$candidates), places, loci
  )
  if (!is.null(fit) && all(is.na(unlist(paths)))) {
    note("No gene under a hotspot has a scored path to its traits.")
  }
  paths
}

path_evidence <- function(genes, targets, candidates) {
  if (is.null(candidates)) {
    return(data.frame(current = rep(NA_real_, length(genes)), specificity = NA_real_))
  }
  scored <- keep_rows(
    candidates,
    candidates$gene %in% genes & candidates$target %in% targets & !is.na(candidates$score)
  )
  scored <- keep_rows(scored, !duplicated(paste(scored$target, scored$gene, sep = "\n")))
  gene <- factor(scored$gene, genes)
  # A trait that a gene cannot reach counts as 0.
  mean_by_gene <- function(values) {
    unname(c(tapply(values, gene, sum, na.rm = TRUE))) / length(unique(scored$target))
  }
  # A baseline has only a score, which is set against that of the other candidates.
  current <- scored$current %||% scored$score
  shares <- current / stats::ave(current, scored$target, FUN = sum)
  data.frame(
    current = as.double(mean_by_gene(shares)),
    specificity = as.double(mean_by_gene(scored$specificity %||% (shares * length(unique(gene)))))
  )
}
