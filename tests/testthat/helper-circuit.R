# Plain-R oracles for circuits and eQED, and small inputs for them.

random_circuit <- function(nodes, edges, orders, directed) {
  names <- paste0("n", seq_len(nodes))
  # A chain to the ground gives every node a path.
  data.frame(
    from = c(names[-1], sample(names, edges, TRUE)),
    to = c(names[-nodes], sample(names, edges, TRUE)),
    conductance = 10^runif(nodes - 1 + edges, -orders / 2, orders / 2),
    directed = runif(nodes - 1 + edges) < directed
  )
}

# The fewest steps to every node from `start`, or from every node to it.
oracle_steps <- function(edges, start, backwards = FALSE) {
  from <- c(edges$from, edges$to[!edges$directed])
  to <- c(edges$to, edges$from[!edges$directed])
  steps <- stats::setNames(numeric(length(start)), start)
  repeat {
    seen <- names(steps)
    new <- setdiff(if (backwards) from[to %in% seen] else to[from %in% seen], seen)
    if (length(new) == 0) {
      return(steps)
    }
    steps[new] <- max(steps) + 1
  }
}

# The least dissipation under Kirchhoff's law, in currents scaled by the root of the conductance.
oracle_currents <- function(edges, sources, ground) {
  testthat::skip_if_not_installed("quadprog")
  nodes <- intersect(
    names(oracle_steps(edges, names(sources))), names(oracle_steps(edges, ground, TRUE))
  )
  live <- edges$from %in% nodes & edges$to %in% nodes & edges$from != edges$to
  root <- sqrt(edges$conductance[live] / max(edges$conductance[live]))
  nodes <- setdiff(nodes, ground)
  laws <- root * (outer(edges$from[live], nodes, "==") - outer(edges$to[live], nodes, "=="))
  supply <- replace(numeric(length(nodes)), match(names(sources), nodes), sources)
  diodes <- diag(sum(live))[, edges$directed[live], drop = FALSE]
  # Without a little slack, quadprog takes a diode that must carry exactly 0 for a contradiction.
  scaled <- quadprog::solve.QP(
    diag(sum(live)), numeric(sum(live)), cbind(laws, diodes),
    c(supply, -1e-10 * sum(supply) / root[edges$directed[live]]), meq = length(nodes)
  )$solution
  replace(numeric(nrow(edges)), live, root * scaled)
}

net_outflow <- function(edges) {
  rowsum(c(edges$current, -edges$current), c(edges$from, edges$to))[, 1]
}

# 24 genes, of which the last two are not measured, and four targets with two loci each.
toy_eqed <- function(seed = 1, missing = 0) {
  withr::local_seed(seed)
  genes <- sprintf("g%02d", 1:24)
  values <- matrix(rnorm(30 * 22), 30) + rnorm(30) %o% rnorm(22)
  values[runif(length(values)) < missing] <- NA
  dimnames(values) <- list(sprintf("s%02d", 1:30), genes[1:22])
  pairs <- t(utils::combn(genes, 2))[sample.int(276, 30), ]
  network <- data.frame(tf = sample(genes[5:10], 60, TRUE), target = sample(genes, 60, TRUE))
  network <- unique(rbind(data.frame(tf = genes[5:8], target = genes[1:4]), network))
  list(
    study = quiet_study(
      traits = values, genes = data.frame(gene = genes, symbol = paste0("Sym", 1:24))
    ),
    loci = data.frame(
      target = rep(genes[1:4], each = 8), locus = rep(c("a", "b"), each = 4),
      gene = c(replicate(4, sample(genes[5:24], 8))), p = rep(10^-runif(8, 2, 9), each = 4)
    ),
    network = network[network$tf != network$target, ],
    ppi = data.frame(a = pairs[, 1], b = pairs[, 2])
  )
}

run_eqed <- function(inputs, ...) {
  inputs[...names()] <- list(...)
  suppressMessages(do.call(fit_eqed, inputs))
}

eqed_table <- function(inputs, ...) {
  as.data.frame(run_eqed(inputs, ...))
}

by_candidate <- function(table, loci) {
  table[match(do.call(paste, loci[1:3]), do.call(paste, table[1:3])), ]
}

oracle_correlations <- function(inputs, target) {
  genes <- unique(unlist(c(inputs$network[1:2], inputs$ppi[1:2])))
  values <- inputs$study$traits
  r <- abs(cor(values, values[, target], use = "pairwise"))[, 1][genes]
  stats::setNames(pmax(replace(r, is.na(r), median(r[genes != target], na.rm = TRUE)), 1e-3), genes)
}

oracle_edges <- function(inputs, target) {
  edges <- data.frame(
    from = c(inputs$network$tf, inputs$ppi$a), to = c(inputs$network$target, inputs$ppi$b),
    directed = rep(c(TRUE, FALSE), c(nrow(inputs$network), nrow(inputs$ppi))),
    weight = if (is.null(inputs$ppi$weight)) 1 else c(inputs$network$weight, inputs$ppi$weight)
  )
  r <- oracle_correlations(inputs, target)
  edges$conductance <- edges$weight * (r[edges$from] + r[edges$to]) / 2
  edges[edges$from != target & (edges$directed | edges$to != target), ]
}

# The network's edges with their currents, for some loci of one target together.
oracle_circuit <- function(inputs, loci) {
  target <- loci$target[1]
  edges <- oracle_edges(inputs, target)
  loci <- loci[loci$gene %in% names(oracle_steps(edges, target, TRUE)), ]
  feeds <- data.frame(
    from = loci$locus, to = loci$gene, directed = TRUE, weight = NA,
    conductance = 1e4 * max(
      edges$conductance[edges$to %in% names(oracle_steps(edges, target, TRUE))]
    )
  )
  sources <- stats::setNames(-log10(loci$p), loci$locus)[unique(loci$locus)]
  cbind(
    edges, current = oracle_currents(rbind(edges, feeds), sources, target)[seq_len(nrow(edges))]
  )
}

# The expected visits of a search upstream, by one dense solve.
oracle_visits <- function(edges, starts) {
  genes <- names(starts)
  adjacency <- function(edges) {
    unclass(stats::xtabs(conductance ~ factor(from, genes) + factor(to, genes), edges))
  }
  by_column <- function(x) sweep(x, 2, pmax(colSums(x), 1e-300), "/")
  binding <- adjacency(edges[edges$directed, ])
  touching <- adjacency(edges[!edges$directed, ])
  onward <- 0.3 * by_column(binding + touching + t(touching))
  visits <- solve(diag(length(genes)) - onward, by_column(binding) %*% (starts / sum(starts)))
  stats::setNames(c(visits), genes)
}

# The chance that a self-avoiding walk back along `path` first meets each of `genes`.
oracle_walk <- function(edges, r, path, genes) {
  here <- path[length(path)]
  if (here %in% genes) {
    return(as.double(genes == here))
  }
  back <- c(edges$from[edges$to == here], edges$to[edges$from == here & !edges$directed])
  back <- back[!back %in% path]
  chances <- numeric(length(genes))
  for (gene in back) {
    chances <- chances + r[[gene]] / sum(r[back]) * oracle_walk(edges, r, c(path, gene), genes)
  }
  chances
}

yeast_annotation <- function(name) {
  path <- file.path(Sys.getenv("QTLMECH_DATA"), "yeast-annotation", paste0(name, ".csv.gz"))
  testthat::skip_if_not(file.exists(path), "QTLMECH_DATA has no yeast-annotation")
  utils::read.csv(path)
}
