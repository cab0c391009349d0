driven_scan <- function(times = NULL) {
  study <- withr::with_seed(1, simulate_study(
    150, 100, 400, times = times, hotspot = 0.5, effect = 2, driver = TRUE, strength = 1
  ))
  run_scan(study, if (is.null(times)) "lm" else "mptga_robust", n_perm = 30)
}

test_that("the planted driver ranks first and is the only key gene", {
  for (times in list(NULL, 1:6)) {
    genes <- find_causal_genes(driven_scan(times))
    expect_named(genes, c(
      "hotspot", "gene", "symbol", "rank", "n_tested", "n_causal", "n_partial", "mediated", "key"
    ))
    expect_gt(nrow(genes), 2)
    expect_equal(genes$rank, seq_len(nrow(genes)))
    expect_equal(genes$gene[1], "gene200")
    expect_equal(genes$key, genes$rank == 1)
    expect_gt(genes$mediated[1], 0.9)
  }
})

test_that("counts equal test_causality(), and the mediated share equals lm()", {
  scan <- driven_scan()
  own <- data.frame(hotspot = "mine", chr = "chr3", start = 40, end = 55)
  gene <- find_causal_genes(scan, own, candidates = list(mine = "GENE200"), reliability = 0.9)
  targets <- with(find_eqtls(scan, hotspots = own), trait[!is.na(hotspot) & type == "trans"])
  calls <- test_causality(
    scan$study, "gene200", targets, "m050", c("causal", "independent", "partial_causal"),
    reliability = 0.9
  )$call
  expect_equal(
    unlist(gene[c("n_tested", "n_causal", "n_partial")], use.names = FALSE),
    c(length(targets), sum(calls == "causal"), sum(calls == "partial_causal"))
  )
  g <- qtl::pull.geno(as_cross(scan$study))[, "m050"]
  x <- scan$study$traits[, "gene200"]
  removed <- apply(scan$study$traits[, targets], 2, function(y) {
    1 - (logLik(lm(y ~ x + g)) - logLik(lm(y ~ x))) / (logLik(lm(y ~ g)) - logLik(lm(y ~ 1)))
  })
  expect_equal(gene$mediated, mean(pmax(removed, 0)))
})

test_that("a hotspot without a cis gene has no rows, and says so", {
  scan <- driven_scan()
  nowhere <- data.frame(chr = 1, start = 500, end = 600)
  expect_message(genes <- find_causal_genes(scan, nowhere), "No candidate gene.*\"1\"")
  expect_equal(nrow(genes), 0)
})

test_that("candidates are required without positions, and must be known", {
  scan <- driven_scan()
  expect_refusal(find_causal_genes(scan, candidates = "ghost"), "unknown trait: \"ghost\"")
  expect_refusal(find_causal_genes(scan, candidates = list("9" = "gene200")), "unknown hotspot")
  expect_refusal(find_causal_genes(scan, trnd = "none"), "Unknown argument: \"trnd\"")
  expect_refusal(find_causal_genes(scan, data.frame(chr = 3, start = 9, end = 1)), "not after")
  astray <- data.frame(chr = 3, start = 40, end = 55, marker = "m001")
  expect_refusal(find_causal_genes(scan, astray), "another chromosome")
  scan$study["genes"] <- list(NULL)
  expect_refusal(find_causal_genes(scan), "Name `candidates`")
  expect_equal(find_causal_genes(scan, candidates = c("gene001", "gene200"))$gene[1], "gene200")
})
