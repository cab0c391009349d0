# The X chromosome of a backcross or F2, whose calls depend on sex and cross direction.

# Sex (1 for male) and cross direction, from the columns of those names. R/qtl would guess a
# missing value, and a wrong guess puts a false QTL on the X.
sexes_in <- function(table, ids, arg) {
  codes <- list(
    sex = c("0" = 0, f = 0, female = 0, "1" = 1, m = 1, male = 1),
    pgm = c("0" = 0, "1" = 1)
  )
  Map(function(name, codes) {
    values <- optional_column(table, name, arg) %||% rep(0, length(ids))
    coded <- unname(codes[tolower(as_names(values))])
    if (anyNA(coded)) {
      abort_input(
        "The X chromosome needs {.field {name}}, which is unknown for {some(ids[is.na(coded)])}.",
        i = "In {.arg {arg}}, give it as {some(names(codes), 6)}, or drop those individuals."
      )
    }
    coded
  }, names(codes), codes)
}

table_sexes <- function(covariates, ids, id) {
  table <- if (!is.null(covariates)) individual_table(covariates, id, "covariates", ids)
  if (length(find_column(table$cells, "sex", "covariates")) == 0) {
    abort_input(
      "{.arg x_chr} needs a column {.field sex} in {.arg covariates}.",
      i = "Inbred lines need none, if {.arg cross_type} says that they are."
    )
  }
  row <- match_inputs(ids, table$names, "ids", c("genotypes", "covariates"))
  rows <- table$cells[row, , drop = FALSE]
  # Individuals with a missing covariate will be dropped, so any sex will do for them.
  known <- stats::complete.cases(rows)
  sexes <- sexes_in(rows[known, , drop = FALSE], ids[known], "covariates")
  c(lapply(sexes, replace, x = numeric(length(ids)), list = known), list(known = known))
}

# code_genotypes(), with the X in R/qtl's codes.
code_with_x <- function(cells, on_x, sexes, options) {
  # The males of a backcross can bring a third symbol, so the autosomes decide the design.
  coded <- code_genotypes(cells, options$codes, if (identical(options$cross_type, "f2")) "f2")
  if (!is.null(coded$dosages)) {
    abort_input("{.arg x_chr} needs genotype calls, not dosages.")
  }
  calls <- coded$calls
  calls[!sexes$known, on_x] <- NA
  three_classes <- any(calls[sexes$sex == 0 | !on_x[col(calls)]] == 3, na.rm = TRUE)
  coded$type <- options$cross_type %||% if (three_classes) "f2" else "bc"
  if (coded$type == "f2") {
    calls[, on_x] <- f2_x_calls(calls[, on_x, drop = FALSE], sexes)
  } else {
    table_cross_type("bc", 2 + three_classes)
    calls[] <- pmin(calls, 2L)
    coded$labels <- coded$labels[1:2]
  }
  c(replace(coded, "calls", list(calls)), sexes)
}

# R/qtl codes the X as 1 and 2, whose meaning depends on sex and cross direction.
f2_x_calls <- function(calls, pedigree) {
  male <- pedigree$sex == 1
  calls[calls > 3] <- NA
  reverse <- !male & pedigree$pgm == 1
  # A male with the second allele is written as a homozygote, or with one copy.
  impossible <- calls == ifelse(male, if (any(calls[male, ] == 3, na.rm = TRUE)) 2 else 0,
                                ifelse(reverse, 1, 3))
  wrong <- rownames(calls)[which(rowMeans(impossible, na.rm = TRUE) > 0.2)]
  if (length(wrong) > 0) {
    abort_input(
      "The X genotypes of {some(wrong)} do not fit their sex and cross direction.",
      i = "Check the columns {.field sex} and {.field pgm} (0 or 1) of {.arg covariates}."
    )
  }
  if (any(impossible, na.rm = TRUE)) {
    note("Took {sum(impossible, na.rm = TRUE)} impossible X call{?s} as missing.")
  }
  calls[which(impossible)] <- NA
  calls[which(calls == 3)] <- ifelse(male, 2L, 1L)[row(calls)[which(calls == 3)]]
  calls
}
