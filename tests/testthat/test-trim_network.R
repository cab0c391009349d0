# Liao et al.'s conditions, on the numerical rank of random affinities.
has_full_ranks <- function(links) {
  pattern <- unclass(table(links$target, links$regulator))
  affinities <- pattern * rnorm(length(pattern))
  without <- function(k) qr(affinities[pattern[, k] == 0, -k, drop = FALSE])$rank
  qr(affinities)$rank == ncol(pattern) && all(
    sapply(seq_len(ncol(pattern)), without) == ncol(pattern) - 1
  )
}

random_network <- function(regulators = 14, genes = 25) {
  sizes <- sample(1:8, regulators, TRUE)
  names(sizes) <- sprintf("r%02d", seq_len(regulators))
  as_network(lapply(sizes, function(size) paste0("g", sample.int(genes, size))))
}

test_that("a trimmed network has full numerical ranks, and only such a network is left whole", {
  withr::local_seed(1)
  whole <- 0
  for (trial in 1:60) {
    network <- random_network(sample(3:14, 1))
    trimmed <- suppressMessages(trim_network(network))
    expect_true(has_full_ranks(trimmed))
    expect_equal(nrow(trimmed) == nrow(network), has_full_ranks(network))
    expect_setequal(attr(trimmed, "dropped")$name, setdiff(network$regulator, trimmed$regulator))
    whole <- whole + (nrow(trimmed) == nrow(network))
  }
  expect_true(whole > 5 && whole < 55)
})

test_that("the order of edges does not decide what is dropped", {
  withr::local_seed(2)
  network <- random_network(20)
  trim <- function(rows) attr(suppressMessages(trim_network(network[rows, ])), "dropped")
  expect_equal(trim(sample(nrow(network))), trim(TRUE))
})

test_that("the regulator that another hides is dropped, with the reason", {
  network <- list(BIG = letters[1:6], INSIDE = c("a", "b"), OTHER = c("f", "g", "h"), ABSENT = "z")
  expect_message(
    trimmed <- trim_network(network, toupper(letters[1:8])), "INSIDE .*outside those of BIG"
  )
  expect_setequal(trimmed$regulator, c("BIG", "OTHER"))
  expect_equal(attr(trimmed, "dropped")$reason[1], "no measured target")
})

test_that("twins are found among the measured genes, and a lone target is pointed out", {
  network <- list("{A}" = c("a", "b", "x"), "{B}" = c("a", "b", "y"), C = "c")
  expect_message(
    trim_network(network, c("a", "b", "c")), "not separable.*[{]B[}] [(]the same targets as [{]A[}]"
  )
  expect_message(trim_network(network), "only one target.*\"C\"")
})

test_that("a gene needs fewer regulators than samples", {
  network <- list(A = c("all", "a"), B = c("all", "b"), C = c("all", "c"))
  expect_equal(nrow(suppressMessages(trim_network(network, n_samples = 4))), 6)
  trimmed <- suppressMessages(trim_network(network, n_samples = 3))
  expect_equal(trimmed$target, c("a", "b", "c"))
  expect_equal(attr(trimmed, "dropped")[1:2], data.frame(name = "all", type = "gene"))
  expect_refusal(trim_network(network, n_samples = 1), "n_samples")
})
