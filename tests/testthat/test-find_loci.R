# Markers 80 kb apart, of which the second and third are identical, and 38 genes, 6 of them
# measured.
placed_tables <- function(...) {
  tables <- toy_tables(traits = 6, effect = 2, ...)
  tables$genotypes[, 3] <- tables$genotypes[, 2]
  tables$markers$pos <- tables$markers$pos * 1e4
  start <- rep(seq(41000, 491000, 25000), 2)
  tables$genes <- data.frame(
    gene = paste0("g", 1:38), chr = rep(1:2, each = 19), start = start, end = start + 3000
  )
  tables
}

candidate_keys <- function(loci) paste(loci$target, loci$locus, loci$gene)

test_that("the default takes the genes in each eQTL's interval", {
  tables <- placed_tables()
  scan <- run_scan(toy_study(tables), "lm", n_perm = 50)
  pairs <- merge(find_eqtls(scan), tables$genes, by = "chr")
  pairs <- pairs[pairs$end >= pairs$ci_lo & pairs$start <= pairs$ci_hi, ]
  loci <- find_loci(scan)
  expect_named(loci, c("target", "locus", "gene", "p"))
  expect_gt(nrow(loci), 20)
  expected <- paste(pairs$trait, pairs$marker, pairs$gene)
  expect_setequal(candidate_keys(loci), expected)
  expect_equal(log(loci$p), log(pairs$p[match(candidate_keys(loci), expected)]))
  expect_identical(find_loci(scan, lod = 500), loci[0, ])
})

test_that("the paper's rule agrees with lm() at each gene's nearest marker", {
  tables <- placed_tables(missing = 0.05)
  markers <- tables$markers
  same <- c(FALSE, colSums(tables$genotypes[, -1] != tables$genotypes[, -12]) == 0)
  locus <- markers$marker[cummax(1:12 * !(same & duplicated(markers$chr)))]
  pairs <- merge(data.frame(target = paste0("g", 1:6)), tables$genes)
  distances <- pmax(outer(pairs$start, markers$pos, "-"), -outer(pairs$end, markers$pos, "-"))
  distances[outer(pairs$chr, markers$chr, "!=")] <- Inf
  pairs$locus <- locus[max.col(-distances, "first")]
  pairs$p <- mapply(function(target, marker) {
    anova(lm(tables$traits[[target]] ~ tables$genotypes[, marker]))[1, 5]
  }, pairs$target, pairs$locus)
  pairs <- pairs[pairs$p <= 0.05 & apply(distances, 1, min) <= 20000, ]

  study <- toy_study(tables)
  loci <- find_loci(run_scan(study, "lm"), "marker", window = 20000)
  expect_setequal(candidate_keys(loci), candidate_keys(pairs))
  expect_equal(log(loci$p), log(pairs$p[match(candidate_keys(loci), candidate_keys(pairs))]))
  expect_identical(find_loci(run_scan(study, "lm", keep_lod = FALSE), "marker", window = 2e4), loci)
  expect_identical(find_loci(run_scan(study, "lm"), "marker", p = 0), loci[0, ])
})

test_that("without eQTLs, the paper's rule passes loci at its level, and the default none", {
  withr::local_seed(1)
  scan <- scan_eqtl(simulate_study(n_traits = 300, linked = 0))
  pairs <- function(p) nrow(unique(find_loci(scan, "marker", p = p)[1:2]))
  expect_close(pairs(0.05) / pairs(1), 0.05, 0.006)
  expect_equal(nrow(find_loci(scan)), 0)
})

test_that("a hotspot pairs its trans targets with the genes under it, whatever the map's unit", {
  tables <- placed_tables()
  scan <- run_scan(toy_study(tables), "lm", n_perm = 50)
  hotspots <- data.frame(hotspot = "{h}", chr = 2, start = 8e4, end = 40e4)
  loci <- find_loci(scan, hotspots = hotspots, window = 15000)
  eqtls <- subset(find_eqtls(scan, hotspots = hotspots), !is.na(hotspot) & type == "trans")
  genes <- subset(tables$genes, chr == 2 & end >= 65000 & start <= 415000)$gene
  expect_gt(nrow(eqtls), 0)
  expect_setequal(candidate_keys(loci), outer(eqtls$trait, genes, paste, sep = " {h} "))
  by_marker <- find_loci(scan, "marker", hotspots = hotspots, window = 15000)
  expect_equal(by_candidate(by_marker, loci), loci, ignore_attr = TRUE)
  for (method in c("interval", "marker")) {
    expect_identical(find_loci(scan, method, hotspots = hotspots[0, ]), loci[0, ])
  }

  tables$markers <- transform(tables$markers, bp = pos, pos = pos / 1e4)
  in_cm <- run_scan(toy_study(tables), "lm", n_perm = 50)
  hotspots[c("start", "end")] <- list(8, 40)
  expect_equal(find_loci(in_cm, hotspots = hotspots, window = 15000), loci)
})

test_that("time courses work, and genes need positions", {
  scan <- run_scan(example_study(), "mptga_robust")
  eqtls <- find_eqtls(scan, lod = 8)
  loci <- find_loci(scan, lod = 8)
  expect_equal(
    loci$p, eqtls$p[match(paste(loci$target, loci$locus), paste(eqtls$trait, eqtls$marker))]
  )
  expect_lte(max(find_loci(scan, "marker", p = 1e-4)$p), 1e-4)
  expect_refusal(find_loci(scan), "no permutations")
  expect_refusal(find_loci(run_scan(toy_study(), "lm"), "marker"), "gene positions")
})
