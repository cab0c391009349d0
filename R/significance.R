# Pointwise p-values, genome-wide p-values and false discovery rates of a scan's peaks.

rank_methods <- c("wilcoxon", "union", "fisher")
wilks_methods <- c("lm", "manova", "mptga_robust")

# The engine's cap on the LOD, for each observation.
perfect_fit_lod <- 6

# Permutations run in single precision, so a tie with an observed LOD can fall just short of it.
tie_allowance <- 1 - 2e-5

peak_regions <- function(scan, peaks) {
  region_names(scan$study$markers, peaks$row)
}

# The n, observations, null_rank, dimension and rho of each peak's trait, in the peak's region.
peak_fits <- function(scan, peaks) {
  fits <- Reduce(function(a, b) Map(c, a, b), lapply(scan$regions, `[[`, "traits"))
  region <- match(peak_regions(scan, peaks), names(scan$regions))
  lapply(fits, `[`, (region - 1L) * length(scan$traits) + peaks$trait)
}

is_perfect_fit <- function(scan, peaks) {
  perfect <- peaks$lod > perfect_fit_lod & !scan$method %in% rank_methods
  cap <- perfect_fit_lod * peak_fits(scan, lapply(peaks, `[`, perfect))$observations
  replace(perfect, perfect, peaks$lod[perfect] >= cap * (1 - 1e-9))
}

# The natural logarithm of the pointwise p-value, for a marker design of rank `df`.
log_p_value <- function(method, lod, df, fit) {
  chi_square_tail <- function(x, df) stats::pchisq(x, df, lower.tail = FALSE, log.p = TRUE)
  deviance <- 2 * log(10) * lod
  switch(method,
    wilcoxon = ,
    union = pmin(chi_square_tail(deviance, df) + log(fit$dimension), 0),
    fisher = chi_square_tail(deviance * fit$dimension / fit$observations, 2 * fit$dimension),
    mptga = chi_square_tail(deviance, df * fit$dimension),
    global_affinity = gamma_tail(lod, fit$null_mean, fit$null_variance),
    if (method %in% wilks_methods) {
      wilks_tail(-deviance / fit$observations, fit$dimension, df, fit$observations - fit$null_rank)
    } else {
      wilks_tail(
        -deviance / fit$observations, 1, df * fit$dimension, fit$observations - fit$null_rank
      )
    }
  )
}

# A peak knows the rank of its marker's design. Any other marker is given the full rank.
pointwise_log_p <- function(scan, links) {
  df <- links$df %||% vapply(scan$regions, `[[`, 0, "contrasts")[peak_regions(scan, links)]
  log_p <- log_p_value(scan$method, links$lod, unname(df), peak_fits(scan, links))
  pmin(log_p + log(dim(scan$settings$modifiers)[3] %||% 1), 0)
}

gamma_tail <- function(x, mean, variance) {
  rate <- mean / replace(variance, variance <= 0, NA)
  stats::pgamma(x, mean * rate, rate, lower.tail = FALSE, log.p = TRUE)
}

# Rao's F for Wilks' lambda, which is exact with one or two responses or hypothesis df.
wilks_tail <- function(log_lambda, responses, df, null_df) {
  squares <- responses^2 + df^2 - 5
  power <- sqrt(ifelse(squares > 0, ((responses * df)^2 - 4) / squares, 1))
  error_df <- (null_df - (responses + df + 1) / 2) * power - responses * df / 2 + 1
  stats::pbeta(exp(log_lambda / power), error_df / 2, responses * df / 2, log.p = TRUE)
}

# Puts the LODs of a region on the scale that all regions share. The X has other degrees of freedom
# than the autosomes, so with both, LODs are compared through the p-value of a typical trait.
# In an affinity scan each `trait` has its own, and permuted peaks come on that scale already.
shared_scale <- function(scan, region, lod, trait = NULL) {
  if (tests_affinities(scan$settings)) {
    return(if (is.null(trait)) lod else affinity_scores(scan, region, lod, trait))
  }
  if (length(scan$regions) == 1 || length(lod) == 0 || nrow(scan$peaks) == 0) {
    return(lod)
  }
  fits <- scan$regions[[region]]$traits[unique(scan$peaks$trait), ]
  typical <- fits[order(fits$observations)[ceiling(nrow(fits) / 2)], ]
  lod[] <- -log_p_value(scan$method, c(lod), scan$regions[[region]]$contrasts, typical)
  lod
}

affinity_scores <- function(scan, region, lod, trait) {
  tested <- which(lod > 0)
  region <- scan$regions[[region]]
  fits <- lapply(region$permuted_traits %||% region$traits, `[`, trait[tested])
  log_p <- log_p_value(scan$method, lod[tested], region$contrasts, fits)
  replace(lod, tested, -log_p / log(10))
}

peak_scores <- function(scan, peaks, allowance = 1) {
  regions <- peak_regions(scan, peaks)
  scores <- pmin(peaks$lod, peaks$lod_adjusted %||% Inf) * allowance
  for (region in names(scan$regions)) {
    own <- regions == region
    scores[own] <- shared_scale(scan, region, scores[own], peaks$trait[own])
  }
  scores
}

# The q-value of every peak: the lowest estimated FDR of any threshold that it passes.
peak_q_values <- function(scan) {
  if (scan$n_perm == 0) {
    return(rep(NA_real_, nrow(scan$peaks)))
  }
  strongest_first <- order(peak_scores(scan, scan$peaks), decreasing = TRUE)
  thresholds <- peak_scores(scan, scan$peaks, tie_allowance)[strongest_first]
  null_count <- 0
  for (region in names(scan$regions)) {
    null <- scan$regions[[region]]$null_counts
    below <- findInterval(thresholds, cummax(shared_scale(scan, region, null$lod)))
    null_count <- null_count + c(rev(cumsum(rev(null$count))), 0)[below + 1]
  }
  fdr <- (1 + null_count) / ((scan$n_perm + 1) * seq_along(thresholds))
  replace(fdr, strongest_first, pmin(rev(cummin(rev(fdr))), 1))
}

# Each permutation's genome-wide maximum of some traits, on the shared scale.
permuted_maxima <- function(scan, traits) {
  Reduce(pmax, lapply(names(scan$regions), function(region) {
    maxima <- scan$regions[[region]]$maxima[, traits, drop = FALSE]
    shared_scale(scan, region, maxima, rep(traits, each = scan$n_perm))
  }))
}

genome_wide_p_values <- function(scan, peaks) {
  traits <- unique(peaks$trait)
  maxima <- permuted_maxima(scan, traits)
  scores <- peak_scores(scan, peaks, tie_allowance)
  column <- match(peaks$trait, traits)
  exceeding <- numeric(length(scores))
  for (permutation in seq_len(scan$n_perm)) {
    exceeding <- exceeding + (maxima[permutation, column] >= scores)
  }
  unname(1 + exceeding) / (scan$n_perm + 1)
}

# What ranks peaks, and what permuted peaks are listed by: the LOD, or an affinity's score.
peak_heights <- function(scan, peaks) {
  if (tests_affinities(scan$settings)) peak_scores(scan, peaks) else peaks$lod
}
