#' Describe an eQED fit
#'
#' `plot()` draws the routes of [find_pathways()] from left to right, with wider arrows for more
#' current. A baseline has no routes, so for one it draws the shares of the target's best
#' candidates. `igraph::as.igraph()` gives the same routes as a graph.
#'
#' @param x,object A fit from [fit_eqed()].
#' @param target The target to show. By default, the scored one with the strongest locus.
#' @param n_loci How many of its strongest loci to draw.
#' @inheritParams find_pathways
#' @param ... For `plot()`, graphical parameters.
#' @return `as.data.frame()` returns the table that [fit_eqed()] describes. `summary()` has a row
#'   for each `target` and `locus`, with its `p`, its `n_candidates`, the `n_scored` that have a
#'   path, and the best `gene` (the first, if several tie) with its `symbol` and `share`.
#'
#'   The graph is directed. Its edges have a `type` and a `current`, and its vertices a `label` and
#'   a `role`: `"candidate"`, `"link"` or `"target"`.
#' @examples
#' set.seed(1)
#' study <- simulate_pathways()
#' loci <- find_loci(scan_eqtl(study, threads = 2))
#' fit <- fit_eqed(study, loci, study$truth$network, study$truth$ppi, threads = 2)
#' fit
#' head(summary(fit))
#' plot(fit)
#' if (requireNamespace("igraph", quietly = TRUE)) igraph::as.igraph(fit)
#' @name eqed-methods
#' @export
print.qtlmech_eqed <- function(x, ...) {
  loci <- summary(x)
  directed <- x$interactome$directed
  print_fields("qtlmech eQED fit", c(
    method = paste(c(x$method, x$score), collapse = ", ranked by "),
    network = sprintf(
      "%s genes, %s transcriptional and %s protein interactions",
      with_commas(length(x$interactome$genes)), with_commas(sum(directed)),
      with_commas(sum(!directed))
    ),
    loci = sprintf(
      "%s of %s targets, with %s candidates", with_commas(nrow(loci)),
      with_commas(length(unique(loci$target))), with_commas(nrow(x$candidates))
    ),
    scored = sprintf(
      "%s candidates at %s loci", with_commas(sum(loci$n_scored)),
      with_commas(sum(loci$n_scored > 0))
    )
  ))
  invisible(x)
}

#' @rdname eqed-methods
#' @export
summary.qtlmech_eqed <- function(object, ...) {
  check_eqed(object)
  check_no_dots(...)
  table <- object$candidates
  locus <- locus_numbers(table)
  first <- which(!duplicated(locus))
  best <- replace(first, is.na(table$rank[first]), NA)
  data.frame(
    keep_rows(table[c("target", "locus", "p")], first),
    n_candidates = tabulate(locus, length(first)),
    n_scored = tabulate(locus[!is.na(table$score)], length(first)),
    keep_rows(table[c("gene", "symbol", "share")], best)
  )
}

#' @rdname eqed-methods
#' @export
as.data.frame.qtlmech_eqed <- function(x, ...) {
  check_eqed(x)
  x$candidates
}

#' @rdname eqed-methods
#' @export
plot.qtlmech_eqed <- function(x, target = NULL, directions = NULL, n_loci = 10, ...) {
  check_eqed(x)
  check_number(n_loci, min = 1, whole = TRUE)
  target <- chosen_target(x, target)
  own <- keep_rows(x$candidates, x$candidates$target %in% target & !is.na(x$candidates$rank))
  shown <- utils::head(unique(own$locus[order(own$p)]), n_loci)
  steps <- if (length(target) > 0 && x$method %in% circuit_methods) {
    find_pathways(x, target, directions)
  }
  given <- utils::modifyList(list(main = gene_labels(target, x$genes)), list(...))
  if (any(steps$locus %in% shown)) {
    plot_pathways(pathway_graph(keep_rows(steps, steps$locus %in% shown), x$genes), given)
  } else if (is.null(steps) && nrow(own) > 0) {
    plot_shares(keep_rows(own, own$locus %in% shown), shown, x$genes, given)
  } else {
    open_plot(given, xlim = 0:1, ylim = 0:1, axes = FALSE, xlab = "", ylab = "")
    graphics::text(0.5, 0.5, "No path from a candidate to the target")
  }
  invisible(x)
}

#' @rdname eqed-methods
#' @exportS3Method igraph::as.igraph
as.igraph.qtlmech_eqed <- function(x, target = NULL, # nolint: object_name_linter.
                                   directions = NULL, ...) {
  check_circuits(x)
  check_no_dots(...)
  target <- chosen_target(x, target)
  steps <- if (length(target) > 0) find_pathways(x, target, directions) else no_steps
  graph <- pathway_graph(steps, x$genes)
  igraph::graph_from_data_frame(graph$edges, vertices = graph$nodes)
}

# The name of a target, or none if nothing was scored.
chosen_target <- function(fit, target) {
  if (!is.null(target)) {
    return(resolve_target(fit, target))
  }
  ranked <- which(!is.na(fit$candidates$rank))
  fit$candidates$target[ranked[which.min(fit$candidates$p[ranked])]]
}

# The union of some routes. An edge in the circuits of several loci keeps its largest current.
pathway_graph <- function(steps, genes) {
  edges <- steps[c("from", "to", "type", "current")]
  edges <- keep_rows(edges, order(-edges$current))
  names <- unique(c(steps$from, steps$to))
  role <- c("target", "link", "candidate")[1 + names %in% steps$from + names %in% steps$gene]
  list(
    edges = keep_rows(edges, !duplicated(edges[1:3])),
    nodes = data.frame(name = names, label = gene_labels(names, genes), role = role)
  )
}
