# Every way from `gene` to the target along the current, as rows of `edges`.
all_routes <- function(edges, gene, target) {
  if (gene == target) {
    return(list(integer()))
  }
  unlist(recursive = FALSE, lapply(which(edges$from == gene), function(row) {
    lapply(all_routes(edges, edges$to[row], target), function(rest) c(row, rest))
  }))
}

test_that("a pathway is the shortest route with the most current", {
  for (seed in 1:4) {
    inputs <- toy_eqed(seed)
    inputs$loci <- inputs$loci[!inputs$loci$gene %in% inputs$network$tf, ]
    method <- c("multi", "single")[seed %% 2 + 1]
    fit <- run_eqed(inputs, method = method, score = "current")
    found <- find_pathways(fit, "SYM2")
    expect_setequal(found$gene, subset(as.data.frame(fit), target == "g02" & rank == 1)$gene)
    for (route in split(found, found$gene)) {
      own <- subset(inputs$loci, target == "g02" & (method == "multi" | locus == route$locus[1]))
      edges <- subset(oracle_circuit(inputs, own), abs(current) > 1e-7)
      edges[edges$current < 0, 1:2] <- edges[edges$current < 0, 2:1]
      routes <- all_routes(edges, route$gene[1], "g02")
      totals <- vapply(routes, function(rows) sum(abs(edges$current[rows])), 0)
      best <- edges[routes[[order(lengths(routes), -totals)[1]]], ]
      expect_equal(route[c("step", "from", "to", "type", "current")], data.frame(
        step = seq_len(nrow(best)), best[1:2], type = ifelse(best$directed, "tf", "ppi"),
        current = abs(best$current)
      ), tolerance = 1e-6, ignore_attr = TRUE)
    }
  }
})

forked_fit <- function(...) {
  run_eqed(
    toy_eqed(), loci = data.frame(target = "g01", gene = "g09"), network = list(g05 = "g01"),
    ppi = data.frame(a = c("g09", "g09", "g10"), b = c("g05", "g10", "g05")), ...
  )
}

test_that("directions limit the protein interactions of a route", {
  fit <- forked_fit()
  expect_equal(find_pathways(fit, "g01")$to, c("g05", "g01"))
  expect_equal(find_pathways(fit, "g01", find_directions(fit)), find_pathways(fit, "g01"))
  detour <- data.frame(from = c("sym9", "g10", "g05"), to = c("g10", "g05", "g09"))
  expect_equal(find_pathways(fit, "g01", detour)$to, c("g10", "g05", "g01"))
  expect_equal(nrow(find_pathways(fit, "g01", detour[0, ])), 0)
  expect_refusal(find_pathways(fit, "g02"), "unknown target")
  expect_refusal(find_pathways(fit, c("g01", "g02")), "one name")
})

test_that("a fit prints, summarises and plots", {
  fit <- forked_fit()
  expect_output(print(fit), "4 genes, 1 transcriptional and 3 protein")
  expect_equal(summary(fit), data.frame(
    target = "g01", locus = "1", p = 0.1, n_candidates = 1L, n_scored = 1L, gene = "g09",
    symbol = "Sym9", share = 1
  ))
  withr::local_pdf(NULL)
  for (method in c("multi", "single", "walk", "path", "degree")) {
    fit <- run_eqed(toy_eqed(), method = method)
    expect_identical(expect_silent(plot(fit, "sym3", main = "{title}")), fit)
  }
})

test_that("pathways become a graph", {
  skip_if_not_installed("igraph")
  fit <- forked_fit()
  graph <- igraph::as.igraph(fit)
  expect_equal(igraph::V(graph)$role, c("candidate", "link", "target"))
  expect_equal(igraph::V(graph)$label, c("Sym9", "Sym5", "Sym1"))
  expect_equal(igraph::E(graph)$type, c("tf", "ppi"))
  expect_equal(igraph::ends(graph, 1:2), rbind(c("g05", "g01"), c("g09", "g05")))
  none <- igraph::as.igraph(fit, directions = find_directions(fit)[0, ])
  expect_equal(igraph::vcount(none), 0)
})
