# Reads a delimited file into a data frame. The first column and those called `keys` stay text.
read_table <- function(path, arg, keys) {
  if (!utils::file_test("-f", path)) {
    abort_input("Cannot find the {.arg {arg}} file {.file {path}}.")
  }
  file <- path
  if (grepl("[.](gz|bz2|xz)$", path, ignore.case = TRUE)) {
    file <- tempfile()
    on.exit(unlink(file))
    decompress(path, file)
  }
  tryCatch(read_plain_table(file, path, keys), qtlmech_error = function(error) {
    # fread() takes a line of spaces, or of too few separators, for a short row.
    lines <- readLines(file, warn = FALSE)
    tidied <- tempfile()
    on.exit(unlink(tidied))
    writeLines(sub("^[[:space:],;]+$", "", lines, useBytes = TRUE), tidied, useBytes = TRUE)
    read_plain_table(tidied, path, keys)
  })
}

read_plain_table <- function(file, path, keys) {
  layout <- table_layout(file, path, keys)
  text_columns <- union(1, which(tolower(layout$names) %in% keys))
  table <- read_rows(file, path, layout, colClasses = list(character = text_columns))
  if (!starts_at_header(table, layout)) {
    abort_unreadable(file, path, layout, "Its rows do not fit its header.")
  }
  if (anyNA(table[text_columns], recursive = TRUE)) {
    table <- restore_ids_called_na(table, file, path, layout, keys)
  }
  names(table) <- layout$names
  check_encoding(c(layout$names, unlist(table[text_columns], use.names = FALSE)), path)
  table
}

starts_at_header <- function(table, layout) {
  names <- layout$names
  if (!is.null(layout$first_row_name)) {
    return(ncol(table) == length(names) && table[1, 1] %in% c(layout$first_row_name, NA))
  }
  checked <- setdiff(which(nzchar(names)), 1)
  unquoted <- function(text) gsub("\"", "", text, fixed = TRUE, useBytes = TRUE)
  ncol(table) == length(names) && all(unquoted(names(table)[checked]) == unquoted(names[checked]) |
                                        names[checked] == "NA")
}

decompress <- function(path, file) {
  input <- gzfile(path, "rb")
  output <- file(file, "wb")
  on.exit(lapply(list(input, output), close))
  damaged <- function(condition) {
    abort_input("Cannot decompress {.file {path}}.", x = "{conditionMessage(condition)}")
  }
  repeat {
    bytes <- tryCatch(readBin(input, "raw", 2^20), warning = damaged, error = damaged)
    if (length(bytes) == 0) break
    writeBin(bytes, output)
  }
}

check_encoding <- function(text, path) {
  if (!all(validUTF8(text))) {
    abort_input("{.file {path}} is not text in the UTF-8 encoding.", i = "Save it as CSV (UTF-8).")
  }
}

# fread() warns when it leaves rows out, and here that is an error.
read_rows <- function(file, path, layout, missing = c("NA", ""), ...) {
  full_header <- is.null(layout$first_row_name)
  problem <- NULL
  record <- function(condition) {
    problem <<- conditionMessage(condition)
    # Leaving fread() at a warning would spoil its next call.
    tryInvokeRestart("muffleWarning")
  }
  table <- tryCatch(withCallingHandlers(warning = record, data.table::fread(
    file = file, sep = layout$separator, dec = layout$decimal, skip = layout$header - full_header,
    header = full_header, na.strings = missing, blank.lines.skip = TRUE, integer64 = "double",
    encoding = "UTF-8", data.table = FALSE, showProgress = FALSE, nThread = count_threads(), ...
  )), error = record)
  if (!is.null(problem)) {
    abort_unreadable(file, path, layout, problem)
  }
  table
}

abort_unreadable <- function(file, path, layout, problem) {
  fields <- utils::count.fields(file, layout$separator, "\"", blank.lines.skip = FALSE,
                                comment.char = "")
  line <- which(seq_along(fields) > layout$header & !fields %in% c(0, length(layout$names)))[1]
  if (is.na(line)) {
    abort_input("Cannot read {.file {path}}.", x = "{strtrim(problem, 300)}")
  }
  abort_input(
    "Line {line} of {.file {path}} has {fields[line]} fields, not {length(layout$names)}.",
    i = "Complete or remove that line."
  )
}

# "NA" is a missing number, but a possible id.
restore_ids_called_na <- function(table, file, path, layout, keys) {
  ids <- union(1, which(tolower(layout$names) %in% keys[names(keys) == "id"]))
  ids <- setdiff(ids, which(tolower(layout$names) %in% keys[names(keys) != "id"]))
  if (length(ids) > 0) {
    text <- read_rows(file, path, layout, NULL, select = ids, colClasses = "character")
    table[ids] <- lapply(text, function(column) replace(column, column == "", NA))
  }
  table
}

# The separator, decimal mark and header, from the first lines. Left to itself, fread() takes a
# title that is padded with separators for the header, and silently skips to below a short row.
table_layout <- function(file, path, keys) {
  lines <- sub("^\ufeff", "", readLines(file, n = 12, warn = FALSE, encoding = "UTF-8"),
               useBytes = TRUE)
  check_encoding(lines, path)
  Encoding(lines) <- "UTF-8"
  filled <- which(grepl("[^[:space:],;\"]", lines, perl = TRUE))
  if (length(filled) < 2) {
    abort_input("{.file {path}} has no table: it needs a header and at least one row.")
  }
  separator <- find_separator(lines[filled])
  cells <- function(line) {
    scan(text = line, what = "", sep = trimws(separator, whitespace = " "), quote = "\"",
         strip.white = TRUE, na.strings = character(), quiet = TRUE, encoding = "UTF-8")
  }
  width <- attr(separator, "width")
  for (header in filled) {
    names <- suppressWarnings(cells(lines[header]))
    if (is_header(names, width, keys)) break
  }
  # write.table() leaves the row names out of the header.
  row_names <- length(names) == width - 1
  list(
    separator = c(separator), decimal = find_decimal(lines[-seq_len(header)], separator, path),
    header = header, names = c(if (row_names) "", names),
    first_row_name = if (row_names) cells(lines[filled[filled > header][1]])[1]
  )
}

is_header <- function(cells, width, keys) {
  named <- sum(nzchar(cells))
  if (any(tolower(cells) %in% keys)) {
    return(named >= min(width - 1, 2))
  }
  # In a narrow table, a title can have as many words as a header that omits its row names.
  if (width <= 3) {
    length(cells) == width && (named == width || cells[1] == "")
  } else {
    named > width / 2
  }
}

# The one that splits most lines into the same number of fields.
find_separator <- function(lines) {
  separators <- c("\t", ";", ",", "|", " ")
  unquoted <- gsub("\"[^\"]*\"", "", lines, perl = TRUE, useBytes = TRUE)
  counts <- vapply(unquoted, function(line) {
    tabulate(as.integer(charToRaw(line)), 127)[utf8ToInt(paste(separators, collapse = ""))]
  }, integer(length(separators)), USE.NAMES = FALSE)
  usual <- apply(counts, 1, function(count) which.max(tabulate(count)))
  agreeing <- rowSums(counts == usual)
  # Spaces separate only where nothing else does.
  agreeing[5] <- min(agreeing[5], 1.5)
  if (all(agreeing < 1.5)) {
    return(structure(",", width = max(counts[3, ]) + 1))
  }
  best <- which.max(agreeing)
  spaced <- lengths(strsplit(trimws(lines[length(lines)]), if (best == 5) " +" else "$"))
  structure(separators[best], width = if (best == 5) spaced else usual[best] + 1)
}

find_decimal <- function(rows, separator, path) {
  if (separator == "," || !any(grepl("[0-9],[0-9]", rows, perl = TRUE))) {
    return(".")
  }
  unlike_thousands <- "(?<![0-9,])0,[0-9]|[0-9]{4},[0-9]|[0-9],([0-9]{1,2}|[0-9]{4,})(?![0-9])"
  if (separator != ";" && !any(grepl(unlike_thousands, rows, perl = TRUE))) {
    abort_input(
      "The commas in the numbers of {.file {path}} could mark decimals or thousands.",
      i = "Save it with decimal points and no thousands separator."
    )
  }
  ","
}
