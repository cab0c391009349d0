# The plots of an eQED fit.

# `graph` comes from pathway_graph().
plot_pathways <- function(graph, given) {
  nodes <- lay_out_pathways(graph)
  open_plot(
    given, xlim = range(nodes$x) + c(-0.3, 0.3), ylim = range(nodes$y) + c(-0.5, 0.5), axes = FALSE,
    xlab = "", ylab = ""
  )
  size <- 0.85
  nodes$half_width <- graphics::strwidth(nodes$label, cex = size) / 2 + graphics::xinch(0.06)
  half_height <- graphics::strheight("M", cex = size) / 2 + graphics::yinch(0.06)
  from <- keep_rows(nodes, match(graph$edges$from, nodes$name))
  to <- keep_rows(nodes, match(graph$edges$to, nodes$name))
  colours <- c(tf = plot_colours[1], ppi = "grey55")
  # An arrow too short to have a direction is skipped, which is worth no warning.
  suppressWarnings(graphics::arrows(
    from$x + from$half_width, from$y, to$x - to$half_width - graphics::xinch(0.04),
    to$y + sign(from$y - to$y) * half_height / 2, length = 0.09, angle = 22,
    col = colours[graph$edges$type], lwd = 1 + 3 * graph$edges$current / max(graph$edges$current)
  ))
  fills <- c(candidate = "#F9DDB0", link = "white", target = "#BFE5D9")
  graphics::rect(
    nodes$x - nodes$half_width, nodes$y - half_height, nodes$x + nodes$half_width,
    nodes$y + half_height, col = fills[nodes$role], border = "grey30", xpd = NA
  )
  graphics::text(nodes$x, nodes$y, nodes$label, cex = size, xpd = NA)
  top_legend(
    c("best candidate  ", "protein interaction  ", "transcription"), text.width = NA,
    pch = c(22, NA, NA), pt.bg = fills[["candidate"]], pt.cex = 1.8, lty = c(NA, 1, 1),
    lwd = c(1, 2, 2), col = c("grey30", colours[c("ppi", "tf")])
  )
}

# A gene's column is its distance from the target. Its row centres it on the genes that feed it.
lay_out_pathways <- function(graph) {
  nodes <- graph$nodes
  onward <- steps_towards(graph$edges, nodes$name[nodes$role == "target"])
  child <- match(onward$from, nodes$name)
  parent <- match(onward$to, nodes$name)
  rows <- rep(0, nrow(nodes))
  for (edge in rev(seq_along(child))) {
    rows[child[edge]] <- max(rows[child[edge]], 1)
    rows[parent[edge]] <- rows[parent[edge]] + rows[child[edge]]
  }
  x <- top <- taken <- numeric(nrow(nodes))
  for (edge in seq_along(child)) {
    x[child[edge]] <- x[parent[edge]] - 1
    top[child[edge]] <- top[parent[edge]] - taken[parent[edge]]
    taken[parent[edge]] <- taken[parent[edge]] + rows[child[edge]]
  }
  cbind(nodes, x = x, y = top - rows / 2)
}

# A row for each of `loci`, split among its ranked candidates.
plot_shares <- function(candidates, loci, genes, given) {
  saved <- graphics::par(mar = pmax(graphics::par("mar"), c(0, 1 + max(nchar(loci)) / 2, 0, 0)))
  on.exit(graphics::par(saved))
  open_plot(
    given, xlim = 0:1, ylim = c(length(loci) + 0.5, 0.5), yaxt = "n", xlab = "Share of the score",
    ylab = ""
  )
  graphics::axis(2, seq_along(loci), loci, las = 1, tick = FALSE, cex.axis = 0.8)
  row <- match(candidates$locus, loci)
  right <- stats::ave(candidates$share, row, FUN = cumsum)
  graphics::rect(
    right - candidates$share, row - 0.3, right, row + 0.3, border = "grey30",
    col = ifelse(candidates$rank == 1, "#F9DDB0", "white")
  )
  labels <- gene_labels(candidates$gene, genes)
  labels[graphics::strwidth(labels, cex = 0.8) > candidates$share] <- ""
  graphics::text(right - candidates$share / 2, row, labels, cex = 0.8)
}
