# The `effect` column of find_eqtls(), for many peaks at once.

# A class with a smaller expected count is only the residue of genotype probabilities.
least_class_count <- 0.5

# The effect at each peak, and the rank of its marker among the individuals that have the trait.
peak_effects <- function(scan, peaks, threads) {
  found <- list(effect = rep(NA_real_, nrow(peaks)), df = peaks$df)
  if (nrow(peaks) == 0) {
    return(found)
  }
  execution <- new_execution(threads, "Estimating effects")
  traits <- unique(peaks$trait)
  data <- trait_data(scan$study, scan$settings, scan$traits[traits])
  columns <- data$columns[match(peaks$trait, traits)]
  rows <- region_rows(scan$study$markers)
  regions <- peak_regions(scan, peaks)
  for (name in unique(regions)) {
    region <- scan$study$genotypes$regions[[name]]
    model <- effect_model(region, name == "X", scan$settings$coding, data)
    # In batches of neighbouring markers, to bound the memory of their designs.
    chosen <- which(regions == name)[order(peaks$row[regions == name])]
    design_size <- length(data$individuals) * sum(dim(model$coding), ncol(model$covariates))
    batch_size <- max(64, 2^23 %/% design_size)
    for (batch in split(chosen, (seq_along(chosen) - 1) %/% batch_size)) {
      data$columns <- columns[batch]
      fitted <- fit_peaks(region, match(peaks$row[batch], rows[[name]]), model, data, execution)
      found$effect[batch] <- fitted$effect
      if (model$as_scanned && !scan$settings$temporal) {
        found$df[batch] <- pmax(fitted$df, 1)
      }
    }
  }
  found
}

# The effect compares groups: classes or founders, whose shares `groups` takes from the classes.
effect_model <- function(region, is_x, coding, data) {
  founders <- region$founders
  scanned <- coding_matrix(region, coding, data$individuals)
  # Homozygotes are rare among many outbred founders, and on the X they go with sex and direction.
  pools_alleles <- is_x || (ncol(founders) > 2 && all(apply(founders, 2, max) == 1))
  used <- if (pools_alleles) coding_matrix(region, "additive", data$individuals) else scanned
  list(
    coding = used, as_scanned = ncol(used) == ncol(scanned), by_range = ncol(founders) > 2,
    covariates = null_covariates(region, is_x, data),
    span = diff(range(used[region$class_strata %in% region$strata[data$individuals], ]))
  )
}

fit_peaks <- function(region, markers, model, data, execution) {
  distinct <- unique(markers)
  index <- match(markers, distinct)
  contrasts <- marker_designs(region, distinct, data$individuals, model$coding)
  adjusted <- ncol(model$covariates)
  designs <- array(0, dim(contrasts) + c(0, adjusted, 0))
  designs[, seq_len(adjusted), ] <- model$covariates / model$covariates[1]
  designs[, -seq_len(adjusted), ] <- contrasts
  terms <- nrow(data$basis)
  fitted <- cpp_fit_curves(data, designs, index - 1L, FALSE, execution)$coefficients
  coefficients <- array(
    fitted[-seq_len(adjusted * terms), ], c(terms, ncol(contrasts), length(index))
  )
  df <- colSums(!is.na(coefficients[1, , , drop = FALSE]), dims = 2)

  counts <- colSums(contrasts)[, index, drop = FALSE]
  present <- rbind(nrow(contrasts) - colSums(counts), counts) >= least_class_count
  coefficients[is.na(coefficients)] <- 0
  effect <- numeric(length(index))
  supported <- well_observed_times(data)
  for (time in seq_len(ncol(data$basis))) {
    means <- rbind(0, colSums(coefficients * data$basis[, time]))
    difference <- if (model$by_range) {
      column_ranges(means, present)
    } else {
      means[nrow(means), ] * model$span
    }
    effect <- ifelse(supported[time, ] & abs(difference) > abs(effect), difference, effect)
  }
  ends_present <- model$by_range | nrow(present) == 2 | (present[1, ] & present[nrow(present), ])
  list(effect = ifelse(ends_present & df >= pmax(colSums(present) - 1, 1), effect, NA), df = df)
}

# Times by traits. Away from the bulk of its data, a polynomial can go anywhere.
well_observed_times <- function(data) {
  sampled <- data$rows >= 0
  time <- data$time_index[sampled] + 1
  if (!data$on_grid) {
    central <- stats::quantile(time, c(0.05, 0.95))
    return(
      matrix(
        findInterval(seq_along(data$times), central, TRUE) == 1, length(data$times),
        length(data$columns)
      )
    )
  }
  traits <- unique(data$columns)
  counts <- rowsum(1L - is.na(data$values[data$rows[sampled] + 1, traits + 1, drop = FALSE]), time)
  most <- counts[cbind(max.col(t(counts), "first"), seq_along(traits))]
  unname(counts >= rep(most / 4, each = nrow(counts)))[, match(data$columns, traits), drop = FALSE]
}

column_ranges <- function(values, used) {
  rows <- asplit(replace(values, !used, NA), 1)
  c(do.call(pmax, c(rows, na.rm = TRUE)) - do.call(pmin, c(rows, na.rm = TRUE)))
}
