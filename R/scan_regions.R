# Lays out the autosomes or the X for the engine: genotypes, null model and permutations.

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
