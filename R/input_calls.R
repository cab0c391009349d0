# Genotypes from a table of calls or dosages.

two_class_types <- c("dh", "bc", "haploid", "riself", "risib")

# First homozygote, heterozygote, second homozygote; then R/qtl's "not BB" and "not AA".
three_class_codes <- list(
  c("0" = 1, "1" = 2, "2" = 3),
  c("1" = 1, "2" = 2, "3" = 3),
  c(A = 1, H = 2, B = 3, D = 4, C = 5),
  c(AA = 1, AB = 2, BA = 2, BB = 3)
)

dosage_scales <- list(c(0, 1), c(1, 2), c(0, 2), c(-1, 1), c(1, 3))

genotypes_from_table <- function(genotypes, markers, covariates, options) {
  map <- as_marker_map(markers, options$unit)
  cells <- genotype_cells(as_table(genotypes, "genotypes"), map$marker, options$id)
  row <- match_inputs(colnames(cells), map$marker, "markers", c("genotypes", "markers"))
  note_lone_markers(colnames(cells)[is.na(row)], map$marker[!seq_len(nrow(map)) %in% row])
  cells <- cells[, order(row, na.last = NA), drop = FALSE]
  markers <- map[sort(row), , drop = FALSE]
  colnames(cells) <- markers$marker
  markers$is_x <- markers$chr %in% named_x_chromosomes(options$x_chr, markers)

  coded <- if (any(markers$is_x) && all(options$cross_type %in% c("bc", "f2"))) {
    code_with_x(cells, markers$is_x, table_sexes(covariates, rownames(cells), options$id), options)
  } else {
    code_genotypes(cells, options$codes, options$cross_type)
  }
  if (is.null(coded$dosages) && is.null(options$cross_type)) {
    note("Took the calls {some(coded$labels)} for the classes of a {some(coded$type)} cross.")
    warn_if_unlike_f2(coded)
  }
  pedigree <- coded[intersect(c("type", "labels", "sex", "pgm"), names(coded))]
  genotypes_from_calls(
    coded$calls, markers, attr(map, "unit"), pedigree, options$step, coded$dosages
  )
}

warn_if_unlike_f2 <- function(coded) {
  counts <- tabulate(coded$calls, 3)
  if (coded$type == "f2" && sum(counts) > 1000 && min(counts) < 0.08 * sum(counts)) {
    warn_input(
      "The call {some(coded$labels[which.min(counts)])} is too rare for an F2.",
      i = "If it stands for a missing value, give it {.code NA} in {.arg codes}.",
      i = "If not, confirm with {.code cross_type = \"f2\"}."
    )
  }
}

named_x_chromosomes <- function(x_chr, markers) {
  if (!is.null(x_chr)) {
    resolve_names(x_chr, unique(markers$chr), "chromosome", "x_chr", chromosome_key)
  }
}

note_lone_markers <- function(unmapped, untyped) {
  if (length(unmapped) > 0) {
    note("Dropped {length(unmapped)} marker{?s} missing from the map: {some(unmapped)}.")
  }
  if (length(untyped) > 0) {
    note("Dropped {length(untyped)} marker{?s} without genotypes: {some(untyped)}.")
  }
}

# A matrix of numbers or text, with individuals in rows.
genotype_cells <- function(table, marker_names, id) {
  table <- split_row_names(table, id, "genotypes")
  names <- list(table$names, as_names(colnames(table$cells)))
  if (length(names[[2]]) == 0) {
    abort_input("{.arg genotypes} has no named columns.", i = "Name each column for its marker.")
  }
  cells <- table$cells
  if (is.data.frame(cells)) {
    cells <- unlist(as_one_type(unclass(cells)), use.names = FALSE)
  }
  cells <- array(cells, lengths(names), names)
  if (count_known(names[[1]], marker_names) > count_known(names[[2]], marker_names) &&
        mean(names[[2]] %in% marker_names) < 0.5) {
    cells <- t(cells)
  }
  check_unique(rownames(cells), "id", "genotypes")
  check_unique(colnames(cells), "marker", "genotypes")
  cells
}

as_one_type <- function(columns) {
  text <- !vapply(columns, is.numeric, NA)
  text[text] <- !vapply(columns[text], is.logical, NA)
  if (!any(text)) {
    return(columns)
  }
  # read.csv() makes a column of T and F logical.
  lapply(columns, function(column) {
    if (is.logical(column)) c("F", "T")[column + 1] else as.character(column)
  })
}

# Calls in R/qtl's codes, with the cross type and the classes' labels; and dosages, if given.
code_genotypes <- function(cells, codes, cross_type) {
  found <- unique(as.vector(cells))
  symbols <- genotype_symbols(found, names(codes))
  if (all(is.na(symbols))) {
    abort_input("{.arg genotypes} has only missing values.")
  }
  numbers <- suppressWarnings(as.numeric(symbols))
  if (is.null(codes) && identical(is.na(numbers), is.na(symbols)) &&
        any(numbers != round(numbers), na.rm = TRUE)) {
    dosages <- if (is.double(cells)) cells else array(numbers[match(cells, found)], dim(cells))
    return(code_dosages(array(dosages, dim(cells), dimnames(cells)), cross_type))
  }
  index <- match(cells, found)
  present <- unique(symbols[!is.na(symbols)])
  classes <- if (is.null(codes)) {
    usual_classes(present, cross_type)
  } else {
    given_classes(present, codes)
  }
  if (is.null(classes) || !all(present %in% names(classes))) {
    abort_unknown_codes(symbols[index], classes)
  }
  calls <- array(as.integer(classes[symbols])[index], dim(cells), dimnames(cells))
  count <- min(max(classes, 2, na.rm = TRUE), 3)
  labels <- (attr(classes, "labels") %||% names(classes))[match(seq_len(count), classes)]
  list(calls = calls, type = table_cross_type(cross_type, count), labels = labels)
}

# The symbol that each distinct cell stands for, or NA.
genotype_symbols <- function(found, declared) {
  if (is.numeric(found)) {
    return(if (length(found) > 100) found else as_names(found))
  }
  symbols <- as_names(found)
  missing <- is.na(symbols) | toupper(symbols) %in% setdiff(missing_tokens, toupper(declared))
  # "-" is an allele only as the partner of "+".
  missing[symbols %in% "-" & "+" %in% symbols] <- FALSE
  symbols[missing] <- NA
  distinct <- unique(symbols[!missing])
  if (!is.null(declared)) {
    respelt <- declared[match(toupper(symbols), only_unique(toupper(declared)), incomparables = NA)]
    return(ifelse(is.na(respelt), symbols, respelt))
  }
  # Letter case is ignored unless it is all that tells the classes apart.
  if (length(distinct) > 2 && length(unique(toupper(distinct))) > 1) toupper(symbols) else symbols
}

usual_classes <- function(present, cross_type) {
  if (length(present) <= 2 && !identical(cross_type, "f2")) {
    numbers <- suppressWarnings(as.numeric(present))
    rank <- if (anyNA(numbers)) toupper(present) %in% c("H", "AB", "BA") else numbers
    sorted <- present[order(rank, present, method = "radix")]
    return(stats::setNames(1:2, c(sorted, "other")[1:2]))
  }
  Find(function(classes) all(present %in% names(classes)), three_class_codes)
}

given_classes <- function(present, codes) {
  classes <- stats::setNames(match(codes, sort(unique(codes))), names(codes))
  # The table may hold the numbers, for which the names are then labels.
  numbers <- ifelse(is.na(codes), names(codes), as_names(codes))
  if (!any(present %in% names(codes)[!is.na(codes)]) && all(present %in% numbers)) {
    classes <- structure(classes, names = numbers, labels = names(codes))
  }
  classes
}

check_codes <- function(codes) {
  usable <- is.numeric(codes) && rlang::is_dictionaryish(codes) && nlevels(factor(codes)) %in% 2:3
  if (!usable && !is.null(codes)) {
    abort_input(
      "{.arg codes} must give each symbol one of two or three numbers.",
      i = "For example, {.code c(BY = 0, RM = 1)} or {.code c(A = 0, H = 1, B = 2, U = NA)}."
    )
  }
}

with_counts <- function(symbols) {
  counts <- utils::head(sort(table(symbols), decreasing = TRUE), 12)
  paste0(encodeString(names(counts), quote = '"'), " (", counts, ")", collapse = ", ")
}

abort_unknown_codes <- function(symbols, classes) {
  abort_input(
    if (is.null(classes)) {
      "The genotype codes are ambiguous."
    } else {
      "{.arg codes} lacks {some(setdiff(symbols, c(names(classes), NA)))}."
    },
    "*" = "{.arg genotypes} has, with their counts: {with_counts(symbols)}.",
    i = "Give each a number, or {.code NA}, as in {.code codes = c(A = 0, H = 1, B = 2, U = NA)}."
  )
}

table_cross_type <- function(cross_type, classes) {
  fitting <- if (classes == 3) "f2" else two_class_types
  if (!is.null(cross_type) && !cross_type %in% fitting) {
    abort_input(
      "{.arg genotypes} has {classes} classes, which does not fit a {some(cross_type)} cross.",
      i = "Set {.arg cross_type} to {some(fitting)}, or recode with {.arg codes}.",
      i = "For other designs, pass an R/qtl cross or qtl2 probabilities."
    )
  }
  cross_type %||% fitting[1]
}

# Dosages keep their values. Their nearest calls serve to fill gaps and to export a cross.
code_dosages <- function(dosages, cross_type) {
  limits <- range(dosages, na.rm = TRUE)
  # Imputation can overshoot a little.
  scale <- Find(function(ends) all(abs(limits - mean(ends)) <= diff(ends) / 2 + 0.1), dosage_scales)
  if (is.null(scale)) {
    abort_input(
      "Dosages must lie from 0 to 1 or from 0 to 2; these run from {limits[1]} to {limits[2]}."
    )
  }
  note("Took the genotypes for dosages from {scale[1]} to {scale[2]}.")
  type <- cross_type %||% c("dh", "f2")[diff(scale)]
  classes <- if (type == "f2") 3 else 2
  dosages <- (dosages - scale[1]) / diff(scale)
  calls <- array(as.integer(round(dosages * (classes - 1))) + 1L, dim(dosages), dimnames(dosages))
  list(calls = calls, type = table_cross_type(type, classes), dosages = dosages)
}
