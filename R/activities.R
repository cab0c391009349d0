#' Inspect inferred activities
#'
#' @param fit,object,x A fit from [fit_factors()].
#' @param restart The number of one restart. By default, the mean over all, after giving each unit
#'   variance and aligning their signs. The mean of an unstable factor therefore varies less.
#' @param type `"stability"` draws each factor's stability against its variance. `"targets"` draws
#'   the expression of a factor's strongest targets, with the samples ordered by its activity.
#' @param regulator For `"targets"`, the factor. By default, the one that explains most variance.
#' @param ... For `plot()`, graphical parameters such as `main`.
#'
#' @return `activities()` returns a samples-by-regulators matrix.
#'
#' `coef()` returns a data frame with each known link and each other likely one: its `regulator` and
#' `target`, the `weight` (the change in expression per standard deviation of activity), the
#' posterior probability `pip` that it acts, and whether it was `known`.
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
#' fit <- fit_factors(study, study$truth$network, restarts = 4, threads = 2)
#' head(activities(fit))
#' head(coef(fit))
#' plot(fit, type = "targets")
#' @export
activities <- function(fit, restart = NULL) {
  check_fit(fit)
  check_number(restart, min = 1, max = dim(fit$restarts)[3], whole = TRUE, optional = TRUE)
  rowMeans(fit$restarts[, , restart %||% TRUE, drop = FALSE], dims = 2)
}

least_stability <- 0.8

check_fit <- function(fit) {
  check_object(fit, "qtlmech_activities", "fit_factors", "fit")
}

has_activity <- function(fit) {
  !is.na(fit$restarts[1, , 1])
}

# Genes by factors.
known_links <- function(fit) {
  known <- array(FALSE, dim(fit$weights), dimnames(fit$weights))
  known[cbind(fit$links$target, fit$links$regulator)] <- TRUE
  known
}

# Genes by factors: the known targets, or for a free factor the likely ones.
target_matrix <- function(fit) {
  known <- known_links(fit)
  known | (fit$inclusion > 0.5 & rep(colSums(known) == 0, each = nrow(known)))
}

#' @rdname activities
#' @export
coef.qtlmech_activities <- function(object, ...) {
  check_no_dots(...)
  known <- known_links(object)
  cells <- which(known | object$inclusion > 0.5, arr.ind = TRUE, useNames = FALSE)
  data.frame(
    regulator = colnames(known)[cells[, 2]], target = rownames(known)[cells[, 1]],
    weight = object$weights[cells], pip = object$inclusion[cells], known = known[cells]
  )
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
    values <- matrix(fit$restarts, nrow(samples))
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

#' @rdname activities
#' @export
plot.qtlmech_activities <- function(x, type = c("stability", "targets"), regulator = NULL, ...) {
  check_string(regulator, optional = TRUE)
  type <- if (missing(type) && !is.null(regulator)) {
    "targets"
  } else {
    choose_one(type, c("stability", "targets"))
  }
  if (type == "stability") {
    plot_stability(summary(x), list(...))
  } else {
    plot_targets(x, regulator, list(...))
  }
  invisible(x)
}

plot_stability <- function(factors, given) {
  factors <- factors[!is.na(factors$stability), ]
  if (nrow(factors) == 0) {
    abort_input("Stability needs at least two restarts.")
  }
  percent <- 100 * factors$variance
  open_plot(
    given, xlim = range(percent), ylim = c(0, 1.05), log = "x", xaxt = "n",
    xlab = "Variance explained (%)",
    ylab = "Stability"
  )
  graphics::axis(1, graphics::axTicks(1), formatC(graphics::axTicks(1), format = "fg"))
  graphics::abline(h = least_stability, lty = 2, col = "grey40")
  graphics::points(
    percent, factors$stability, pch = 16,
    col = plot_colours[1 + (factors$stability < least_stability)]
  )
  largest <- utils::head(order(-percent), 3)
  graphics::text(
    percent[largest], factors$stability[largest], factors$regulator[largest], srt = 90, adj = 1.3,
    cex = 0.7
  )
}

plot_targets <- function(fit, regulator, given) {
  active <- names(sort(-colSums(fit$weights^2)[has_activity(fit)]))
  regulator <- resolve_names(regulator %||% active[1], active, "regulator", "regulator")
  weights <- fit$weights[, regulator]
  shown <- utils::head(order(-abs(weights) * (fit$inclusion[, regulator] > 0.5)), 30)
  genes <- names(sort(weights[shown]))
  activity <- activities(fit)[, regulator]
  values <- scale(cbind(fit$study$traits[, genes], NA, activity))[order(activity), ]
  open_plot(
    given, xlim = c(0.5, nrow(values) + 0.5), ylim = c(0.5, ncol(values) + 0.5), axes = FALSE,
    xaxs = "i", yaxs = "i",
    xlab = "Samples, from low (blue) to high (red) activity", ylab = "",
    main = paste("Targets of", regulator)
  )
  graphics::image(
    seq_len(nrow(values)), seq_len(ncol(values)), pmin(pmax(values, -2.5), 2.5),
    zlim = c(-2.5, 2.5),
    col = grDevices::hcl.colors(51, "Blue-Red 3"), add = TRUE
  )
  graphics::axis(
    2, seq_len(ncol(values)), c(genes, "", "activity"), las = 1, tick = FALSE, cex.axis = 0.6,
    line = -0.7, gap.axis = -1
  )
}
