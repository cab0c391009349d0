# A data frame of numbers and factors, with the ids as row names.
as_covariate_table <- function(covariates, id, known) {
  table <- individual_table(covariates, id, "covariates", known)
  columns <- lapply(as.data.frame(table$cells, optional = TRUE), as_covariate)
  for (name in names(columns)) {
    check_covariate(columns[[name]], name, table$names)
  }
  structure(columns, row.names = table$names, class = "data.frame")
}

as_covariate <- function(column) {
  if (is.numeric(column)) {
    return(as.double(column))
  }
  text <- as_names(column)
  text[toupper(text) %in% setdiff(missing_tokens, if ("+" %in% text) "-")] <- NA
  numbers <- suppressWarnings(as.double(text))
  if (!is.factor(column) && identical(is.na(numbers), is.na(text))) {
    return(numbers)
  }
  factor(text, sort(unique(text), method = "radix"))
}

check_covariate <- function(values, name, ids) {
  if (length(values) != length(ids) || any(is.infinite(values))) {
    abort_input("The covariate {some(name)} must have one finite value per individual.")
  }
  # One mistyped number would otherwise make a factor that absorbs nearly all variation.
  if (nlevels(values) > max(2, sum(!is.na(values)) / 2)) {
    text <- levels(values)[is.na(suppressWarnings(as.double(levels(values))))]
    abort_input(
      "The covariate {some(name)} has {nlevels(values)} levels for {length(values)} individuals.",
      i = if (length(text) > 0) "If it is a number, correct {some(text)}. Otherwise leave it out."
    )
  }
}

# Centred columns for each covariate, with the covariate of each in the attribute `source`.
covariate_columns <- function(covariates, individuals) {
  columns <- lapply(covariates, function(values) {
    if (!is.numeric(values)) {
      values <- outer(values, sort(unique(values))[-1], "==")
    }
    scale(values, scale = FALSE) * !all(values == values[1])
  })
  design <- matrix(as.double(unlist(columns)), individuals)
  structure(design, source = rep(seq_along(columns), vapply(columns, ncol, 0L)))
}

# An orthonormal basis of the covariates, starting with the positive constant.
covariate_basis <- function(covariates, individuals) {
  decomposition <- qr(cbind(1, covariate_columns(covariates, individuals)))
  basis <- qr.Q(decomposition)[, seq_len(decomposition$rank), drop = FALSE]
  basis[, 1] <- 1 / sqrt(individuals)
  basis
}

drop_redundant_covariates <- function(covariates) {
  columns <- covariate_columns(covariates, nrow(covariates))
  decomposition <- qr(cbind(1, columns))
  source <- attr(columns, "source")
  kept <- source[decomposition$pivot[seq_len(decomposition$rank)] - 1]
  redundant <- !seq_along(covariates) %in% kept
  if (any(redundant)) {
    note("Dropped constant or collinear covariates: {some(names(covariates)[redundant], 20)}.")
  }
  partly <- !redundant & tabulate(kept, ncol(covariates)) < tabulate(source, ncol(covariates))
  if (any(partly)) {
    note("Dropped the collinear levels of covariates: {some(names(covariates)[partly], 20)}.")
  }
  if (!all(redundant)) covariates[!redundant]
}

# Allele probabilities do not show who is male, but a covariate may.
permutation_strata <- function(region, is_x, data) {
  strata <- region$strata[data$individuals]
  sex <- which(tolower(names(data$covariates)) == "sex")
  if (is_x && all(strata == "all") && length(sex) > 0) {
    as_names(data$covariates[[sex[1]]])
  } else {
    strata
  }
}

# The basis of a region's null model: on the X, it includes sex and cross direction.
null_covariates <- function(region, is_x, data) {
  strata <- permutation_strata(region, is_x, data)
  covariate_basis(c(data$covariates, list(strata)), length(strata))
}
