#' Inspect a clinical QTL fit
#'
#' Linked markers, or co-expressed genes, share the probability of one effect, so that none of them
#' need be likely on its own. A credible set is a group of one trait's terms that holds an effect
#' with probability 0.95 or more, and whose absolute correlations are all at least 0.5.
#'
#' @param x,object A fit from [fit_cqtl()].
#' @param min_pip The least probability of an effect for it to be among the draws.
#' @param ... Not used.
#'
#' @return `as.data.frame()` returns a row for each trait and term:
#' \describe{
#'   \item{`trait`, `term`, `marker`, `gene`}{`term` is `"marker"`, `"expression"` or
#'     `"interaction"`. The first has no `gene`, and the second no `marker`.}
#'   \item{`pip`}{The posterior probability that the term acts on the trait. It is 0 for a term that
#'     does not vary beyond the covariates.}
#'   \item{`effect`, `effect_lo`, `effect_hi`}{The posterior mean and 95% interval, in the trait's
#'     units per unit of the term. Draws that leave the term out count as 0.}
#'   \item{`set`}{The number of its credible set, or `NA`.}
#'   \item{`contrast`}{`"additive"`, or in an F2 also `"dominance"`; `NA` for expression.}
#'   \item{`chr`, `pos`}{The marker's place; for expression, that of the gene's first pair.}
#' }
#'
#' `summary()` returns a row for each credible set, and for each other group of correlated terms
#' that is more likely than not to hold an effect, whose `set` is `NA`. It has the number of terms
#' `n_terms`, their `probability`, and the columns above for the likeliest.
#'
#' `coef()` returns the column `effect` as a terms-by-traits matrix.
#'
#' `posterior::as_draws()` returns a `draws_array`. Effects are named as in `marker[trait,m1]`,
#' `expression[trait,gene1]` and `interaction[trait,m1:gene1]`, with `m1.dominance` for that
#' contrast. The other variables are `intercept`, `residual_cov` and `n_terms`.
#' @seealso [plot.qtlmech_cqtl()], [predict.qtlmech_cqtl()]
#' @examples
#' set.seed(1)
#' fit <- fit_cqtl(simulate_study(n_clinical = 3), iterations = 5000, threads = 2)
#' summary(fit)
#' subset(as.data.frame(fit), set == 2)
#' if (requireNamespace("posterior", quietly = TRUE)) {
#'   posterior::variables(posterior::as_draws(fit, min_pip = 0.5))
#' }
#' @name cqtl-methods
#' @export
as.data.frame.qtlmech_cqtl <- function(x, ...) {
  check_cqtl(x)
  x$effects
}

check_cqtl <- function(fit) {
  check_object(fit, "qtlmech_cqtl", "fit_cqtl", "fit")
}

#' @rdname cqtl-methods
#' @export
summary.qtlmech_cqtl <- function(object, ...) {
  check_no_dots(...)
  effects <- as.data.frame(object)
  groups <- object$likely_groups
  group <- ifelse(is.na(effects$set), length(object$set_probabilities) + groups$of_row, effects$set)
  rows <- order(match(effects$trait, names(object$n)), group, -effects$pip, na.last = NA)
  leads <- rows[!duplicated(group[rows])]
  data.frame(
    effects[leads, c("trait", "set")], n_terms = tabulate(group)[group[leads]],
    probability = c(object$set_probabilities, groups$probabilities)[group[leads]],
    effects[leads, setdiff(names(effects), c("trait", "set"))], row.names = NULL
  )
}

#' @rdname cqtl-methods
#' @export
coef.qtlmech_cqtl <- function(object, ...) {
  check_no_dots(...)
  terms <- object$design$terms
  names <- list(sprintf("%s[%s]", terms$term, term_labels(terms)), names(object$n))
  matrix(as.data.frame(object)$effect, nrow(terms), dimnames = names)
}

#' @rdname cqtl-methods
#' @export
print.qtlmech_cqtl <- function(x, ...) {
  effects <- as.data.frame(x)
  settings <- x$settings
  checks <- x$convergence
  print_fields("qtlmech clinical QTL", c(
    traits = paste(some(names(x$n)), "in", with_commas(nrow(x$fitted)), "individuals"),
    terms = sprintf(
      "%s from %s pairs, each with prior probability %s", with_commas(nrow(x$design$terms)),
      with_commas(nrow(x$pairs)), signif(settings$prior_inclusion, 2)
    ),
    chains = sprintf(
      "%d of %s iterations, with %s draws kept in all", settings$chains,
      with_commas(settings$iterations), with_commas(settings$chains * settings$draws)
    ),
    convergence = sprintf(
      "R-hat up to %.3f%s; effective sample size from %s", max(checks$rhat),
      if (max(checks$rhat) > highest_rhat) " (the chains disagree)" else "",
      with_commas(round(min(checks$ess)))
    ),
    found = sprintf(
      "credible sets: %d; terms with probability above 0.5: %d", length(x$set_probabilities),
      sum(effects$pip > 0.5)
    )
  ))
  invisible(x)
}

#' @rdname cqtl-methods
#' @exportS3Method posterior::as_draws
as_draws.qtlmech_cqtl <- function(x, min_pip = 0.01, ...) { # nolint: object_name_linter.
  check_number(min_pip, max = 1)
  rows <- which(as.data.frame(x)$pip >= min_pip)
  check_size(
    as.double(length(rows)) * nrow(x$draws$intercepts), "drawn_values", "The drawn effects",
    "Raise {.arg min_pip}."
  )
  draws <- cbind(effect_draws(x, rows), x$draws$intercepts, x$draws$covariance, size_draws(x))
  posterior::as_draws_array(array(
    draws, c(x$settings$draws, x$settings$chains, ncol(draws)), list(NULL, NULL, colnames(draws))
  ))
}
