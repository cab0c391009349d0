#' Test gene lists for enrichment in gene sets
#'
#' Gives the upper tail of the hypergeometric distribution, which is a one-sided Fisher's exact
#' test. Genes outside the universe are left out of both the lists and the sets.
#'
#' @param genes A vector of genes, a named list of such vectors, or a table from
#'   `find_eqtls(hotspots = )`, which gives the list of each hotspot.
#' @param sets The gene sets, in any form that [as_network()] takes.
#' @param universe The genes that could have been in a list. A table from [find_eqtls()] brings the
#'   scanned traits, and lets `sets` use their symbols. Otherwise the default is all genes in
#'   `sets`, which overstates enrichment if some of them were not measured.
#' @return A data frame with a row for each `query` and `set`, the lowest p-value first: their
#'   `overlap`, the overlap `expected` by chance, the ratio `fold`, the `p`-value, and the
#'   Benjamini-Hochberg `q`-value over all rows.
#' @examples
#' sets <- list(early = paste0("g", 1:10), late = paste0("g", 8:40))
#' test_enrichment(paste0("g", c(1:6, 50)), sets, universe = paste0("g", 1:100))
#' @export
test_enrichment <- function(genes, sets, universe = NULL) {
  with_notes({
    sets <- network_of(sets, "sets")
    queries <- as_queries(genes)
    known <- attr(genes, "universe")
    universe <- as_universe(universe, known, sets, is.data.frame(genes))
    in_universe <- function(names, arg) {
      if (length(names) == 0) {
        return(integer())
      }
      match_inputs(
        as_trait_names(names, known), universe, "genes", c(arg, "universe"), tolower, in_part = TRUE
      )
    }
    listed <- in_universe(queries$gene, "genes")
    if (anyNA(listed)) {
      note(
        "Left out genes that are not in the universe: {some(unique(queries$gene[is.na(listed)]))}."
      )
    }
    enrichment_table(
      memberships(queries$query, listed),
      memberships(sets$regulator, in_universe(sets$target, "sets")),
      length(universe)
    )
  })
}

as_queries <- function(genes) {
  if (is.data.frame(genes)) {
    queries <- data.frame(
      query = required_column(genes, "hotspot", "genes"),
      gene = as_names(required_column(genes, c("trait", "gene"), "genes"))
    )
    return(queries[order(queries$query, na.last = NA, method = "radix"), ])
  }
  lists <- if (is.list(genes)) genes else list(genes = genes)
  check_unique(rlang::names2(lists), "name", "genes")
  edges <- list_edges(lists, "genes")
  data.frame(query = edges$regulator, gene = edges$target)
}

as_universe <- function(universe, known, sets, from_table) {
  if (!is.null(universe)) {
    check_selection(universe, "universe")
    return(unique(as_trait_names(as_names(universe), known)))
  }
  if (!is.null(known)) {
    return(known$trait)
  }
  if (from_table) {
    abort_input(
      "{.arg genes} no longer knows which traits were scanned.",
      i = "Give {.arg universe}, or pass the table as {.fn find_eqtls} returned it."
    )
  }
  note("Without {.arg universe}, all genes in {.arg sets} are taken for it.")
  unique(sets$target)
}

# The `names` of the groups that have genes, and each one's distinct `genes`.
memberships <- function(group, gene) {
  names <- unique(group[!is.na(gene)])
  list(
    names = names,
    genes = lapply(split(gene[!is.na(gene)], match(group[!is.na(gene)], names)), unique)
  )
}

enrichment_table <- function(queries, sets, total) {
  set_of <- rep(seq_along(sets$genes), lengths(sets$genes))
  members <- unlist(sets$genes, use.names = FALSE)
  overlap <- as.integer(unlist(lapply(queries$genes, function(genes) {
    tabulate(set_of[members %in% genes], length(sets$genes))
  })))
  query <- rep(seq_along(queries$genes), each = length(sets$genes))
  set <- rep(seq_along(sets$genes), length(queries$genes))
  drawn <- unname(lengths(queries$genes))[query]
  size <- unname(lengths(sets$genes))[set]
  expected <- drawn * (size / total)
  log_p <- stats::phyper(overlap - 1, size, total - size, drawn, lower.tail = FALSE, log.p = TRUE)
  p <- pmax(exp(log_p), .Machine$double.xmin)
  table <- data.frame(
    query = queries$names[query], set = sets$names[set], overlap = overlap, expected = expected,
    fold = overlap / expected, p = p, q = stats::p.adjust(p, "BH")
  )
  keep_rows(table, order(log_p, query, table$set, method = "radix"))
}
