#' Plot the evidence at one hotspot
#'
#' Draws each gene's score along the chromosome, above the lines of evidence that went into it. The
#' best three genes are named, and lines without data are left out.
#'
#' @param genes A table from [explain_hotspots()].
#' @param hotspot The name or number of a hotspot. By default, the table's first.
#' @param main The title.
#' @return `genes`, invisibly.
#' @examples
#' set.seed(1)
#' study <- simulate_hotspots(n_genes = 600, n_chr = 2)
#' scan <- scan_eqtl(study, threads = 2)
#' plot_hotspot(explain_hotspots(scan, network = study$truth$network, threads = 2))
#' @export
plot_hotspot <- function(genes, hotspot = NULL, main = NULL) {
  if (!is.data.frame(genes) || !all(names(no_explanation(genes)) %in% names(genes))) {
    abort_input("{.arg genes} must be a table from {.fn explain_hotspots}, with all its columns.")
  }
  if (nrow(genes) == 0) {
    abort_input("{.arg genes} has no hotspot to draw.")
  }
  names <- as_names(genes$hotspot)
  hotspot <- resolve_names(hotspot %||% names[1], unique(names), "hotspot", "hotspot")
  check_string(hotspot)
  own <- genes[names == hotspot, ]
  own <- own[order(own$rank), ]
  panels <- Filter(function(values) any(is.finite(values)), list(
    "Score" = own$score, "Joint LOD\nfrom peak" = -own$lod_drop, "Cis LOD" = own$cis_lod,
    "Traits called\ncausal" = own$n_causal, "Network\nspecificity" = own$specificity
  ))
  in_bp <- max(own$pos) > shortest_physical_map
  pos <- own$pos / if (in_bp) 1000 else 1
  top <- seq_len(min(3, nrow(own)))
  colours <- replace(rep("grey60", nrow(own)), top, plot_colours[c(2, 1, 3)][top])

  saved <- graphics::par(mfrow = c(length(panels), 1), mar = c(0.4, 6, 0.4, 1), oma = c(4, 0, 5, 0))
  on.exit(graphics::par(saved))
  for (panel in names(panels)) {
    values <- panels[[panel]]
    limits <- range(
      0, values, if (panel == "Score") 0 else sign(sum(values, na.rm = TRUE) + 1e-9), na.rm = TRUE
    )
    open_plot(list(), xlim = range(pos), ylim = limits, xaxt = "n", xlab = "", ylab = panel)
    graphics::abline(v = pos[top], col = colours[top], lty = 3)
    if (startsWith(panel, "Joint")) {
      graphics::lines(sort(pos), values[order(pos)], col = "grey60")
    } else {
      graphics::segments(pos, 0, y1 = values, col = colours)
    }
    graphics::points(rev(pos), rev(values), pch = 16, col = rev(colours), xpd = NA)
    if (panel == "Score") {
      labels <- ifelse(is.na(own$symbol), own$gene, own$symbol)[top]
      top_legend(paste0(own$rank[top], ". ", labels, " "), col = colours[top], pch = 16, size = 1.2)
    }
  }
  graphics::axis(1)
  graphics::mtext(
    paste0("Chromosome ", own$chr[1], if (in_bp) " (kb)" else " (cM)"), 1, 2.7, cex = 0.8
  )
  graphics::mtext(main %||% paste("Hotspot", hotspot), 3, 3.2, outer = TRUE, font = 2)
  route <- regmatches(own$evidence[1], regexpr("acts through .*[^.]", own$evidence[1]))
  graphics::mtext(paste(route, collapse = ""), 3, 1.9, outer = TRUE, cex = 0.8)
  invisible(genes)
}
