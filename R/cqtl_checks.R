# Traits and genes that a clinical QTL model cannot use.

choose_clinical <- function(study, clinical) {
  if (is.null(clinical) && is.null(study$clinical)) {
    abort_input(
      "The study has no clinical traits.",
      i = "Give them to {.code make_study(clinical = )}, or name some traits in {.arg clinical}."
    )
  }
  clinical <- resolve_traits(
    clinical %||% colnames(study$clinical), trait_names(study), study$genes, "clinical"
  )
  check_size(length(clinical), "clinical", "The clinical traits", "Name fewer in {.arg clinical}.")
  clinical
}

# Differences in the last digits do not count.
is_constant <- function(values) {
  centre <- colMeans(values, na.rm = TRUE)
  spread <- colMeans(abs(centred(values)), na.rm = TRUE)
  is.na(spread) | spread <= 1e-13 * abs(centre)
}

check_measured <- function(expression) {
  empty <- colnames(expression)[colSums(!is.na(expression)) == 0]
  if (length(empty) > 0) {
    abort_input(
      "The gene {some(empty)} has no observed value in the individuals that have a clinical trait.",
      i = "Leave it out of {.arg pairs}, or of the study with {.fn subset}."
    )
  }
}

check_expression <- function(expression) {
  check_measured(expression)
  constant <- colnames(expression)[is_constant(expression)]
  if (length(constant) > 0) {
    abort_input(
      "The gene {some(constant)} is constant in the individuals that have a clinical trait.",
      i = "Leave it out of {.arg pairs}, or of the study with {.fn subset}."
    )
  }
}

check_clinical_values <- function(traits) {
  advice <- "Name the other traits in {.arg clinical}."
  rare <- colnames(traits)[colSums(!is.na(traits)) < 3]
  if (length(rare) > 0) {
    abort_input("The trait {some(rare)} has fewer than 3 observed values.", i = advice)
  }
  constant <- colnames(traits)[is_constant(traits)]
  if (length(constant) > 0) {
    abort_input("The trait {some(constant)} is constant.", i = advice)
  }
}

check_not_collinear <- function(traits, basis) {
  traits <- scale(traits)
  found <- list()
  for (trait in rev(colnames(traits))) {
    usable <- setdiff(colnames(traits), vapply(found, `[`, "", 1))
    weights <- if (trait %in% usable) linear_relation(traits[, usable, drop = FALSE], trait, basis)
    if (!is.null(weights)) {
      # A sum varies more than its parts, and so has the largest weight.
      found <- c(found, list(names(sort(-abs(weights[abs(weights) > 0.01 * max(abs(weights))])))))
    }
  }
  if (length(found) > 0) {
    abort_input(
      "Some traits are collinear: {paste(vapply(found, describe_relation, ''), collapse = '; ')}.",
      i = "Leave {some(vapply(found, `[`, '', 1), Inf)} out of {.arg clinical}."
    )
  }
}

describe_relation <- function(traits) {
  parts <- if (length(traits) > 1) some(traits[-1]) else "the covariates"
  paste(some(traits[1]), "follows from", parts)
}

# The weights with which `trait` and the others add up to the covariates, but for rounding; or NULL.
# No individual need have all traits: others join the regression while enough rows are left.
linear_relation <- function(traits, trait, basis) {
  spare_rows <- 5
  rows <- !is.na(traits[, trait])
  others <- character()
  shared <- colSums(!is.na(traits[rows, , drop = FALSE]))
  for (other in setdiff(names(sort(-shared)), trait)) {
    left <- rows & !is.na(traits[, other])
    if (sum(left) > ncol(basis) + length(others) + spare_rows) {
      rows <- left
      others <- c(others, other)
    }
  }
  values <- traits[rows, trait]
  fit <- stats::lm.fit(cbind(basis, traits[, others, drop = FALSE])[rows, , drop = FALSE], values)
  if (sum(fit$residuals^2) < 1e-5 * fit$df.residual * stats::var(values)) {
    weights <- stats::setNames(c(1, -fit$coefficients[-seq_len(ncol(basis))]), c(trait, others))
    weights[!is.na(weights)]
  }
}
