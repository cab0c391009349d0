# Draws the regulators and targets that a marker perturbs, like Ye et al.'s Figure 4.

plot_perturbed_network <- function(fit, marker, regulators, given) {
  row <- marker_row(fit$study, marker)
  model <- affinity_model(fit)
  fitted <- affinity_fitter(fit$study, model, TRUE, NULL)(row, seq_len(ncol(model$expression)))
  links <- affinity_changes(fitted, model)
  links$z[is.na(links$z)] <- 0
  activity_p <- log_p_at(activity_study(fit), row)
  target_p <- log_p_at(keep_traits(fit$study, colnames(model$expression)), row)
  links$evidence <- pmax(
    -target_p[links$target], -stats::pchisq(links$z^2, 1, lower.tail = FALSE, log.p = TRUE)
  )
  regulators <- if (is.null(regulators)) {
    most_perturbed(links, activity_p)
  } else {
    resolve_names(
      resolve_regulators(regulators, fit), unique(links$regulator), "regulator", "regulator"
    )
  }
  links <- keep_rows(links, links$regulator %in% regulators)
  links <- keep_rows(links, order(match(links$regulator, regulators), -links$evidence))
  leading <- sequence(rle(links$regulator)$lengths) <= max(4, 40 %/% length(regulators))
  links <- keep_rows(links, links$target %in% links$target[leading])
  draw_network(links, c(activity_p[regulators], target_p) < log(linked_p), fit$study, row, given)
}

# The pointwise log p-value of every trait of a study at one marker.
log_p_at <- function(study, row) {
  scan <- scan_at_markers(study, row, "genotypic", colnames(study$traits), NULL)
  log_p <- pointwise_log_p(scan, scan$peaks)
  stats::setNames(replace(numeric(length(scan$traits)), scan$peaks$trait, log_p), scan$traits)
}

# Up to five, by their activity's linkage or their changes of affinity.
most_perturbed <- function(links, activity_p) {
  sums <- rowsum(cbind(links$z^2, 1), links$regulator)
  affinity_p <- stats::pchisq(sums[, 1], sums[, 2], lower.tail = FALSE, log.p = TRUE)
  # An activity with few targets is mostly one gene's eQTL.
  log_p <- pmin(affinity_p, activity_p[rownames(sums)])
  ranked <- rownames(sums)[order(sums[, 2] < fewest_targets, log_p)]
  utils::head(ranked, min(max(sum(log_p[sums[, 2] >= fewest_targets] < log(linked_p)), 1), 5))
}

# Targets stand on a circle, and each regulator inside it, towards its own.
draw_network <- function(links, linked, study, row, given) {
  regulators <- unique(links$regulator)
  targets <- unique(links$target)
  angles <- 2 * pi * (0.25 - seq_along(targets) / length(targets))
  outer <- complex(argument = angles)
  from <- match(links$regulator, regulators)
  to <- match(links$target, targets)
  towards <- vapply(split(outer[to], from), mean, 0i)
  first <- angles[1] - pi / length(regulators) * (1 - length(regulators) / length(targets))
  inner <- complex(
    modulus = if (length(regulators) > 1) 0.48 else 0,
    argument = first - 2 * pi * (rank(
      (angles[1] - Arg(towards)) %% (2 * pi), ties.method = "first"
    ) - 1) / length(regulators)
  )
  saved <- graphics::par(mar = c(3, 0, 2, 0))
  on.exit(graphics::par(saved))
  open_plot(
    given, xlim = c(-1.4, 1.4), ylim = c(-1.4, 1.4), asp = 1, axes = FALSE, xlab = "", ylab = "",
    main = paste("Network at", study$markers$marker[row])
  )

  change <- abs(links$last - links$first)
  kind <- 1 + (abs(links$z) > 2) * (1 + (links$first * links$last < 0) %in% TRUE)
  colours <- c("grey80", plot_colours[1:2])
  shown <- order(kind)
  graphics::segments(
    Re(inner[from])[shown], Im(inner[from])[shown], Re(outer[to])[shown], Im(outer[to])[shown],
    col = colours[kind][shown],
    lwd = pmax(5 * change / max(change, 1e-12, na.rm = TRUE), 0.7, na.rm = TRUE)[shown]
  )
  fill <- c("white", plot_colours[5])
  graphics::points(outer, pch = 22, bg = fill[1 + linked[-seq_along(regulators)][targets]])
  graphics::points(inner, pch = 21, cex = 5.5, bg = fill[1 + linked[regulators]])
  graphics::text(inner, labels = gene_labels(regulators, study$genes), cex = 0.65, font = 2)
  labels <- gene_labels(targets, study$genes)
  for (at in seq_along(targets)) {
    left <- cos(angles[at]) < 0
    graphics::text(
      1.05 * outer[at], labels = labels[at], srt = angles[at] * 180 / pi + 180 * left,
      adj = c(left, 0.5), cex = 0.6
    )
  }
  graphics::legend(
    "top", inset = c(0, 1), xpd = NA, bty = "n", cex = 0.75, ncol = 2,
    legend = c("no clear change", "affinity changes", "affinity reverses", "links to the marker"),
    col = c(colours, "black"), lwd = c(1, 3, 3, NA), pch = c(NA, NA, NA, 21), pt.bg = fill[2]
  )
}
