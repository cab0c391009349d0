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
      study, settings, traits, keep_lod %||% (cells <= most_lods_by_default), threads, n_perm
    )
    scan$peaks$q <- if (n_perm > 0) peak_q_values(scan) else rep(NA_real_, nrow(scan$peaks))
    warn_about_traits(scan)
    scan
  })
}

# A static scan of just some rows of the map.
scan_at_markers <- function(study, rows, coding, traits, threads) {
  kept <- seq_len(nrow(study$markers)) %in% rows
  study$genotypes <- subset_genotypes(study$genotypes, seq_along(study$ids), study$markers, kept)
  study$markers <- keep_rows(study$markers, kept)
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
# to list their peaks.
run_engine <- function(study, settings, traits, keep_lod, threads, n_perm = 0, shuffles = NULL,
                       drop = NULL, listed_from = NULL) {
  execution <- new_execution(threads, "Scanning")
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
  dimnames <- if (keep_lod) list(study$markers$marker, traits) else list()
  result <- cpp_scan(settings$method, data, regions, dimnames, execution)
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

engine_region <- function(region, rows, markers, data, settings, drop) {
  coding <- coding_matrix(region, settings$coding, data$individuals)
  strata <- permutation_strata(region, markers$is_x[rows[1]], data)
  covariates <- null_covariates(region, markers$is_x[rows[1]], data)
  check_testable(settings$method, data, length(strata) - ncol(covariates) - ncol(coding))
  # Interactions adjust for their covariates sample by sample, so genotypes are only centred.
  by_sample <- if (!is.null(data$modifiers)) interaction_null(data, strata)
  if (!is.null(by_sample)) {
    covariates <- covariates[, 1, drop = FALSE]
  }
  chromosomes <- chromosome_rows(markers[rows, "chr", drop = FALSE])
  c(by_sample, list(
    probabilities = region$probabilities, individuals = data$individuals - 1L, coding = coding,
    covariates = covariates, strata = strata, chromosome_sizes = lengths(chromosomes),
    chromosome_starts = rows[vapply(chromosomes, `[`, 0L, 1)] - 1L,
    drops = interval_drops(settings$method, data, ncol(coding), drop),
    tested_markers = if (tests_affinities(settings)) tested_markers(settings$affinities, rows)
  ))
}

# For all traits or for each, the fall in LOD that bounds an interval, by the rank of the marker.
interval_drops <- function(method, data, contrasts, drop) {
  lapply(effect_terms(method, data), function(terms) {
    df <- 0:contrasts * terms
    # A sum over many targets never falls below its mean, of which one degree of freedom is usual.
    floor <- if (method == "global_affinity") df - 1 else 0
    (drop %||% pmax(1.5, (stats::qchisq(0.95, df) - floor) / (2 * log(10)))) + 0 * df
  })
}

# The parameters of an effect, for each genotype contrast.
effect_terms <- function(method, data) {
  switch(method,
    mptga_robust = , mptga = , regression = nrow(data$basis),
    manova = , fisher = length(data$times),
    ar = 2,
    interaction = ncol(data$modifiers),
    local_affinity = , global_affinity = data$affinities_tested + data$joint,
    1
  )
}

check_testable <- function(method, data, residual_df) {
  needed <- if (method == "mptga_robust") nrow(data$basis) else 1
  if (residual_df < needed) {
    abort_input(
      "{length(data$individuals)} individuals are too few for this model.",
      i = "Use fewer covariates, {.code coding = \"additive\"}, or curves of a lower degree."
    )
  }
  if (method %in% c("manova", "union", "fisher") && !data$on_grid) {
    abort_input(
      "{.val {method}} needs time points that the individuals share.",
      i = "Use {.val mptga_robust}, which takes any times, or round the times."
    )
  }
  if (method == "manova") {
    check_manova(data, residual_df)
  }
}

check_manova <- function(data, residual_df) {
  absent <- data$rows < 0
  if (mean(colSums(absent) > 0) > 0.5) {
    abort_input(
      "{.val manova} needs every time point, and most individuals lack one.",
      i = "The rarest is {data$times[which.max(rowSums(absent))]}; leave it out with {.fn subset}."
    )
  }
  if (length(data$times) > 0.75 * residual_df) {
    abort_input(
      "{length(data$times)} time points are too many for {.val manova} on so few individuals.",
      i = "Use {.val mptga_robust}, or choose fewer times with {.fn subset}."
    )
  }
}

draw_permutations <- function(individuals, n_perm) {
  vapply(seq_len(n_perm), function(i) sample.int(individuals), integer(individuals))
}

# The same shuffles, but each individual takes the place of one in its own stratum.
within_strata <- function(shuffles, strata) {
  drawn <- shuffles
  if (any(strata != strata[1])) {
    for (stratum in unique(strata)) {
      shuffles[strata == stratum, ] <- drawn[strata[drawn] == stratum]
    }
  }
  shuffles
}

describe_region <- function(result, region, rows, traits) {
  colnames(result$maxima) <- traits
  list(
    contrasts = ncol(region$coding), traits = list2DF(result$traits), maxima = result$maxima,
    null_counts = list2DF(result$null_counts), listed_from = result$listed_from,
    null_peaks = list2DF(list(
      permutation = result$null_peaks$permutation + 1L, row = rows[result$null_peaks$marker + 1L],
      lod = result$null_peaks$lod
    ))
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
      neighbour_lod = peaks$neighbour_lod, candidate = result$candidates + 1L, votes = result$votes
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
