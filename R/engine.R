# Runs a scan in the C++ engine, and wraps its result.

# Above this many LODs (1 GB), the matrix is not kept by default.
most_lods_by_default <- 2^27

# `settings` has all that is needed to scan again: method, coding and temporal, and perhaps degree,
# kinship, the `restarts` of activities, the `modifiers` of interactions, or `affinities`.
new_scan <- function(study, settings, traits, n_perm, keep_lod, threads) {
  check_number(n_perm, whole = TRUE)
  check_flag(keep_lod, optional = TRUE)
  traits <- if (is.null(traits)) {
    colnames(study$traits) %||% colnames(study$clinical)
  } else {
    resolve_traits(traits, trait_names(study), study$genes)
  }
  check_size(
    as.double(n_perm) * max(length(traits), length(study$ids)), "permuted_values",
    "Permutations times traits or individuals", "Lower {.arg n_perm}."
  )
  cells <- as.double(nrow(study$markers)) * length(traits)
  with_notes({
    if (is.null(keep_lod) && cells > most_lods_by_default) {
      note("The LOD matrix would exceed 1 GB and is not kept; peaks and intervals are.")
    }
    scan <- run_engine(
      study, settings, traits, keep_lod %||% (cells <= most_lods_by_default), threads, n_perm,
      spread = TRUE
    )
    scan$peaks$q <- peak_q_values(scan)
    warn_about_traits(scan)
    scan
  })
}

# A static scan of just some rows of the map.
scan_at_markers <- function(study, rows, coding, traits, threads) {
  study <- keep_markers(study, seq_len(nrow(study$markers)) %in% rows)
  run_engine(study, list(method = "lm", coding = coding, temporal = FALSE), traits, TRUE, threads)
}

scan_again <- function(scan, traits, keep_lod, threads = NULL, ...) {
  run_engine(scan$study, scan$settings, traits, keep_lod, threads, ...)
}

# The LOD profiles of some traits, from the scan's matrix or else recomputed.
scan_lods <- function(scan, traits) {
  if (is.null(scan$lod)) {
    return(scan_again(scan, traits, keep_lod = TRUE)$lod)
  }
  if (identical(traits, scan$traits)) scan$lod else scan$lod[, traits, drop = FALSE]
}

scanned_traits <- function(scan, traits) {
  check_scan(scan)
  if (is.null(traits)) scan$traits else resolve_traits(traits, scan$traits, scan$study$genes)
}

trait_data <- function(study, settings, traits, lagged = FALSE) {
  if (settings$temporal) {
    temporal_data(study, traits, settings$degree, lagged)
  } else if (tests_affinities(settings)) {
    affinity_data(study, traits, settings)
  } else if (!is.null(settings$modifiers)) {
    interaction_data(study, traits, settings$modifiers)
  } else if (!is.null(settings$restarts)) {
    restart_data(study, traits, settings$restarts)
  } else {
    static_data(study, traits)
  }
}

# `shuffles` repeats earlier permutations, and `listed_from` gives each region the LOD from which
# to list their peaks. Only with `spread` is the work worth sending to the workers of a plan.
run_engine <- function(study, settings, traits, keep_lod, threads, n_perm = 0, shuffles = NULL,
                       drop = NULL, listed_from = NULL, spread = !is.null(shuffles)) {
  force(spread)
  if (keep_lod) {
    check_size(
      as.double(nrow(study$markers)) * length(traits), "lod_values", "The LOD scores",
      "Choose fewer {.arg traits}, or scan with {.code keep_lod = FALSE}."
    )
  }
  data <- trait_data(study, settings, traits, lagged = settings$method == "ar")
  rows <- region_rows(study$markers)
  regions <- Map(engine_region, study$genotypes$regions[names(rows)], rows, MoreArgs = list(
    markers = study$markers, data = data, settings = settings, drop = drop
  ))
  shuffles <- shuffles %||% draw_permutations(length(data$individuals), n_perm)
  spectra <- kinship_spectra(study, settings$kinship, data$individuals)
  for (name in names(regions)) {
    regions[[name]]$permutations <- within_strata(shuffles, regions[[name]]$strata) - 1L
    regions[[name]]$listed_from <- listed_from[[name]]
    regions[[name]] <- c(
      regions[[name]], spectra_of(spectra, names(regions[[name]]$chromosome_sizes))
    )
  }
  job <- list(
    method = settings$method, data = data, regions = regions,
    dimnames = if (keep_lod) list(study$markers$marker, traits) else list()
  )
  result <- if (spread && count_workers() > 1) {
    scan_in_chunks(job, threads)
  } else {
    cpp_scan(job, new_execution(threads, "Scanning"))
  }
  results <- stats::setNames(result$regions, names(regions))
  structure(
    list(
      format_version = format_version, method = settings$method, traits = traits,
      n_perm = ncol(shuffles), shuffles = shuffles, lod = result$lod,
      peaks = collect_peaks(results, rows, traits, settings$modifiers),
      regions = Map(describe_region, results, regions, rows, list(traits)),
      settings = settings, study = study
    ),
    class = "qtlmech_scan"
  )
}

describe_region <- function(result, region, rows, traits) {
  colnames(result$maxima) <- traits
  null <- result$null_peaks
  null <- list(permutation = null$permutation + 1L, row = rows[null$marker + 1L], lod = null$lod)
  list(
    contrasts = ncol(region$coding), traits = list2DF(result$traits), maxima = result$maxima,
    null_counts = list2DF(result$null_counts), listed_from = result$listed_from,
    # Sorted, because they arrive in the order of the tasks.
    null_peaks = list2DF(lapply(null, `[`, do.call(order, c(unname(null), method = "radix"))))
  )
}

# The best peak of each trait on each chromosome. Markers are rows of the study's map.
collect_peaks <- function(results, rows, traits, modifiers) {
  by_region <- Map(function(result, rows) {
    peaks <- result$peaks
    list(
      trait = rep(seq_along(traits), each = length(peaks$lod) / length(traits)),
      row = rows[peaks$marker + 1L], lod = peaks$lod, first_row = rows[peaks$start + 1L],
      last_row = rows[peaks$end + 1L], df = result$ranks[peaks$marker + 1L],
      neighbour_lod = peaks$neighbour_lod, candidate = peaks$candidate + 1L, votes = peaks$votes
    )
  }, results, rows)
  peaks <- Reduce(function(a, b) Map(c, a, b), by_region)
  if (is.null(modifiers)) {
    peaks[c("candidate", "votes")] <- NULL
  } else {
    peaks <- with_regulators(peaks, modifiers)
  }
  if (any(peaks$lod == 0)) {
    peaks <- lapply(peaks, `[`, peaks$lod > 0)
  }
  list2DF(peaks)
}

warn_about_traits <- function(scan) {
  flat <- scan$traits[tabulate(scan$peaks$trait, length(scan$traits)) == 0]
  if (length(flat) > 0 && tests_affinities(scan$settings)) {
    report_untested(scan, flat)
  } else if (length(flat) > 0) {
    warn_input(
      "{length(flat)} trait{?s} ha{?s/ve} LOD 0 everywhere: {some(flat, 10)}.",
      i = "Such a trait is constant, is explained by the covariates, or has too few values."
    )
  }
  perfect <- unique(scan$traits[scan$peaks$trait[is_perfect_fit(scan, scan$peaks)]])
  if (length(perfect) > 0) {
    warn_input(
      "A marker fits {some(perfect, 10)} perfectly, so the LOD is capped.",
      i = "Check that a genotype has not been entered as a trait."
    )
  }
}
