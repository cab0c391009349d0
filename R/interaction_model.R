# The regression of an interaction scan, laid out for the engine and fitted at its peaks.

# Like static_data(), but with a slot for each sample, and its `modifiers` and `sample_covariates`.
interaction_data <- function(study, traits, modifiers) {
  if (!all(traits %in% colnames(study$traits))) {
    abort_input("Interactions are scanned over samples, and so not for clinical traits.")
  }
  used <- which(!is.na(modifiers[, 1, 1, 1]))
  if (length(used) < nrow(modifiers)) {
    note("Left out {nrow(modifiers) - length(used)} sample{?s} without a value of {.arg by}.")
  }
  samples <- study$samples[used, ]
  ids <- sort(unique(samples$id), method = "radix")
  individual <- match(samples$id, ids)
  data <- lay_out_samples(
    individual, stats::ave(individual, individual, FUN = seq_along), degree = 0
  )
  filled <- data$rows >= 0
  data$rows[filled] <- used[data$rows[filled] + 1] - 1L
  # Standardising changes no LOD, and keeps single precision accurate.
  standardised <- scale(matrix(modifiers, nrow(modifiers))[data$rows[filled] + 1, , drop = FALSE])
  by_place <- matrix(0, length(filled), ncol(standardised))
  by_place[filled, ] <- replace(standardised, is.na(standardised), 0)
  c(describe_individuals(study, ids, study$traits, traits), data, list(
    modifiers = array(by_place, c(length(filled), dim(modifiers)[-1])),
    sample_covariates = lapply(sample_covariates(study), `[`, data$rows[filled] + 1)
  ))
}

# With more time points than this, a smooth curve replaces a mean for each.
most_time_means <- 24

sample_covariates <- function(study) {
  cells <- sample_cells(study$samples)
  if (nlevels(cells$time) > most_time_means) {
    times <- sort(unique(study$samples$time))
    curves <- curve_basis(times, 10)[match(study$samples$time, times), -1]
    cells <- c(cells[names(cells) != "time"], as.data.frame(curves))
  }
  c(lapply(study$covariates, `[`, match(study$samples$id, study$ids)), cells)
}

# The null model's columns by slot. On the X, sex and cross direction also interact with x, or a
# difference between the sexes would pass for one between genotypes.
interaction_null <- function(data, strata) {
  filled <- data$rows >= 0
  strata <- list(strata[col(filled)[filled]])
  basis <- covariate_basis(c(strata, data$sample_covariates), sum(filled))
  columns <- matrix(0, length(filled), ncol(basis))
  columns[filled, ] <- basis / basis[1]
  crossed <- seq_len(length(unique(strata[[1]])))
  first <- matrix(data$modifiers[, , 1, 1], length(filled))
  list(
    sample_covariates = columns, crossed_covariates = length(crossed),
    null_rank = qr(cbind(columns, row_products(columns[, crossed, drop = FALSE], first)))$rank
  )
}

# Each column of `a` times each of `b`.
row_products <- function(a, b) {
  a[, rep(seq_len(ncol(a)), ncol(b)), drop = FALSE] * b[, rep(
    seq_len(ncol(b)), each = ncol(a)
  ), drop = FALSE]
}

with_regulators <- function(peaks, modifiers) {
  support <- peaks$votes / dim(modifiers)[4]
  peaks$regulator <- replace(dimnames(modifiers)[[3]][peaks$candidate], support < 0.5, NA)
  peaks$support <- support
  peaks
}

# The last coefficient of g:x, in the units of x, for the peaks that name their x.
interaction_effects <- function(scan, peaks) {
  study <- scan$study
  modifiers <- scan$settings$modifiers
  data <- interaction_data(study, scan$traits, modifiers)
  filled <- data$rows >= 0
  samples <- data$rows[filled] + 1
  means <- rowMeans(modifiers, dims = 3)
  effects <- rep(NA_real_, nrow(peaks))
  rows <- region_rows(study$markers)
  for (name in names(rows)) {
    region <- study$genotypes$regions[[name]]
    model <- effect_model(region, name == "X", scan$settings$coding, data)
    null <- interaction_null(data, permutation_strata(region, name == "X", data))
    covariates <- null$sample_covariates[filled, , drop = FALSE]
    estimable <- peak_regions(scan, peaks) == name & !is.na(peaks$regulator) & !model$by_range
    for (peak in which(estimable)) {
      g <- region$probabilities[data$individuals, , match(
        peaks$row[peak], rows[[name]]
      )] %*% model$coding
      g <- g[col(filled)[filled], , drop = FALSE]
      x <- matrix(means[samples, , peaks$candidate[peak]], length(samples))
      crossed <- covariates[, seq_len(null$crossed_covariates), drop = FALSE]
      design <- cbind(covariates, row_products(crossed, x), g, row_products(g, x))
      y <- study$traits[samples, scan$traits[peaks$trait[peak]]]
      fit <- stats::.lm.fit(design[!is.na(y), , drop = FALSE], y[!is.na(y)])
      if (fit$pivot[fit$rank] == ncol(design)) {
        effects[peak] <- fit$coefficients[fit$rank] * model$span
      }
    }
  }
  list(effect = effects, df = peaks$df)
}
