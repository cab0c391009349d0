#' Simulate hotspots with a planted causal gene
#'
#' Simulates a cross for [explain_hotspots()], with one hotspot on each chromosome. Its variant lies
#' in a gene, between the markers, and changes the activity of a transcription factor and so of its
#' targets. As in real data, a quarter of all genes have a cis eQTL that causes nothing, hidden
#' factors correlate genes, and a tenth are not measured. The known network lacks 30% of the true
#' links and has as many false ones, and some proteins have far more partners than others.
#'
#' @param n_individuals,n_genes,n_chr The size of the study. Genes lie 0.7 cM apart, as in yeast,
#'   and every third has a marker.
#' @param cis The chance that a causal gene acts through its expression, and not its protein.
#' @param routes The chances that it is the factor `"itself"`, is known to `"bind"` it, or has an
#'   `"unknown"` route to it.
#' @param effect The difference in activity between genotypes, in its other standard deviations.
#' @return A study. Its element `truth` is a list of the `network`, the `ppi`, and the `causes`:
#'   each `gene`, its `chr` and `pos`, whether it acts in `cis`, its `route` and its `tf`.
#' @examples
#' set.seed(1)
#' simulate_hotspots(n_genes = 600, n_chr = 2)$truth$causes
#' @export
simulate_hotspots <- function(n_individuals = 112, n_genes = 2000, n_chr = 5, cis = 0.5,
                              routes = c(itself = 0.2, bind = 0.4, unknown = 0.4), effect = 2) {
  check_number(n_chr, min = 1, max = 100, whole = TRUE)
  check_number(n_genes, min = 100 * n_chr, max = 1e5, whole = TRUE)
  check_number(cis, max = 1)
  check_number(effect)
  lapply(routes, check_number, arg = "routes")
  check_number(sum(routes), min = 1e-9)
  names(routes) <- resolve_names(
    rlang::names2(routes), c("itself", "bind", "unknown"), "route", "routes", distinct = FALSE
  )
  base <- simulate_study(
    n_individuals, n_genes, 1, n_chr = n_chr, chr_length = 0.7 * n_genes / n_chr, linked = 0
  )
  dosages <- base$genotypes$regions$A$probabilities[, 2, ]
  dimnames(dosages) <- list(base$ids, base$markers$marker)
  genes <- data.frame(
    gene = numbered("gene", n_genes), chr = base$markers$chr, start = base$markers$pos
  )

  causal <- vapply(
    chromosome_rows(base$markers), function(rows) rows[sample.int(length(rows), 1)], 0L
  )
  causes <- data.frame(
    gene = genes$gene[causal], chr = genes$chr[causal], pos = genes$start[causal],
    cis = stats::runif(n_chr) < cis, route = sample(names(routes), n_chr, TRUE, routes)
  )
  factors <- sample(genes$gene[-causal], max(n_genes %/% 40, 2 * n_chr))
  factors[which(causes$route == "itself")] <- causes$gene[causes$route == "itself"]
  causes$tf <- factors[seq_len(n_chr)]
  links <- random_edges(factors, genes$gene[-causal], 1.2 * n_genes)
  values <- hotspot_expression(
    dosages - 0.5, genes$gene, factors, links, causal, causes$cis, effect
  )

  measured <- stats::runif(n_genes) > 0.1 | seq_len(n_genes) %in% causal[causes$cis]
  typed <- seq_len(n_genes) %% 3 == 0
  study <- suppressMessages(make_study(
    dosages[, typed], values[, measured], base$markers[typed, c("marker", "chr", "pos")], genes
  ))
  known <- rbind(
    links[stats::runif(nrow(links)) > 0.3, ], random_edges(factors, genes$gene, 0.36 * n_genes)
  )
  popular <- sample(genes$gene, 10 * n_genes, TRUE, stats::rlnorm(n_genes))
  binding <- causes[causes$route == "bind", ]
  ppi <- rbind(
    data.frame(from = binding$gene, to = binding$tf), random_edges(popular, popular, 3 * n_genes)
  )
  study$truth <- suppressMessages(
    list(causes = causes, network = as_network(known), ppi = as_network(ppi))
  )
  study
}

random_edges <- function(from, to, count) {
  edges <- data.frame(from = sample(from, count, TRUE), to = sample(to, count, TRUE))
  keep_rows(edges, edges$from != edges$to)
}

# The first factors follow the `causal` genes. `g` has each gene's own centred genotype.
hotspot_expression <- function(g, genes, factors, links, causal, in_cis, effect) {
  noise <- function(columns, sd = 1, rows = nrow(g)) {
    matrix(stats::rnorm(rows * columns, sd = sd), rows)
  }
  by_column <- function(values, factors) values * rep(factors, each = nrow(values))
  cis_effects <- (stats::runif(length(genes)) < 0.25) * (0.5 + stats::rexp(length(genes)))
  cis_effects[causal] <- in_cis * (1.5 + stats::rexp(length(causal)))
  # A cause passes on its own variation, but not the error of measuring it.
  own <- noise(length(genes), 0.6) + by_column(g, cis_effects)
  hidden <- noise(5)
  values <- own + hidden %*% noise(length(genes), 0.25, 5) + noise(length(genes))

  activities <- noise(length(factors), 0.75) + hidden %*% noise(length(factors), 0.3, 5)
  driven <- seq_along(causal)
  cause <- g[, causal, drop = FALSE]
  cause[, in_cis] <- by_column(own[, causal[in_cis], drop = FALSE], 1 / cis_effects[causal[in_cis]])
  activities[, driven] <- activities[, driven] + effect * cause
  weights <- sample(c(-1, 1), nrow(links), TRUE) * stats::runif(nrow(links), 0.3, 1.2)
  responses <- t(rowsum(t(activities)[match(links$from, factors), ] * weights, links$to))
  colnames(values) <- genes
  values[, colnames(responses)] <- values[, colnames(responses)] + responses
  values
}
