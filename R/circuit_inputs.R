# Fits the networks and loci of eQED to a study, and lays them out for the C++ core.

# A table of target, locus, gene and p, as the user spells them.
as_loci <- function(loci) {
  if (!is.data.frame(loci) || any(vapply(loci, function(x) is.list(x) || is.matrix(x), NA))) {
    abort_input(
      "{.arg loci} must be a data frame of target, locus, gene and p, with a row per candidate.",
      i = "{.fn find_loci} makes one."
    )
  }
  check_candidate_count(nrow(loci))
  names_in <- function(values, what) {
    indexed <- index_names(values, what, "loci")
    indexed$names[indexed$at]
  }
  table <- data.frame(
    target = names_in(required_column(loci, c("target", "trait"), "loci"), "target"),
    locus = names_in(optional_column(loci, "locus", "loci") %||% rep(1, nrow(loci)), "locus"),
    gene = names_in(required_column(loci, "gene", "loci"), "gene")
  )
  p <- optional_column(loci, c("p", "pvalue", "p_value", "p.value", "pval"), "loci")
  if (is.null(p)) {
    note("{.arg loci} has no column {.field p}, so each locus injects 1, as if p were 0.1.")
  }
  table$p <- number_column(p, "the p-value", table$target, "loci") %||% rep(0.1, nrow(table))
  bad <- which(is.na(table$p) | table$p < 0 | table$p > 1)
  if (length(bad) > 0) {
    abort_input("{.field p} in {.arg loci} must be from 0 to 1, unlike in row {some(bad)}.")
  }
  table
}

# Sorted, with each candidate once, and with the smallest p-value of each locus.
distinct_candidates <- function(loci, spell) {
  loci$target <- spell(loci$target, "loci")
  loci$gene <- spell(loci$gene, "loci")
  loci <- keep_rows(loci, order(loci$target, loci$locus, loci$gene, method = "radix"))
  locus <- locus_numbers(loci)
  loci$p <- loci$p[order(locus, loci$p)][match(locus, locus)]
  repeated <- duplicated(data.table::rleid(locus, loci$gene))
  if (any(repeated)) {
    note("Dropped {with_commas(sum(repeated))} repeated {cli::qty(sum(repeated))}candidate{?s}.")
  }
  keep_rows(loci, !repeated)
}

# Numbers the pairs of target and locus in a sorted table.
locus_numbers <- function(loci) {
  data.table::rleid(loci$target, loci$locus)
}

# The sorted edges of both networks: from, to, conductance (the weight, at most 1) and directed.
pooled_edges <- function(network, ppi, regulatory, spell) {
  check_size(NROW(network) + NROW(ppi), "edges", "The edges", "Leave out the least certain.")
  edges <- usable_edges(network, "network", spell, directed = TRUE)
  if (nrow(edges) == 0) {
    abort_input("{.arg network} has no edge from a transcription factor to another gene.")
  }
  if (!is.null(ppi)) {
    ppi <- usable_edges(ppi, "ppi", spell, directed = FALSE)
    if (!is.null(regulatory)) {
      regulatory <- spell(regulatory, "regulatory")
      ppi <- keep_rows(ppi, ppi$from %in% regulatory & ppi$to %in% regulatory)
    }
    if (!any(c(ppi$from, ppi$to) %in% c(edges$from, edges$to))) {
      warn_input(
        "No protein interaction touches a gene of {.arg network}.",
        i = "Check the names in {.arg ppi} and {.arg regulatory}."
      )
    }
    edges <- list2DF(Map(c, edges, ppi))
  }
  edges$conductance <- relative_conductances(edges$conductance, edges, "weight", "network")
  edges
}

usable_edges <- function(network, arg, spell, directed) {
  weight <- if (all(is.na(network$weight))) rep(1, nrow(network)) else network$weight
  edges <- data.frame(
    from = spell(network$regulator, arg), to = spell(network$target, arg), conductance = weight,
    directed = rep(directed, nrow(network))
  )
  idle <- relative_conductances(weight, edges, "weight", arg) == 0 | edges$from == edges$to
  if (!directed) {
    names <- sort(unique(c(edges$from, edges$to)), method = "radix")
    turned <- match(edges$from, names) > match(edges$to, names)
    edges[turned, c("from", "to")] <- edges[turned, c("to", "from")]
  }
  edges <- keep_rows(edges, !idle)
  edges <- keep_rows(edges, order(edges$from, edges$to, -edges$conductance, method = "radix"))
  edges <- keep_rows(edges, !duplicated(data.table::rleid(edges$from, edges$to)))
  if (nrow(edges) < nrow(network)) {
    note(
      "Dropped self-loops, repeats and edges of weight 0 from {.arg {arg}}:",
      "{with_commas(nrow(network) - nrow(edges))}."
    )
  }
  edges
}

# What the core needs of the edges and the study, with the `genes` that its indices stand for.
new_interactome <- function(edges, study) {
  genes <- sort(unique(c(edges$from, edges$to)), method = "radix")
  measured <- genes %in% colnames(study$traits)
  # This stops if few match.
  match_inputs(genes, colnames(study$traits), "genes", c("network", "study"), in_part = TRUE)
  expression <- unit_residuals(study, genes[measured])
  list(
    genes = genes, from = match(edges$from, genes) - 1L, to = match(edges$to, genes) - 1L,
    conductance = edges$conductance, directed = edges$directed, expression = expression,
    columns = match(genes, colnames(expression), nomatch = 0L) - 1L
  )
}

# Each individual's value as a static scan sees it, less its covariates, in columns of length 1.
# Traits that are left without variation are dropped.
unit_residuals <- function(study, traits) {
  data <- static_data(study, traits)
  values <- data$values[data$rows + 1, data$columns + 1, drop = FALSE]
  residuals <- residuals_on(covariate_basis(data$covariates, nrow(values)), values)
  size <- function(x) sqrt(colSums(x^2, na.rm = TRUE))
  varies <- size(residuals) > 1e-10 * size(values)
  (residuals / rep(size(residuals), each = nrow(values)))[, varies, drop = FALSE]
}

# The rows of a sorted table of loci that can carry current, as indices, with their `row` in it.
core_candidates <- function(loci, interactome) {
  index <- function(genes) match(genes, interactome$genes) - 1L
  candidates <- data.frame(
    row = seq_len(nrow(loci)), target = index(loci$target), locus = locus_numbers(loci),
    gene = index(loci$gene), current = abs(log10(pmax(loci$p, .Machine$double.xmin)))
  )
  regulated <- candidates$target %in% interactome$to[interactome$directed]
  keep_rows(candidates, which(regulated & candidates$gene != candidates$target))
}
