test_that("currents equal quadprog's on random networks of resistors and diodes", {
  withr::local_seed(1)
  errors <- vapply(1:150, function(run) {
    nodes <- sample(4:30, 1)
    edges <- random_circuit(nodes, sample(3 * nodes, 1), sample(c(0, 3, 6, 8), 1), runif(1))
    sources <- stats::setNames(runif(2), paste0("n", sample(2:nodes, 2))) * 10^runif(1, -3, 3)
    found <- solve_circuit(edges, sources, "n1")$current
    max(abs(found - oracle_currents(edges, sources, "n1"))) / sum(sources)
  }, 0)
  expect_lt(max(errors), 1e-7)
})

test_that("without diodes, currents equal the Laplacian's", {
  withr::local_seed(2)
  edges <- random_circuit(200, 500, 6, 0)
  nodes <- paste0("n", 2:200)
  incidence <- outer(edges$from, nodes, "==") - outer(edges$to, nodes, "==")
  potentials <- solve(crossprod(incidence, edges$conductance * incidence), 3 * (nodes == "n77"))
  expect_close(
    solve_circuit(edges, c(n77 = 3), "n1")$current, edges$conductance * incidence %*% potentials,
    1e-7
  )
})

test_that("long chains, lattices and the widest spread of conductances are solved", {
  withr::local_seed(3)
  chain <- random_circuit(20000, 0, 12, 0.5)
  expect_close(solve_circuit(chain, c(n20000 = 1), "n1")$current, rep(1, 19999), 1e-8)
  lattice <- rbind(random_circuit(900, 0, 12, 0.5), data.frame(
    from = paste0("n", 1:870), to = paste0("n", 31:900), conductance = 10^runif(870, -6, 6),
    directed = runif(870) < 0.5
  ))
  solved <- solve_circuit(lattice, c(n900 = 1), "n1")
  balance <- net_outflow(solved)
  expect_close(balance, (names(balance) == "n900") - (names(balance) == "n1"), 1e-8)
  expect_gte(min(solved$current[solved$directed]), 0)
})

test_that("row order, units and the way round of a resistor change nothing", {
  withr::local_seed(4)
  edges <- random_circuit(40, 90, 4, 0.5)
  expected <- solve_circuit(edges, c(n40 = 1, n9 = 2), "n1")$current
  rows <- sample(nrow(edges))
  expect_close(solve_circuit(edges[rows, ], c(n9 = 2, n40 = 1), "n1")$current, expected[rows], 1e-8)
  for (unit in c(1e-200, 1e200)) {
    scaled <- transform(edges, conductance = unit * conductance)
    expect_close(
      solve_circuit(scaled, c(n40 = 1, n9 = 2) / unit, "n1")$current * unit, expected, 1e-8
    )
  }
  edges[!edges$directed, 1:2] <- edges[!edges$directed, 2:1]
  turned <- solve_circuit(edges, c(n40 = 1, n9 = 2), "n1")$current
  expect_close(turned, ifelse(edges$directed, expected, -expected), 1e-8)
})

test_that("odd edges have defined currents", {
  edges <- data.frame(
    from = c("a", "a", "a", "a", "x", "t", "a"), to = c("t", "t", "a", "t", "y", "a", "{end}"),
    conductance = c(1, 3, 5, 0, 1, 9, 1), directed = c(rep(FALSE, 5), TRUE, FALSE), label = 1:7
  )
  solved <- solve_circuit(edges, c(a = 4, t = 1, x = 0), "t")
  expect_equal(solved, cbind(edges, current = c(1, 3, 0, 0, 0, 0, 0)))
  expect_equal(solve_circuit(edges, c(a = 5), c("t", "{end}"))$current, c(1, 3, 0, 0, 0, 0, 1))
  expect_equal(solve_circuit(edges, c(a = 0), "t")$current, numeric(7))
  expect_equal(solve_circuit(data.frame(from = 1:2, to = 2:3), c("1" = 2), 3)$current, c(2, 2))
  expect_equal(solve_circuit(edges[0, ], numeric(), "t"), solved[0, ])
})

test_that("bad circuits are refused with their cause", {
  edges <- data.frame(from = c("a", "t"), to = c("t", "{b}"), conductance = 1, directed = TRUE)
  solve_with <- function(...) solve_circuit(transform(edges, ...), c(a = 1), "t")
  expect_refusal(
    solve_circuit(edges, c("{b}" = 1), "t"), "No path leads from the source \"\\{b\\}\""
  )
  expect_refusal(solve_with(conductance = 0), "No path")
  for (bad in c(-1, NA, Inf)) {
    expect_refusal(
      solve_with(conductance = c(1, bad)), "negative, infinite or missing.*t to \\{b\\}"
    )
  }
  expect_refusal(solve_with(conductance = c(1, 1e-13)), "times the smallest")
  expect_refusal(solve_with(directed = c(TRUE, NA)), "TRUE or FALSE")
  expect_refusal(solve_with(from = c("a", NA)), "no first node")
  expect_refusal(solve_circuit(edges[-1], c(a = 1), "t"), "no column \"from\"")
  expect_refusal(solve_circuit(as.matrix(edges), c(a = 1), "t"), "data frame")
  expect_refusal(solve_circuit(edges, 1, "t"), "no name")
  expect_refusal(solve_circuit(edges, c(a = -1), "t"), "0 or more")
  expect_refusal(solve_circuit(edges, c(a = 1, a = 1), "t"), "repeats")
  expect_refusal(solve_circuit(edges, c(z = 1), "t"), "unknown node")
  expect_refusal(solve_circuit(edges, c(a = 1), "z"), "unknown node")
})

test_that("too many edges or candidates are refused at once", {
  rows <- function(count) list2DF(list(from = seq_len(count)))
  expect_refusal(solve_circuit(rows(1e7 + 1), c(a = 1), "t"), "limit is 10,000,000")
  expect_refusal(run_eqed(toy_eqed(), loci = rows(5e7 + 1)), "limit is 50,000,000")
})
