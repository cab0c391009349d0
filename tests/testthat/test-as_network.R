edges <- data.frame(regulator = c("A", "A", "B"), target = c("x", "y", "x"))

test_that("every form gives the same edges", {
  expect_equal(as_network(list(A = c("x", "y"), B = "x", C = character())), edges)
  expect_equal(as_network(cbind(A = c(x = 1, y = 1), B = c(1, NA))), edges)
  expect_equal(as_network(data.frame(p = 0.1, Gene = edges$target, TF = edges$regulator)), edges)
  expect_equal(as_network(setNames(edges, c("left", "right"))), edges)
  expect_equal(as_network(setNames(edges[2:1], c("gene", "pathway"))), edges)
  expect_equal(
    as_network(data.frame(u = edges$target, v = edges$regulator, w = 1), "v", "u"), edges
  )
  expect_equal(as_network(edges[0, ]), edges[0, ])
  skip_if_not_installed("igraph")
  weighted <- cbind(edges, weight = c(1, 2, 3))
  expect_equal(as_network(igraph::graph_from_data_frame(weighted)), weighted)
})

test_that("signs and weights are kept", {
  signed <- cbind(edges, sign = c(1, -1, 1), weight = c(2, 1, 0.5))
  expect_equal(as_network(cbind(A = c(x = 2, y = -1), B = c(0.5, 0))), signed)
  table <- cbind(edges, mode = c("+", "-", "+"), score = signed$weight)
  expect_equal(as_network(table, sign = "mode", weight = "score"), signed)
})

test_that("repeated edges are counted, and lose a sign on which they disagree", {
  repeated <- cbind(edges[c(1:3, 1, 2), ], sign = c(1, 1, 1, 1, -1))
  expect_message(network <- as_network(repeated), "Dropped 2 repeated edges")
  expect_equal(network, cbind(edges, sign = c(1, NA, 1)))
})

test_that("a table whose ends are unclear asks for them", {
  expect_refusal(as_network(data.frame(u = "A", v = "x", w = 1)), "\"u\", \"v\", \"w\".*from =")
  expect_refusal(as_network(edges, from = "tf"), "no column \"tf\"")
  expect_refusal(as_network(diag(2)), "row names")
  expect_refusal(as_network(list("x")), "no name")
  expect_refusal(as_network(cbind(edges, sign = "up")), "\"up\", which is not a number")
})

test_that("a matrix that was read as a table is a matrix, and nested lists are refused", {
  table <- data.frame(gene = c("x", "y", "z"), A = c(1, 1, 0), B = c(1, 0, 0))
  expect_equal(as_network(table), edges)
  expect_equal(as_network(data.frame(table, row.names = "gene")), edges)
  expect_refusal(as_network(list(A = c(x = 1, y = -1))), "vector of genes")
  expect_refusal(as_network(list2DF(list(set = "A", gene = list(c("x", "y"))))), "list as a column")
})
