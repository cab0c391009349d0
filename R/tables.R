# Turning what users pass as a table into names and numbers.

missing_tokens <- c("", "NA", "N/A", "NAN", "#N/A", "NULL", "-", ".", "?")

# A data frame without empty rows or columns, or a matrix as it is.
as_table <- function(x, arg) {
  if (inherits(x, "Matrix")) {
    x <- as.matrix(x)
  }
  if (is.data.frame(x)) {
    x <- drop_empty_cells(as.data.frame(x))
  } else if (!is.matrix(x)) {
    abort_input(
      "{.arg {arg}} must be a data frame or a matrix, not {.cls {class(x)}}.",
      i = if (is.character(x)) "Read a file first; {.fn read_study} reads those of a study."
    )
  }
  if (any(dim(x) == 0)) {
    abort_input("{.arg {arg}} is empty.")
  }
  x
}

as_frame <- function(x, arg) {
  as.data.frame(as_table(x, arg), optional = TRUE)
}

drop_empty_cells <- function(table) {
  is_blank <- function(column) if (is.character(column)) column %in% c(NA, "") else is.na(column)
  empty <- if (has_row_names(table)) integer() else seq_len(nrow(table))
  for (column in table) {
    if (length(empty) == 0) break
    empty <- empty[is_blank(column[empty])]
  }
  if (length(empty) > 0 && ncol(table) > 0) {
    names <- names(table)
    table <- list2DF(stats::setNames(lapply(table, `[`, -empty), names))
  }
  unnamed <- Filter(function(at) all(is_blank(table[[at]])), which(names(table) == ""))
  drop_columns(table, unnamed)
}

# Unlike `[`, keeps repeated names as they are, so that they can be reported.
drop_columns <- function(table, columns) {
  if (length(columns) == 0) {
    return(table)
  }
  if (is.matrix(table)) {
    return(table[, -columns, drop = FALSE])
  }
  structure(unclass(table)[-columns], row.names = .row_names_info(table, 0), class = "data.frame")
}

has_row_names <- function(table) {
  if (is.matrix(table)) !is.null(rownames(table)) else is.character(.row_names_info(table, 0))
}

# The position of the first of `candidates` that the table has, in any letter case; or none.
find_column <- function(table, candidates, arg) {
  names <- tolower(colnames(table))
  for (candidate in candidates) {
    found <- which(colnames(table) == candidate)
    if (length(found) == 0) {
      found <- which(names == tolower(candidate))
    }
    if (length(found) > 1) {
      abort_input("{.arg {arg}} has more than one column called {some(candidate)}.")
    }
    if (length(found) == 1) {
      return(found)
    }
  }
  integer()
}

column_at <- function(table, position) {
  if (length(position) == 0) {
    return(NULL)
  }
  if (is.matrix(table)) unname(table[, position]) else table[[position]]
}

optional_column <- function(table, candidates, arg) {
  column_at(table, find_column(table, candidates, arg))
}

required_column <- function(table, candidates, arg) {
  optional_column(table, candidates, arg) %||% abort_input(
    "{.arg {arg}} has no column {some(candidates[1])}.",
    i = "Its columns are {some(colnames(table))}."
  )
}

# Splits a table into the names of its rows and the rest. The names are the column called `key`,
# or else the row names, or else a first column of text.
split_row_names <- function(table, key, arg) {
  table <- without_row_numbers(table, key, arg)
  position <- find_column(table, key, arg)
  if (length(position) == 0 && !has_row_names(table) && !is.numeric(column_at(table, 1))) {
    position <- 1
  }
  if (length(position) > 0) {
    return(
      list(names = as_names(column_at(table, position)), cells = drop_columns(table, position))
    )
  }
  if (!has_row_names(table) && !has_numbers_as_names(table)) {
    abort_input(
      "{.arg {arg}} has no column {some(key[1])} and no row names.",
      i = "Rows are matched by name, never by order.",
      i = if (!is.null(colnames(table))) "Its columns are {some(colnames(table))}."
    )
  }
  list(names = as_names(rownames(table)), cells = table)
}

# Numeric row names may be ids, or be left over from subsetting a table that has ids of its own.
has_numbers_as_names <- function(table) {
  is.data.frame(table) && .row_names_info(table) > 0 && !could_be_ids(table[[1]])
}

could_be_ids <- function(column) {
  length(unique(column)) > 5 && !anyNA(column) && (!is.numeric(column) || all(column %% 1 == 0))
}

# write.csv() adds a first column of row numbers, which read.csv() calls X.
without_row_numbers <- function(table, key, arg) {
  unnamed <- is.data.frame(table) && ncol(table) > 1 && names(table)[1] %in% c("", "X", "V1")
  numbered <- unnamed && all(grepl("^[0-9]+$", table[[1]]), !duplicated(table[[1]]))
  if (numbered && any(find_column(table, key, arg) > 1, could_be_ids(table[[2]]))) {
    return(drop_columns(table, 1))
  }
  table
}

# Turns the table round if its columns, not its rows, have the names of the samples.
samples_in_rows <- function(table, known, arg = "traits") {
  columns <- as_names(colnames(table$cells))
  if (length(known) == 0 || mean(table$names %in% known) > 0.5 ||
        count_known(columns, known) <= count_known(table$names, known)) {
    return(table)
  }
  list(names = columns, cells = t(number_matrix(table$cells, table$names, arg)))
}

count_known <- function(names, known) {
  sum(!is.na(match_names(unique(as_names(names)), known)))
}

# `describe(at)` says where the element at a position comes from.
as_numbers <- function(x, describe) {
  if (is.numeric(x) || is.logical(x)) {
    return(as.double(x))
  }
  text <- trimws(as.character(x))
  numbers <- suppressWarnings(as.double(text))
  bad <- which(is.na(numbers) & !is.na(text) & !toupper(text) %in% missing_tokens)
  if (length(bad) > 0) {
    abort_input(
      "{describe(bad[1])} is {some(text[bad[1]])}, which is not a number.",
      i = "Correct it, or remove its column. Write a missing value as {.code NA}."
    )
  }
  numbers
}

number_column <- function(values, name, row_names, arg) {
  if (!is.null(values)) {
    as_numbers(values, function(at) sprintf("In `%s`, %s of %s", arg, name, some(row_names[at])))
  }
}

# Some rows of a table as a matrix of finite or missing numbers.
number_matrix <- function(cells, row_names, arg, rows = seq_along(row_names)) {
  names <- as_names(colnames(cells))
  describe <- function(row, column) {
    sprintf("In `%s`, %s of %s", arg, some(names[column]), some(row_names[row]))
  }
  if (is.matrix(cells)) {
    if (!is.double(cells)) {
      locate <- function(at) do.call(describe, as.list(arrayInd(at, dim(cells))))
      cells <- array(as_numbers(cells, locate), dim(cells))
    }
    values <- cells[rows, , drop = FALSE]
  } else {
    columns <- unclass(cells)
    for (column in which(!vapply(columns, is.numeric, NA))) {
      columns[[column]] <- as_numbers(columns[[column]], function(row) describe(row, column))
    }
    if (any(lengths(columns) != nrow(cells))) {
      abort_input("{.arg {arg}} has a matrix as a column.", i = "Give each its own column.")
    }
    values <- vapply(columns, `[`, numeric(length(rows)), rows, USE.NAMES = FALSE)
    dim(values) <- c(length(rows), length(columns))
  }
  if (!is.finite(sum(values, na.rm = TRUE)) && any(is.infinite(values))) {
    at <- which(is.infinite(values), arr.ind = TRUE)[1, ]
    abort_infinite(describe(rows[at[1]], at[2]))
  }
  dimnames(values) <- list(row_names[rows], names)
  values
}

abort_infinite <- function(place) {
  abort_input(
    "{place} is infinite.",
    i = "If it is the logarithm of 0, add a small count first, or set it to {.code NA}."
  )
}

# split_row_names() for a table with one row per individual.
individual_table <- function(x, id, arg, known) {
  table <- samples_in_rows(split_row_names(as_table(x, arg), id, arg), known, arg)
  check_unique(table$names, "id", arg)
  if (length(colnames(table$cells)) == 0) {
    abort_input("{.arg {arg}} has no named columns beside its ids.")
  }
  check_unique(as_names(colnames(table$cells)), "column name", arg)
  table
}

individual_matrix <- function(x, id, arg, known) {
  table <- individual_table(x, id, arg, known)
  number_matrix(table$cells, table$names, arg)
}

# Like table[rows, ], without the cost of row names.
keep_rows <- function(table, rows) {
  list2DF(lapply(table, `[`, rows))
}
