#' Predict clinical traits
#'
#' Gives the posterior mean of the regression: every term counts by its probability. A missing
#' genotype is replaced by its expectation, and missing expression by its prediction from the gene's
#' markers, so individuals can be predicted from their genotypes alone. Their clinical traits are
#' not used. As a study needs some trait, give it any one.
#'
#' @param object A fit from [fit_cqtl()].
#' @param newdata A study of the same cross, with the fit's markers and covariates, and with alleles
#'   and expression coded as before. By default, the individuals of the fit.
#' @param ... Not used.
#' @return An individuals-by-traits matrix.
#' @examples
#' set.seed(1)
#' study <- simulate_study(n_individuals = 200, n_clinical = 3)
#' fit <- fit_cqtl(subset(study, ids = study$ids[1:150]), iterations = 2000, threads = 2)
#' others <- subset(study, ids = study$ids[151:200])
#' diag(cor(predict(fit, others), others$clinical))
#' @export
predict.qtlmech_cqtl <- function(object, newdata = NULL, ...) {
  check_cqtl(object)
  check_no_dots(...)
  if (is.null(newdata)) {
    return(object$fitted)
  }
  check_object(newdata, "qtlmech_study", c("make_study", "read_study"), "newdata")
  data <- with_notes(prediction_data(object, newdata))
  expected_traits(object, data)[intersect(newdata$ids, data$ids), , drop = FALSE]
}

prediction_data <- function(fit, study) {
  terms <- fit$design$terms
  wanted <- terms[terms$term == "marker", ]
  genes <- terms$gene[terms$term == "expression"]
  check_genotyped(study)
  study$markers$marker <- respelt_as(study$markers$marker, wanted$marker)
  if (!is.null(study$genotypes$calls)) {
    colnames(study$genotypes$calls) <- respelt_as(colnames(study$genotypes$calls), wanted$marker)
  }
  if (!is.null(study$traits)) {
    colnames(study$traits) <- respelt_as(colnames(study$traits), genes)
  }
  absent <- setdiff(wanted$marker, study$markers$marker)
  if (length(absent) > 0) {
    abort_input("{.arg newdata} lacks the marker {some(absent)}.", i = "Use the map of the fit.")
  }
  check_two_founders(study)
  measured <- intersect(genes, colnames(study$traits))
  if (length(measured) < length(genes)) {
    note("Predicted the genes that {.arg newdata} lacks: {some(setdiff(genes, measured))}.")
  }
  traits <- c(measured, colnames(study$clinical))
  data <- individual_values(
    study, if (length(traits) > 0) traits else trait_names(study)[1], wanted$marker
  )
  genotypes <- genotype_terms(study, wanted$marker, data$individuals)
  column <- match(
    paste(wanted$marker, wanted$contrast), paste(genotypes$marker, genotypes$contrast)
  )
  if (anyNA(column) || length(column) < length(genotypes$marker)) {
    abort_input(
      "{.arg newdata} has other genotype classes than the fit.",
      i = "Build it with {.code cross_type = {some(fit$cross_type)}}."
    )
  }
  check_same_classes(fit$classes, class_labels(study))
  expression <- data$values[, match(genes, colnames(data$values)), drop = FALSE]
  scales <- fit$design$scales
  list(
    ids = study$ids[data$individuals], genotypes = genotypes$values[, column, drop = FALSE],
    expression = scale(expression, scales$centre[genes], scales$spread[genes]),
    basis = extend_basis(fit$design, data$covariates, length(data$individuals))
  )
}

class_labels <- function(study) {
  rownames(study$genotypes$regions[[1]]$founders)
}

check_same_classes <- function(fitted, new) {
  if (!identical(tolower(fitted), tolower(new))) {
    abort_input(
      "{.arg newdata} has the genotypes {some(new)}, where the fit has {some(fitted)}.",
      i = "Build both studies with the same {.arg codes}, or their alleles may be swapped."
    )
  }
}

# The fit's basis of the covariates, at those of new individuals.
extend_basis <- function(design, covariates, count) {
  both <- Map(join_covariate, names(design$covariates), design$covariates, list(covariates))
  old <- seq_len(nrow(design$basis))
  columns <- cbind(1, covariate_columns(both, length(old) + count))
  columns[-old, , drop = FALSE] %*% least_squares(columns[old, , drop = FALSE], design$basis)
}

join_covariate <- function(name, old, covariates) {
  new <- covariates[[name]]
  if (is.null(new) || is.numeric(new) != is.numeric(old)) {
    abort_input(
      "{.arg newdata} lacks the covariate {some(name)}, or has it as another type.",
      i = "A study drops constant covariates: build one of all individuals, and {.fn subset} it."
    )
  }
  if (is.numeric(old)) {
    return(c(old, new))
  }
  unseen <- setdiff(paste(new), paste(old))
  if (length(unseen) > 0) {
    abort_input(
      "The fit has seen no individual whose {some(name)} is {some(unseen)}.",
      i = "Leave those out of {.arg newdata}."
    )
  }
  c(paste(old), paste(new))
}

expected_traits <- function(fit, data) {
  means <- fit$means
  design <- fit$design
  expression <- data$expression
  if (anyNA(expression)) {
    genotype <- design$factors[, 1]
    adjusted <- data$genotypes[, genotype, drop = FALSE] -
      data$basis %*% design$overlap[, genotype, drop = FALSE]
    genetic <- t(rowsum(t(adjusted) * means$eqtl_effects, design$factors[, 2]))
    expected <- data$basis %*% means$eqtl_baseline + genetic
    expression[is.na(expression)] <- expected[is.na(expression)]
  }
  terms <- with_products(cbind(data$genotypes, expression), design$factors)
  scaled <- data$basis %*% means$baseline + terms %*% means$effects
  traits <- names(fit$n)
  values <- t(t(scaled) * design$scales$spread[traits] + design$scales$centre[traits])
  structure(values, dimnames = list(data$ids, traits))
}
