# Matching of ids, markers, genes and chromosomes by name.

as_names <- function(x) {
  # as.character(100000) is "1e+05".
  names <- if (is.double(x) && !is.object(x)) sprintf("%.15g", x) else as.character(x)
  names[is.na(x)] <- NA
  if (!all(validEnc(names))) {
    abort_input(
      "The name {some(names[!validEnc(names)])} is not valid text.",
      i = "Read its file with the right {.arg fileEncoding}."
    )
  }
  trimws(names)
}

check_names <- function(names, what, arg) {
  blank <- which(is.na(names) | names == "")
  if (length(blank) > 0) {
    abort_input("{.arg {arg}} has no {what} at position {some(blank)}.", i = "Name or remove them.")
  }
}

check_unique <- function(names, what, arg) {
  check_names(names, what, arg)
  if (anyDuplicated(names)) {
    abort_input(
      "{.arg {arg}} repeats the {what} {some(unique(names[duplicated(names)]))}.",
      i = "Keep one of each, or rename them."
    )
  }
}

# What is left of a name after read.csv(), read.cross() or a spreadsheet has changed it.
loose_name <- function(names) {
  tolower(make.names(sub("^0+([0-9]+)$", "\\1", names)))
}

# Like match(), but names left over on both sides are paired if only one pairing is possible.
match_names <- function(x, table, key = loose_name) {
  position <- match(x, table)
  strays <- unique(x[is.na(position) & !is.na(x)])
  free <- setdiff(seq_along(table), position)
  if (length(strays) == 0 || length(free) == 0) {
    return(position)
  }
  paired <- free[match(only_unique(key(strays)), only_unique(key(table[free])), incomparables = NA)]
  position[is.na(position)] <- paired[match(x[is.na(position)], strays)]
  position
}

# Like match_names(), but `x` may spell one name in several ways.
look_up <- function(x, table, key) {
  position <- match(x, table)
  if (anyNA(position)) {
    position[is.na(position)] <- match(key(x[is.na(position)]), only_unique(key(table)))
  }
  position
}

# `x`, with the spelling of `table` where they match.
respelt_as <- function(x, table) {
  position <- match_names(x, table)
  ifelse(is.na(position), x, table[position])
}

only_unique <- function(x) {
  replace(x, x %in% x[duplicated(x)], NA)
}

# match_names() between two inputs, which must be about the same things. Unless they are expected
# to overlap only `in_part`, a quarter of the shorter must match.
match_inputs <- function(x, table, what, args, key = loose_name, in_part = FALSE) {
  position <- if (in_part) look_up(x, table, key) else match_names(x, table, key)
  found <- !is.na(position)
  matched <- length(unique(position[found]))
  if (matched == 0 || matched < min(length(unique(x)), length(table)) / if (in_part) 100 else 4) {
    abort_input(
      "Only {matched} of the {what} in {.arg {args[1]}} match those in {.arg {args[2]}}.",
      "*" = "{.arg {args[1]}} has {some(unique(x[!found]), 8)}.",
      "*" = "{.arg {args[2]}} has {some(table[!seq_along(table) %in% position], 8)}.",
      i = "Use the same names in both."
    )
  }
  respelt <- which(found & x != table[position])
  if (length(respelt) > 0) {
    note(
      "Matched {what} that {.arg {args[1]}} and {.arg {args[2]}} spell differently, such as",
      "{some(x[respelt[1]])} and {some(table[position[respelt[1]]])}."
    )
  }
  position
}

chromosome_key <- function(labels) {
  sub("^0+(.)", "\\1", gsub("^chr(om|omosome)?[ ._-]?|[.]0$", "", tolower(labels)))
}

# 1, 2, ..., 10, X; or I, II, ..., XVI.
sort_chromosomes <- function(labels) {
  key <- chromosome_key(labels)
  roman <- grepl("^[ivx]+$", key)
  number <- suppressWarnings(as.numeric(sub("^[^0-9]*([0-9]+).*", "\\1", key)))
  if (all(is.na(number))) {
    number[roman] <- suppressWarnings(as.integer(utils::as.roman(toupper(key[roman]))))
  }
  labels[order(is.na(number), sub("[0-9].*|^[ivx]+$", "", key), number, key, method = "radix")]
}

# The names that a user asked for, as `known` spells them.
resolve_names <- function(x, known, what, arg, key = loose_name, distinct = TRUE) {
  check_selection(x, arg)
  x <- as_names(x)
  position <- look_up(x, known, key)
  if (anyNA(position)) {
    abort_input(
      "{.arg {arg}} names an unknown {what}: {some(unique(x[is.na(position)]))}.",
      i = if (length(known) > 0) "Known are {some(known)}."
    )
  }
  known[if (distinct) unique(position) else position]
}

check_selection <- function(x, arg) {
  if (!is.atomic(x) || is.logical(x) || length(x) == 0 || anyNA(x)) {
    abort_input("{.arg {arg}} must be one or more names, without {.code NA}.")
  }
}

# As resolve_names(), but a gene's id or symbol also stands for its trait.
resolve_traits <- function(x, known, genes, arg = "traits", distinct = TRUE) {
  check_selection(x, arg)
  x <- as_names(x)
  for (at in which(is.na(match_names(x, known)) | (x %in% genes$symbol & !x %in% known))) {
    named <- which(tolower(genes$gene) == tolower(x[at]))
    if (length(named) == 0) {
      named <- which(tolower(genes$symbol) == tolower(x[at]))
    }
    if (length(named) > 1) {
      abort_shared_symbol(x[at], genes$gene[named], arg)
    }
    if (length(named) == 1 && !is.na(genes$trait[named])) {
      x[at] <- genes$trait[named]
    } else if (length(named) == 1 && is.na(match_names(x[at], known))) {
      abort_input("{.arg {arg}} names the gene {some(x[at])}, which was not measured.")
    }
  }
  resolve_names(x, known, "trait", arg, distinct = distinct)
}

abort_shared_symbol <- function(symbol, genes, arg) {
  abort_input(
    "{some(symbol)} is the symbol of several genes: {some(genes)}.",
    i = "Name one of them in {.arg {arg}}."
  )
}
