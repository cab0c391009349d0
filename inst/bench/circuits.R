# The speed of eQED on the yeast networks, against Newton's method on Matrix's sparse Cholesky.
# Run from the package's folder, with QTLMECH_DATA set: Rscript inst/bench/circuits.R [full]
# Without "full", the single-locus model is timed on a sample of targets and scaled up.
source("inst/bench/yeast_networks.R")
set.seed(1)

# One locus's circuit as a table, cut down to the genes that can reach the target.
circuit_of <- function(locus) {
  target <- locus$target[1]
  r <- abs(cor(study$traits, study$traits[, target]))[, 1][networked]
  r <- stats::setNames(
    replace(r, is.na(r), median(r[networked != target], na.rm = TRUE)), networked
  )
  edges <- rbind(
    data.frame(from = binding$tf, to = binding$target, directed = TRUE),
    data.frame(from = ppi$a, to = ppi$b, directed = FALSE)
  )
  edges <- edges[edges$from != target & (edges$directed | edges$to != target), ]
  edges$conductance <- (pmax(r[edges$from], 1e-3) + pmax(r[edges$to], 1e-3)) / 2
  edges <- rbind(edges, data.frame(
    from = "locus", to = locus$gene, directed = TRUE, conductance = 1e4 * max(edges$conductance)
  ))
  graph <- igraph::graph_from_data_frame(
    rbind(edges[1:2], stats::setNames(edges[!edges$directed, 2:1], c("from", "to")))
  )
  live <- intersect(
    names(igraph::subcomponent(graph, "locus", "out")),
    names(igraph::subcomponent(graph, target, "in"))
  )
  list(edges = edges[edges$from %in% live & edges$to %in% live, ], ground = target)
}

# The peer keeps its symbolic factorisation between steps, and is not timed for pruning.
newton_on_cholesky <- function(circuit) {
  edges <- circuit$edges
  nodes <- unique(c(circuit$ground, edges$from, edges$to))
  incidence <- Matrix::sparseMatrix(
    match(c(edges$from, edges$to), nodes), rep(seq_len(nrow(edges)), 2),
    x = rep(c(1, -1), each = nrow(edges))
  )[-1, ]
  supply <- as.double(nodes[-1] == "locus")
  drop <- numeric(nrow(edges))
  factor <- NULL
  for (step in 1:50) {
    conducts <- !edges$directed | drop >= 0
    current <- edges$conductance * drop * conducts
    imbalance <- supply - as.vector(incidence %*% current)
    if (sum(abs(imbalance)) < 1e-9) {
      return(current)
    }
    weights <- ifelse(conducts, edges$conductance, 1e-6 * pmin(edges$conductance, 1))
    hessian <- Matrix::tcrossprod(incidence %*% Matrix::Diagonal(x = sqrt(weights)))
    factor <- if (is.null(factor)) {
      Matrix::Cholesky(hessian, super = NA)
    } else {
      Matrix::update(factor, hessian)
    }
    drop <- drop + as.vector(Matrix::crossprod(incidence, Matrix::solve(factor, imbalance)))
  }
  stop("The peer did not converge.")
}

pair <- pair_of(paper_loci)
circuits <- lapply(split(paper_loci, match(pair, sample(max(pair), 12))), circuit_of)
circuits <- Filter(function(circuit) nrow(circuit$edges) > 1000, circuits)
solve_here <- function(circuit) solve_circuit(circuit$edges, c(locus = 1), circuit$ground)$current
difference <- max(abs(
  unlist(lapply(circuits, solve_here)) - unlist(lapply(circuits, newton_on_cholesky))
))

targets <- unique(paper_loci$target)
sampled <- if ("full" %in% commandArgs(TRUE)) targets else sample(targets, 60)
some_loci <- paper_loci[paper_loci$target %in% sampled, ]
yeast <- time_jobs(rounds = 1, list(
  multi = function() fit_yeast(paper_loci, "multi"),
  single = function() solved <<- fit_yeast(some_loci, "single")$flows$circuits
))
memory <- peak_megabytes()

# A network with hubs, of `scale` times yeast's size, and 200 targets that each have one locus.
simulated_job <- function(scale) {
  study <- simulate_study(n_markers = 5, n_traits = 4500 * scale, linked = 0)
  genes <- colnames(study$traits)
  hubs <- function(among, count) sample(genes[seq_len(among)], count, TRUE, seq_len(among)^-0.5)
  network <- data.frame(tf = hubs(176 * scale, 11000 * scale))
  network$target <- sample(genes, nrow(network), TRUE)
  ppi <- data.frame(a = hubs(2000 * scale, 13000 * scale), b = hubs(2000 * scale, 13000 * scale))
  loci <- data.frame(
    target = rep(sample(unique(network$target), 200), each = 4), gene = sample(ppi$a, 800)
  )
  function() fit_eqed(study, loci, network, ppi, "single")
}
times <- c(yeast, time_jobs(rounds = 3, list(
  peer = function() lapply(circuits, newton_on_cholesky),
  solve_circuit = function() lapply(circuits, solve_here),
  yeast_size = simulated_job(1), ten_times = simulated_job(10)
)))

cat(length(circuits), "circuits for the peer and for solve_circuit()\n")
cat(length(targets), "targets;", max(pair), "pairs;", solved, "single circuits timed\n")
with(as.list(times), report(
  times,
  at_most("largest difference from the peer", difference, 1e-6),
  at_least("peer / a circuit of fit_eqed()", peer / length(circuits) / (single / solved), 20),
  at_least("the same, were the peer to use both cores perfectly",
           peer / 2 / length(circuits) / (single / solved), 20),
  at_most("seconds for all targets, multiple loci", multi, 30),
  at_most("minutes for 130,000 single circuits", single / solved * 130000 / 60, 10),
  at_most("peak megabytes", memory, 1000),
  at_most("cost of a network ten times larger", ten_times / yeast_size, 20)
))
