#' Trace the paths from a target's loci to the target
#'
#' For the best gene of each locus, finds the shortest route that follows the current to the target.
#' Of several, it takes the one with the most current in all. The best gene is the highest ranked
#' that carries any current; genes that tie all get a route.
#'
#' @inheritParams find_directions
#' @param target One target of the fit, by trait, gene id or symbol.
#' @param directions A table of `from` and `to`, such as the first rows of [find_directions()].
#'   Routes then use only these protein interactions, and only in these directions. A gene that is
#'   left without a route has no rows.
#' @return A data frame with a row for each `step` of each `gene`'s route: the edge's `from` and
#'   `to`, its `type` (`"tf"` or `"ppi"`), its `current`, and the `locus`. A gene that is best at
#'   several loci appears once, for the strongest.
#' @seealso [plot()][eqed-methods] and `igraph::as.igraph()` for a fit.
#' @examples
#' set.seed(1)
#' study <- simulate_pathways()
#' loci <- find_loci(scan_eqtl(study, threads = 2))
#' fit <- fit_eqed(study, loci, study$truth$network, study$truth$ppi, threads = 2)
#' find_pathways(fit, loci$target[1])
#' @export
find_pathways <- function(fit, target, directions = NULL) {
  check_circuits(fit)
  target <- resolve_target(fit, target)
  allowed <- allowed_steps(fit, directions)
  own <- keep_rows(fit$candidates, fit$candidates$target == target)
  best <- best_carriers(own)
  circuits <- if (fit$method == "multi") list(own$locus) else unique(best$locus)
  routes <- lapply(circuits[nrow(best) > 0], function(loci) {
    edges <- circuit_edges(fit, keep_rows(own, own$locus %in% loci))
    onward <- steps_towards(keep_rows(edges, allowed(edges)), target)
    Map(follow_route, best$gene, best$locus, list(onward))[best$locus %in% loci]
  })
  do.call(rbind, c(list(no_steps), unname(unlist(routes, recursive = FALSE))))
}

no_steps <- data.frame(
  gene = character(), step = integer(), from = character(), to = character(), type = character(),
  current = numeric(), locus = character()
)

# Gives names their spelling in a fit.
spell_as_fit <- function(fit, names, arg) {
  known <- unique(c(fit$interactome$genes, fit$candidates$target))
  gene_speller(known, fit$genes, names)(names, arg)
}

resolve_target <- function(fit, target) {
  check_selection(target, "target")
  if (length(target) > 1) {
    abort_input("{.arg target} must be one name.")
  }
  target <- spell_as_fit(fit, as_names(target), "target")
  if (nrow(fit$candidates) == 0) {
    return(target)
  }
  resolve_names(target, unique(fit$candidates$target), "target", "target", identity)
}

# A function that says which edges a route may take.
allowed_steps <- function(fit, directions) {
  if (is.null(directions)) {
    return(function(edges) rep(TRUE, nrow(edges)))
  }
  directions <- with_notes(network_of(directions, "directions"))
  ends <- lapply(directions[c("regulator", "target")], spell_as_fit, fit = fit, arg = "directions")
  if (nrow(directions) > 0) {
    match_inputs(
      unlist(ends), fit$interactome$genes, "genes", c("directions", "fit"), identity, in_part = TRUE
    )
  }
  key <- function(from, to) paste(from, to, sep = "\n")
  function(edges) {
    edges$type == "tf" | key(edges$from, edges$to) %in% key(ends$regulator, ends$target)
  }
}

# Among the candidates of one target, strongest locus first.
best_carriers <- function(candidates) {
  carriers <- keep_rows(candidates, which(candidates$current > 0 & !is.na(candidates$rank)))
  best <- keep_rows(carriers, carriers$rank == carriers$rank[match(carriers$locus, carriers$locus)])
  best <- keep_rows(best, order(best$p))
  keep_rows(best, !duplicated(best$gene))
}

# A fit keeps no circuit, so one is solved again when it is wanted.
circuit_edges <- function(fit, loci) {
  loci <- keep_rows(loci, order(loci$locus, loci$gene, method = "radix"))
  along_current(fit$interactome, solved(cpp_target_currents(
    fit$interactome, core_candidates(loci, fit$interactome), new_execution(1, "Solving")
  )))
}

# For each gene that can reach the target, the first edge of its best route.
steps_towards <- function(edges, target) {
  onward <- keep_rows(edges, FALSE)
  frontier <- list(from = target, total = 0)
  while (length(frontier$from) > 0) {
    edges <- keep_rows(edges, !edges$from %in% frontier$from)
    total <- edges$current + frontier$total[match(edges$to, frontier$from)]
    best_first <- order(-total, na.last = NA)
    taken <- best_first[!duplicated(edges$from[best_first])]
    onward <- rbind(onward, keep_rows(edges, taken))
    frontier <- list(from = edges$from[taken], total = total[taken])
  }
  onward
}

follow_route <- function(gene, locus, onward) {
  route <- integer()
  at <- match(gene, onward$from)
  while (!is.na(at)) {
    route <- c(route, at)
    at <- match(onward$to[at], onward$from)
  }
  if (length(route) > 0) {
    data.frame(gene = gene, step = seq_along(route), keep_rows(onward, route), locus = locus)
  }
}
