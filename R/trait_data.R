# Lays out a study's traits for the C++ core. The result has:
#   values, columns  a matrix, and its columns to use
#   individuals      positions in study$ids, sorted by id so that no input's order matters
#   covariates       a list of their covariates
#   times, basis     the distinct times, and the polynomial terms at each
# and the fields from lay_out_samples(). Indices for C++ count from 0.

# With fewer samples than this, subtracting a time point's mean would remove much of its signal.
fewest_for_mean <- 5

has_time_course <- function(study, traits) {
  samples <- study$samples
  traits %in% colnames(study$traits) & any(
    samples$time != samples$time[match(samples$id, samples$id)]
  )
}

static_data <- function(study, traits) {
  measured <- intersect(traits, colnames(study$traits))
  samples <- if (length(measured) > 0) study$samples
  values <- study$traits
  ids <- samples$id
  if (anyDuplicated(ids)) {
    note("Using each individual's mean over its samples, after removing time and condition means.")
    values <- group_means(remove_sample_means(values[, measured, drop = FALSE], samples), ids)
    ids <- unique(ids)
  }
  if (length(measured) < length(traits)) {
    values <- cbind(values[match(study$ids, ids), measured, drop = FALSE], study$clinical)
    ids <- study$ids
  }
  c(
    describe_individuals(study, ids, values, traits),
    lay_out_samples(match(ids, sort(ids, method = "radix")), numeric(length(ids)), degree = 0)
  )
}

temporal_data <- function(study, traits, degree, lagged = FALSE) {
  samples <- study$samples
  times <- unique(samples$time)
  if (length(times) < 2) {
    abort_input(
      "The study has {length(times)} time point{?s}; a time course needs at least 2.",
      i = "Use {.fn scan_eqtl}, or name the time column in {.code make_study(time = )}."
    )
  }
  if (!all(traits %in% colnames(study$traits))) {
    abort_input(
      "{some(setdiff(traits, colnames(study$traits)))} has no time course.",
      i = "Scan clinical traits with {.fn scan_eqtl}."
    )
  }
  values <- study$traits
  points <- samples
  if (any(samples$condition != samples$condition[match(samples$id, samples$id)])) {
    note("Using each individual's mean curve over conditions, after removing condition means.")
    point <- paste(match(samples$id, study$ids), samples$time)
    values <- group_means(remove_condition_means(values[, traits, drop = FALSE], samples), point)
    points <- samples[!duplicated(point), ]
  }
  ids <- sort(unique(points$id), method = "radix")
  c(
    describe_individuals(study, ids, values, traits),
    lay_out_samples(match(points$id, ids), points$time, degree, lagged)
  )
}

describe_individuals <- function(study, ids, values, traits) {
  ids <- sort(ids, method = "radix")
  check_individuals(ids)
  individuals <- match(ids, study$ids)
  list(
    values = values, columns = match(traits, colnames(values)) - 1L, individuals = individuals,
    covariates = c(
      study$covariates[individuals, , drop = FALSE], between_individuals(study$samples, ids)
    )
  )
}

# A condition or time that differs only between individuals is a covariate.
between_individuals <- function(samples, ids) {
  first <- match(samples$id, samples$id)
  lasting <- Filter(function(x) all(x == x[first]) && any(x != x[1]), samples[-(1:2)])
  if (length(lasting) > 0) {
    note("Adjusting for the {.field {names(lasting)}} of each individual's samples.")
  }
  lapply(lasting, function(values) {
    own <- values[match(ids, samples$id)]
    if (is_continuous(values)) {
      return(replace(own, is.na(own), mean(values)))
    }
    addNA(factor(own), ifany = TRUE)
  })
}

# A time that few samples share cannot have a mean of its own.
is_continuous <- function(values) {
  is.numeric(values) && min(table(values)) < fewest_for_mean
}

# The condition and time of each sample, as covariates.
sample_cells <- function(samples) {
  lapply(samples[-(1:2)], function(values) if (is_continuous(values)) values else factor(values))
}

# Removes the differences between times and conditions, and keeps each trait's overall mean.
remove_sample_means <- function(values, samples) {
  overall <- rep(colMeans(values, na.rm = TRUE), each = nrow(values))
  condition <- samples$condition %||% character(nrow(samples))
  cell <- paste(condition, samples$time)
  shared <- stats::ave(seq_along(cell), cell, FUN = length) >= fewest_for_mean
  if (!all(shared)) {
    for (rows in split(seq_along(condition), condition)) {
      values[rows, ] <- remove_trend(values[rows, , drop = FALSE], samples$time[rows])
    }
  }
  values - row_group_means(values, cell) * shared + overall
}

# Keeps the mean curve, on which the lagged regression depends.
remove_condition_means <- function(values, samples) {
  mean_curve <- values - remove_sample_means(values, samples["time"])
  remove_sample_means(values, samples) + mean_curve
}

row_group_means <- function(values, groups) {
  group_means(values, groups)[match(groups, unique(groups)), , drop = FALSE]
}

# Residuals from a cubic in time, or from the mean if there is no time.
remove_trend <- function(values, time) {
  time <- time %||% numeric(nrow(values))
  times <- sort(unique(time))
  basis <- curve_basis(times, min(3, length(times) - 1))[match(time, times), , drop = FALSE]
  residuals_on(basis, values)
}
