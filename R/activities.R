#' Inspect inferred activities
#'
#' @param fit,object,x A fit from [fit_nca()] or [fit_factors()].
#' @param restart The number of one restart. By default, the best of [fit_nca()]. Of
#'   [fit_factors()], the mean over all, after giving each unit variance and aligning their signs.
#'   The mean of an unstable factor therefore varies less.
#' @param marker The name of a marker, such as a hotspot's.
#' @param ... Not used.
#'
#' @return `activities()` returns a samples-by-regulators matrix.
#'
#' `coef()` returns a data frame of links: `regulator`, `target`, and the `weight` or affinity,
#' which is the change in expression per standard deviation of activity. For [fit_factors()], it has
#' each known link and each other likely one, with the posterior probability `pip` that it acts and
#' whether it was `known`. With `marker`, it has a row for each link and `genotype`, with the
#' least-squares `weight` and its `se`. These are `NA` where a genotype has too few samples.
#' Standard errors allow for repeated samples of an individual.
#'
#' `summary()` and `as.data.frame()` return a data frame with a row for each `regulator`:
#' \describe{
#'   \item{`n_targets`}{Its known targets; for a free factor, its likely ones.}
#'   \item{`variance`}{The share of the fitted genes' variance that it alone would explain.}
#'   \item{`stability`}{The median absolute correlation of its activity between restarts. Below 0.8,
#'     do not interpret it.}
#'   \item{`cor_transcript`}{The correlation with the regulator's own transcript, if measured.}
#'   \item{`lod_condition`, `q_condition`}{The mean LOD of the condition over restarts, and its
#'     Benjamini-Hochberg q-value. Individuals are blocks if they were seen in several conditions.}
#' }
#' @examples
#' set.seed(1)
#' study <- simulate_study(n_traits = 200, n_regulators = 6)
#' fit <- fit_nca(study, study$truth$network, threads = 2)
#' head(activities(fit))
#' head(coef(fit))
#' head(coef(fit, marker = study$markers$marker[1]))
#' @export
activities <- function(fit, restart = NULL) {
  check_fit(fit)
  check_number(restart, min = 1, max = dim(fit$restarts)[3], whole = TRUE, optional = TRUE)
  rowMeans(pooled_restarts(fit, restart), dims = 2)
}

# The restarts that results rest on: the best, or else all.
pooled_restarts <- function(fit, restart = NULL) {
  fit$restarts[, , restart %||% fit$best %||% TRUE, drop = FALSE]
}

least_stability <- 0.8

check_fit <- function(fit, arg = "fit") {
  check_object(fit, "qtlmech_activities", c("fit_nca", "fit_factors"), arg)
}

has_activity <- function(fit) {
  stats::setNames(!is.na(fit$restarts[1, , 1]), colnames(fit$restarts))
}

# Genes by factors.
known_links <- function(fit) {
  known <- array(FALSE, dim(fit$weights), dimnames(fit$weights))
  known[cbind(fit$links$target, fit$links$regulator)] <- TRUE
  known
}

likely_links <- function(fit) {
  if (is.null(fit$inclusion)) known_links(fit) else fit$inclusion > 0.5
}

# Genes by factors: the known targets, or for a free factor the likely ones.
target_matrix <- function(fit) {
  known <- known_links(fit)
  known | (likely_links(fit) & rep(colSums(known) == 0, each = nrow(known)))
}

fitted_links <- function(fit) {
  known <- known_links(fit)
  cells <- which(known | likely_links(fit), arr.ind = TRUE, useNames = FALSE)
  links <- data.frame(
    regulator = colnames(known)[cells[, 2]], target = rownames(known)[cells[, 1]],
    weight = fit$weights[cells]
  )
  if (is.null(fit$inclusion)) {
    links
  } else {
    cbind(links, pip = fit$inclusion[cells], known = known[cells])
  }
}

#' @rdname activities
#' @export
coef.qtlmech_activities <- function(object, marker = NULL, ...) {
  check_no_dots(...)
  if (is.null(marker)) fitted_links(object) else affinities_by_genotype(object, marker)
}

#' @rdname activities
#' @export
summary.qtlmech_activities <- function(object, ...) {
  study <- object$study
  regulators <- colnames(object$weights)
  means <- activities(object)
  traits <- colnames(study$traits)
  own <- match_names(as_trait_names(regulators, genes_of_traits(study, traits)), traits, tolower)
  with_transcript <- function(factor) {
    suppressWarnings(
      stats::cor(means[, factor], study$traits[, own[factor]], use = "na.or.complete")
    )
  }
  total <- sum(
    apply(study$traits[, rownames(object$weights), drop = FALSE], 2, stats::var, na.rm = TRUE)
  )
  data.frame(
    regulator = regulators, n_targets = as.integer(colSums(target_matrix(object))),
    variance = unname(colSums(object$weights^2)) / total, stability = unname(object$stability),
    cor_transcript = vapply(seq_along(regulators), with_transcript, 0), condition_tests(object)
  )
}

condition_tests <- function(fit) {
  samples <- fit$study$samples
  lod <- p <- rep(NA_real_, ncol(fit$restarts))
  if (length(unique(samples$condition)) > 1) {
    crossed <- any(samples$condition != samples$condition[match(samples$id, samples$id)])
    blocks <- c(if (crossed) list(samples$id), sample_cells(samples[names(samples) != "condition"]))
    bases <- lapply(
      list(blocks, c(blocks, list(samples$condition))), covariate_basis, nrow(samples)
    )
    values <- matrix(pooled_restarts(fit), nrow(samples))
    residual <- lapply(
      bases, function(basis) pmax(colSums(values^2) - colSums(crossprod(basis, values)^2), 1e-12)
    )
    lod <- rowMeans(matrix(nrow(samples) / 2 * log10(residual[[1]] / residual[[2]]), length(lod)))
    ranks <- vapply(bases, ncol, 0L)
    model <- list(observations = nrow(samples), null_rank = ranks[1], dimension = 1)
    p <- exp(log_p_value("lm", lod, diff(ranks), model))
  }
  list(lod_condition = lod, q_condition = stats::p.adjust(p, "BH"))
}

#' @rdname activities
#' @export
as.data.frame.qtlmech_activities <- function(x, ...) {
  summary(x)
}

#' @rdname activities
#' @export
print.qtlmech_activities <- function(x, ...) {
  runs <- x$convergence
  print_fields("qtlmech activities", c(
    method = x$method,
    size = sprintf(
      "%d factors of %s genes in %s samples", ncol(x$weights), with_commas(nrow(x$weights)),
      with_commas(nrow(x$restarts))
    ),
    restarts = sprintf("%d, of which %d converged", nrow(runs), sum(runs$converged)),
    stability = if (all(is.na(x$stability))) {
      "unknown"
    } else {
      sprintf(
        "median %.2f; %d factors are below %s and should not be interpreted",
        stats::median(x$stability, na.rm = TRUE), sum(x$stability < least_stability, na.rm = TRUE),
        least_stability
      )
    }
  ))
  invisible(x)
}
