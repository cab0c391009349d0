# Traits, and the samples that they were measured on.

# A list of `samples` (id, and perhaps condition and time), the `cells` of their traits, and any
# `clinical` columns that `curves` left over.
as_trait_table <- function(traits, samples, curves, ids, options) {
  if (inherits(traits, "SummarizedExperiment")) {
    check_installed("SummarizedExperiment", "to read {.arg traits}")
    if (length(SummarizedExperiment::assays(traits)) == 0) {
      abort_input("{.arg traits} has no assay.")
    }
    samples <- samples %||% experiment_samples(traits, options$id)
    traits <- t(as.matrix(SummarizedExperiment::assay(traits)))
  }
  table <- as_table(traits, "traits")
  if (!is.null(samples)) {
    return(traits_of_named_samples(table, as_frame(samples, "samples"), ids, options))
  }
  table <- samples_in_rows(split_row_names(table, options$id, "traits"), ids)
  if (!is.null(curves)) {
    return(traits_from_curves(table, as_frame(curves, "curves"), options))
  }
  described <- describe_samples(table$names, table$cells, options, "traits")
  list(samples = described$samples, cells = drop_columns(table$cells, described$columns))
}

experiment_samples <- function(experiment, id) {
  if (is.null(colnames(experiment))) {
    abort_input("The columns of {.arg traits} have no names.", i = "Name them for their samples.")
  }
  samples <- as.data.frame(SummarizedExperiment::colData(experiment), optional = TRUE)
  samples <- drop_columns(samples, find_column(samples, "sample", "traits"))
  if (length(find_column(samples, id, "traits")) == 0) {
    samples[[id]] <- colnames(experiment)
  }
  samples$sample <- colnames(experiment)
  samples
}

# The id, condition and time of each row, and the columns that held the last two.
describe_samples <- function(ids, table, options, arg) {
  check_names(ids, "id", arg)
  columns <- lapply(c(condition = "condition", time = "time"), function(role) {
    if (!is.null(options[[role]]) && options[[role]] != role) {
      required_column(table, options[[role]], arg)
    }
    find_column(table, options[[role]], arg)
  })
  samples <- data.frame(id = ids)
  if (length(columns$condition) > 0) {
    samples$condition <- as_names(column_at(table, columns$condition))
    check_names(samples$condition, "condition", arg)
  }
  samples$time <- sample_times(column_at(table, columns$time), ids, arg)
  list(samples = samples, columns = unlist(columns))
}

sample_times <- function(times, names, arg) {
  if (inherits(times, c("difftime", "Date", "POSIXct"))) {
    times <- as.double(times)
  }
  times <- number_column(times, "time", names, arg)
  if (!all(is.finite(times))) {
    abort_input("{.arg {arg}} has no time for {some(unique(names[!is.finite(times)]))}.")
  }
  # Times that were computed in different ways must not differ by rounding.
  if (!is.null(times)) signif(times, 14)
}

traits_of_named_samples <- function(table, samples, known, options) {
  names <- as_names(required_column(samples, "sample", "samples"))
  check_unique(names, "sample", "samples")
  # Without genotypes to match, each sample may stand for itself.
  ids <- if (length(known) == 0 && options$id == "id") {
    optional_column(samples, "id", "samples") %||% names
  }
  ids <- as_names(ids %||% required_column(samples, options$id, "samples"))
  described <- describe_samples(ids, samples, options, "samples")$samples
  table <- samples_in_rows(split_row_names(table, c("sample", options$id), "traits"), names)
  check_unique(table$names, "sample", "traits")
  row <- match_inputs(table$names, names, "samples", c("traits", "samples"))
  if (anyNA(row)) {
    note("Dropped samples that {.arg samples} lacks: {some(table$names[is.na(row)])}.")
  }
  if (!all(seq_along(names) %in% row)) {
    note("{.arg traits} lacks some of {.arg samples}: {some(names[!seq_along(names) %in% row])}.")
  }
  list(
    samples = described[row[!is.na(row)], , drop = FALSE],
    cells = number_matrix(table$cells, table$names, "traits", which(!is.na(row)))
  )
}

traits_from_curves <- function(table, curves, options) {
  described <- describe_samples(table$names, table$cells, options["condition"], "traits")
  table$cells <- drop_columns(table$cells, described$columns)
  known <- as_names(colnames(table$cells))
  check_unique(known, "column", "traits")
  columns <- as_names(required_column(curves, "column", "curves"))
  check_unique(columns, "column", "curves")
  columns <- match(resolve_names(columns, known, "column", "curves"), known)
  trait <- as_names(required_column(curves, "trait", "curves"))
  check_names(trait, "trait", "curves")
  time <- sample_times(required_column(curves, "time", "curves"), known[columns], "curves")
  check_unique(paste(trait, "at", time), "point", "curves")

  values <- number_matrix(table$cells, table$names, "traits")
  times <- sort(unique(time))
  traits <- unique(trait[order(columns)])
  cells <- matrix(NA_real_, nrow(values), length(times) * length(traits))
  cells[, match(time, times) + length(times) * (match(trait, traits) - 1)] <- values[, columns]
  list(
    samples = data.frame(
      described$samples, time = rep(times, each = nrow(values)), row.names = NULL
    ),
    cells = matrix(cells, ncol = length(traits), dimnames = list(NULL, traits)),
    clinical = if (length(columns) < ncol(values)) values[, -columns, drop = FALSE]
  )
}

sample_names <- function(samples) {
  do.call(paste, c(lapply(unname(samples), as_names), sep = ":"))
}

# The study's `samples` and `traits`, for the given individuals in their order.
arrange_samples <- function(table, ids, replicates) {
  if (length(colnames(table$cells)) == 0) {
    abort_input("{.arg traits} has no named columns of traits.")
  }
  check_unique(as_names(colnames(table$cells)), "trait name", "traits")
  samples <- table$samples
  keys <- c(list(match(samples$id, ids)), unname(samples[-1]))
  rows <- do.call(order, c(keys, na.last = NA, method = "radix"))
  names <- sample_names(samples)
  values <- number_matrix(table$cells, names, "traits", rows)
  samples <- cbind(sample = names, samples)[rows, ]

  repeated <- duplicated(samples$sample)
  if (any(repeated) && replicates == "error") {
    abort_input(
      "{.arg traits} has more than one row for {some(unique(samples$sample[repeated]))}.",
      i = "If a column tells them apart, name it in {.arg time} or {.arg condition}.",
      i = "If they are replicates, set {.code replicates = \"mean\"}."
    )
  }
  if (any(repeated)) {
    note("Averaged {nrow(samples)} replicates into {sum(!repeated)} samples.")
    values <- group_means(values, samples$sample)
    samples <- samples[!repeated, ]
  }
  rownames(samples) <- NULL
  list(samples = samples, traits = values)
}

# The mean of the observed values in each group of rows, in order of first appearance.
group_means <- function(values, groups) {
  sums <- rowsum(values, groups, reorder = FALSE, na.rm = TRUE)
  if (!anyNA(values)) {
    return(sums / tabulate(match(groups, unique(groups))))
  }
  counts <- rowsum(1L - is.na(values), groups, reorder = FALSE)
  replace(sums / counts, counts == 0, NA)
}
