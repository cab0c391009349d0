#' Plot a clinical QTL fit
#'
#' @param x A fit from [fit_cqtl()].
#' @param type `"pip"` draws the probability of each term along the genome, with filled symbols for
#'   the terms in credible sets. `"effects"` draws the 95% intervals of the terms in
#'   [summary()][cqtl-methods]. `"trace"` draws the chains of the four variables on which they agree
#'   least.
#' @param traits For `"pip"` and `"effects"`, the traits to show. By default, `"pip"` shows the
#'   first six, and `"effects"` all.
#' @param ... Graphical parameters such as `main`.
#' @return `x`, invisibly.
#' @examples
#' set.seed(1)
#' fit <- fit_cqtl(simulate_study(n_clinical = 3), iterations = 5000, threads = 2)
#' plot(fit)
#' plot(fit, type = "effects")
#' plot(fit, type = "trace")
#' @export
plot.qtlmech_cqtl <- function(x, type = c("pip", "effects", "trace"), traits = NULL, ...) {
  check_cqtl(x)
  type <- choose_one(type, c("pip", "effects", "trace"))
  if (!is.null(traits)) {
    traits <- resolve_names(traits, names(x$n), "trait", "traits")
  }
  switch(type,
    pip = plot_inclusion(x, traits %||% utils::head(names(x$n), 6), list(...)),
    effects = plot_intervals(x, traits %||% names(x$n), list(...)),
    trace = plot_traces(x, list(...))
  )
  invisible(x)
}

term_kinds <- c("marker", "expression", "interaction")

legend_of_kinds <- function(pch) {
  top_legend(paste0(term_kinds, "  "), pch = pch, col = plot_colours[1:3])
}

# Stacks panels until `env` returns. A single panel stays within the user's own layout.
local_panels <- function(count, env = parent.frame()) {
  if (count > 1) {
    saved <- graphics::par(c("mfrow", "cex", "mar", "mgp"))
    do.call(on.exit, list(bquote(graphics::par(.(saved))), add = TRUE), envir = env)
    columns <- ceiling(count / 4)
    graphics::par(
      mfrow = c(ceiling(count / columns), columns), mar = c(3, 4, 1.8, 1), mgp = c(2, 0.6, 0)
    )
  }
}

plot_inclusion <- function(fit, traits, given) {
  if (length(traits) > 12) {
    abort_input("At most 12 traits fit in one plot.", i = "Name fewer in {.arg traits}.")
  }
  local_panels(length(traits))
  axis <- genome_axis(fit$map$chr, fit$map$pos)
  leads <- summary(fit)
  for (trait in traits) {
    terms <- fit$effects[fit$effects$trait == trait & fit$effects$pip >= 0.001, ]
    terms <- terms[order(terms$pip), ]
    kind <- match(terms$term, term_kinds)
    at <- axis$at(terms$chr, terms$pos)
    open_genome_plot(
      axis, given, ylim = c(0, 1.15), yaxp = c(0, 1, 2), ylab = paste("PIP for", trait)
    )
    graphics::segments(at, 0 * at, y1 = terms$pip, col = "grey60")
    graphics::points(
      at, terms$pip, pch = c(21, 22, 24)[kind], col = plot_colours[kind],
      bg = ifelse(is.na(terms$set), "white", plot_colours[kind])
    )
    own <- leads[leads$trait == trait, ]
    label_peaks(axis$at(own$chr, own$pos), own$pip, term_labels(own))
    if (trait == traits[1]) {
      legend_of_kinds(pch = c(16, 15, 17))
    }
  }
}

# The highest first, and none that would run into another.
label_peaks <- function(x, y, labels) {
  half <- graphics::strwidth(labels, cex = 0.8) / 2
  height <- 1.5 * graphics::strheight("M", cex = 0.8)
  shown <- integer()
  for (peak in order(-y)) {
    aside <- abs(x[shown] - x[peak]) > half[shown] + half[peak]
    if (all(aside | abs(y[shown] - y[peak]) > height)) {
      shown <- c(shown, peak)
      graphics::text(x[peak], y[peak], labels[peak], pos = 3, cex = 0.8, xpd = NA)
    }
  }
}

# Traits and terms have units of their own, so the common axis is in standard deviations.
plot_intervals <- function(fit, traits, given) {
  terms <- summary(fit)
  terms <- terms[rev(which(terms$trait %in% traits)), ]
  if (nrow(terms) == 0) {
    abort_input("No term is in a credible set or above 0.5.", i = "Use {.code type = \"pip\"}.")
  }
  unit <- fit$design$scales$spread[terms$trait] / term_units(terms, fit$design$scales)
  labels <- paste0(terms$trait, ": ", term_labels(terms))
  margins <- graphics::par("mai")
  width <- min(
    max(graphics::strwidth(labels, "inches", cex = 0.8)) + 0.3, graphics::par("fin")[1] / 2
  )
  saved <- graphics::par(mai = replace(margins, 2, width))
  on.exit(graphics::par(saved))
  rows <- seq_len(nrow(terms))
  open_plot(
    given, xlim = range(0, terms$effect_lo / unit, terms$effect_hi / unit),
    ylim = c(0.5, nrow(terms) + 0.5),
    yaxt = "n", ylab = "", xlab = if (fit$settings$standardize) "Standardised effect" else "Effect"
  )
  graphics::abline(v = 0, lty = 2, col = "grey40")
  colours <- plot_colours[match(terms$term, term_kinds)]
  graphics::segments(terms$effect_lo / unit, rows, terms$effect_hi / unit, col = colours, lwd = 2)
  graphics::points(terms$effect / unit, rows, pch = 16, col = colours)
  graphics::axis(2, rows, labels, las = 1, tick = FALSE, cex.axis = 0.8, line = -0.5)
  legend_of_kinds(pch = 16)
}

plot_traces <- function(fit, given) {
  checks <- utils::head(fit$convergence[order(-fit$convergence$rhat), ], 4)
  draws <- cbind(
    overall_draws(fit), effect_draws(fit, which(fit$effects$pip >= least_monitored_pip))
  )
  settings <- fit$settings
  shown <- unique(round(seq(1, settings$draws, length.out = 500)))
  iteration <- settings$burn_in + settings$thin * shown
  local_panels(nrow(checks))
  for (row in seq_len(nrow(checks))) {
    values <- matrix(draws[, checks$variable[row]], settings$draws)[shown, , drop = FALSE]
    open_plot(
      given, xlim = range(iteration), ylim = range(values), xlab = "Iteration", ylab = "",
      main = sprintf("%s, R-hat %.3f", checks$variable[row], checks$rhat[row])
    )
    graphics::matlines(iteration, values, lty = 1, col = series_colours(seq_len(ncol(values)), 0.6))
  }
}
