# What the package's plots share.

# Okabe and Ito's colours, which stay distinct under colour blindness.
plot_colours <- c("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")

series_colours <- function(series, alpha = 1) {
  count <- length(series)
  colours <- if (count <= length(plot_colours)) {
    plot_colours
  } else {
    grDevices::hcl.colors(count, "Dark 3")
  }
  grDevices::adjustcolor(colours[seq_len(count)], alpha)
}

# An empty plot. The user's graphical parameters, in `given`, override those in the dots.
open_plot <- function(given, ...) {
  defaults <- list(x = NA, type = "n", las = 1, bty = "l", cex.main = 1, ...)
  do.call(graphics::plot.default, utils::modifyList(defaults, given))
}

top_legend <- function(labels, ..., size = 0.85) {
  graphics::legend(
    "bottom", legend = labels, inset = c(0, 1), xpd = NA, horiz = TRUE, bty = "n", cex = size, ...
  )
}

# Lays the chromosomes end to end. `at(chr, pos)` is a place on that axis.
genome_axis <- function(chr, pos) {
  chr <- factor(chr, unique(chr))
  first <- c(tapply(pos, chr, min, na.rm = TRUE))
  span <- c(tapply(pos, chr, max, na.rm = TRUE)) - first
  gap <- if (sum(span) > 0) 0.1 * mean(span) else 1
  start <- cumsum(span + gap) - span - gap / 2
  list(
    labels = levels(chr), edges = c(0, cumsum(span + gap)),
    at = function(chr, pos) unname(start[chr] + pos - first[chr])
  )
}

open_genome_plot <- function(axis, given, xlab = "Chromosome", ...) {
  open_plot(given, xlim = range(axis$edges), xaxs = "i", xaxt = "n", xlab = xlab, ...)
  shaded <- seq_along(axis$labels) %% 2 == 0
  if (any(shaded)) {
    limits <- graphics::par("usr")
    graphics::rect(
      utils::head(axis$edges, -1)[shaded], limits[3], axis$edges[-1][shaded], limits[4],
      col = "grey95", border = NA
    )
  }
  label_chromosomes(axis, 1)
  graphics::box(bty = "l")
}

label_chromosomes <- function(axis, side) {
  middles <- axis$edges[-1] - diff(axis$edges) / 2
  graphics::axis(side, middles, axis$labels, tick = FALSE, las = 1, gap.axis = 0.25, cex.axis = 0.8)
}
