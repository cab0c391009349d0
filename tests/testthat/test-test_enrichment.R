test_that("p-values equal fisher.test() within the universe", {
  withr::local_seed(1)
  universe <- paste0("g", 1:300)
  sets <- lapply(c(a = 10, b = 50, c = 200), function(size) c(sample(universe, size), "outside"))
  queries <- list(
    first = c(sets$a[1:6], sample(universe, 20), "stray"), second = sample(universe, 90)
  )
  expect_message(
    found <- test_enrichment(queries, sets, universe), "not in the universe: \"stray\""
  )
  expected <- mapply(found$query, found$set, USE.NAMES = FALSE, FUN = function(query, set) {
    counts <- table(universe %in% queries[[query]], universe %in% sets[[set]])
    c(
      counts[2, 2], sum(counts[2, ]) * sum(counts[, 2]) / 300,
      fisher.test(counts, alternative = "greater")$p.value
    )
  })
  expect_named(found, c("query", "set", "overlap", "expected", "fold", "p", "q"))
  expect_equal(unname(t(found[c("overlap", "expected", "p")])), expected)
  expect_equal(found$q, p.adjust(found$p, "BH"))
  expect_false(is.unsorted(found$p))
})

test_that("a table of eQTLs brings its hotspots, universe and symbols", {
  scan <- run_scan(example_study(), "mptga_robust", n_perm = 20)
  eqtls <- find_eqtls(scan, hotspots = find_hotspots(scan))
  trans <- eqtls[eqtls$type == "trans", ]
  listed <- trans$trait[!is.na(trans$hotspot)]
  sets <- list(some = c(listed[1:8], "gene050"))
  expected <- test_enrichment(listed, sets, scan$traits)
  expect_equal(test_enrichment(trans, sets)[-1], expected[-1])
  expect_equal(
    test_enrichment(trans, list(some = sub("gene0*", "sim", sets$some)))[-1], expected[-1]
  )
  expect_refusal(test_enrichment(find_eqtls(scan), sets), "no column \"hotspot\"")
  expect_refusal(test_enrichment(eqtls[c("trait", "hotspot")], sets), "Give `universe`")
})

test_that("names that do not match are refused, and an empty list gives no rows", {
  expect_refusal(
    test_enrichment("g1", list(a = c("YAL1", "YAL2")), c("g1", "g2")), "\"YAL1\".*\"g1\""
  )
  expect_equal(nrow(test_enrichment(character(), list(a = "g1"), c("g1", "g2"))), 0)
})

test_that("sets may spell one gene in different cases", {
  found <- suppressMessages(
    test_enrichment(c("g1", "g2"), list(a = "g1", b = c("G1", "G2")), paste0("g", 1:9))
  )
  expect_equal(found$overlap, 2:1)
})
