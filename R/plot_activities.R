#' Plot inferred activities
#'
#' @param x A fit from [fit_nca()] or [fit_factors()].
#' @param type What to draw. The default follows from whether `marker` or `regulator` is given.
#'   * `"stability"`: each factor's stability against the variance that it explains.
#'   * `"targets"`: a heat map of a regulator's strongest targets, with the samples ordered by its
#'     activity.
#'   * `"network"`: the regulators and targets that `marker` perturbs most. An edge is as thick as
#'     its change of affinity, and coloured if that exceeds two standard errors. A regulator's
#'     activity or a target is filled if it links to the marker at p < 0.001.
#' @param regulator The regulator, or for `"network"` several. By default, the one that explains
#'   most variance, or up to five that are most perturbed.
#' @param marker The name of a marker, such as a hotspot's.
#' @param ... Graphical parameters, such as `main`.
#' @return `x`, invisibly.
#' @examples
#' set.seed(1)
#' study <- simulate_study(n_traits = 200, n_regulators = 6)
#' fit <- fit_nca(study, study$truth$network, threads = 2)
#' plot(fit, regulator = "TF1")
#' plot(fit, marker = study$truth$qtls$marker[1])
#' @export
plot.qtlmech_activities <- function(x, type = NULL, regulator = NULL, marker = NULL, ...) {
  check_fit(x)
  types <- c("network", "targets", "stability")
  type <- choose_one(
    type %||% types[!is.null(marker) | c(FALSE, !is.null(regulator), TRUE)][1], types, "type"
  )
  switch(type,
    stability = plot_stability(summary(x), x$study, list(...)),
    targets = plot_targets(x, regulator, list(...)),
    network = plot_perturbed_network(x, marker, regulator, list(...))
  )
  invisible(x)
}

plot_stability <- function(factors, study, given) {
  factors <- factors[!is.na(factors$stability), ]
  if (nrow(factors) == 0) {
    abort_input("Stability needs an activity, and at least two restarts.")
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
  largest <- largest[c(TRUE, -diff(log(percent[largest])) > diff(range(log(percent))) / 40)]
  graphics::text(
    percent[largest], factors$stability[largest],
    gene_labels(factors$regulator[largest], study$genes),
    srt = 90, adj = 1.3,
    cex = 0.7
  )
}

plot_targets <- function(fit, regulator, given) {
  active <- names(sort(-colSums(fit$weights^2)[active_factors(fit)]))
  check_string(regulator, optional = TRUE)
  regulator <- resolve_regulators(regulator %||% active[1], fit)
  weights <- fit$weights[, regulator]
  shown <- utils::head(
    order(-abs(weights) * likely_links(fit)[, regulator]), min(30, sum(weights != 0))
  )
  genes <- names(sort(weights[shown]))
  activity <- activities(fit)[, regulator]
  values <- scale(cbind(fit$study$traits[, genes], NA, activity))[order(activity), ]
  open_plot(
    given, xlim = c(0.5, nrow(values) + 0.5), ylim = c(0.5, ncol(values) + 0.5), axes = FALSE,
    xaxs = "i", yaxs = "i",
    xlab = "Samples, from low (blue) to high (red) activity", ylab = "",
    main = paste("Targets of", gene_labels(regulator, fit$study$genes))
  )
  graphics::image(
    seq_len(nrow(values)), seq_len(ncol(values)), pmin(pmax(values, -2.5), 2.5),
    zlim = c(-2.5, 2.5),
    col = grDevices::hcl.colors(51, "Blue-Red 3"), add = TRUE
  )
  graphics::axis(
    2, seq_len(ncol(values)), c(gene_labels(genes, fit$study$genes), "", "activity"), las = 1,
    tick = FALSE, cex.axis = 0.6,
    line = -0.7, gap.axis = -1
  )
}
