test_that("q-values and genome-wide p-values follow their definitions", {
  tables <- toy_tables(traits = 60, effect = 0.8)
  tables$markers <- transform(tables$markers, chr = 1, pos = 1:12)
  scan <- run_scan(toy_study(tables), "lm", n_perm = 50)
  eqtls <- find_eqtls(scan, fdr = 1)
  null <- unclass(as_scanoneperm(scan))
  fdr <- vapply(eqtls$lod, function(t) (1 + sum(null >= t)) / (51 * sum(eqtls$lod >= t)), 0)
  expected <- vapply(eqtls$lod, function(t) min(1, fdr[eqtls$lod <= t]), 0)
  expect_equal(eqtls$q, expected, tolerance = 2e-3)
  expect_true(all(eqtls$q >= expected - 1e-12))
  exceeding <- colSums(sweep(null[, eqtls$trait], 2, eqtls$lod, ">="))
  expect_equal(eqtls$p_genome, unname(1 + exceeding) / 51)

  expect_equal(find_eqtls(scan), eqtls[eqtls$q <= 0.05, ])
  expect_equal(find_eqtls(scan, alpha = 0.1)$trait, eqtls$trait[eqtls$p_genome <= 0.1])
  expect_equal(find_eqtls(scan, lod = 1)$trait, eqtls$trait[eqtls$lod >= 1])
  expect_equal(find_eqtls(scan, fdr = 0.05, lod = 1), find_eqtls(scan))
})

test_that("peaks and intervals follow the LOD profile", {
  study <- withr::with_seed(1, simulate_study(80, 120, 20, n_chr = 2, times = 1:5))
  scan <- run_scan(study, "mptga_robust")
  for (drop in list(NULL, 1)) {
    eqtls <- find_eqtls(scan, lod = 0, drop = drop)
    expect_equal(nrow(eqtls), 40)
    expect_false(is.unsorted(-eqtls$lod))
    expected <- t(mapply(eqtls$trait, eqtls$chr, USE.NAMES = FALSE, FUN = function(trait, chr) {
      own <- study$markers$chr == chr
      lods <- scan$lod[own, trait]
      within <- range(which(lods >= max(lods) - (drop %||% (qchisq(0.95, 4) / (2 * log(10))))))
      c(max(lods), study$markers$pos[own][pmin(pmax(within + c(-1, 1), 1), 60)])
    }))
    expect_equal(unname(as.matrix(eqtls[c("lod", "ci_lo", "ci_hi")])), expected)
  }
})

test_that("tied markers give one peak at the middle one, inside an interval over all", {
  tables <- toy_tables(traits = 1, effect = 0)
  tables$genotypes[, c(2, 3, 5)] <- tables$genotypes[, 2]
  tables$genotypes[1, c(1, 4, 6)] <- 1 - tables$genotypes[1, 2]
  tables$traits$g1 <- tables$traits$g1 + 10 * tables$genotypes[, 2]
  eqtls <- find_eqtls(run_scan(toy_study(tables), "lm"), lod = 20, drop = 0)
  expect_equal(
    as.list(eqtls[c("marker", "ci_lo", "ci_hi")]), list(marker = "m03", ci_lo = 8, ci_hi = 48)
  )
})

test_that("the effect is the last class minus the first", {
  tables <- toy_tables(classes = 3, missing = 0.1, effect = -2)
  tables$covariates <- toy_covariates(tables)
  best <- find_eqtls(run_scan(toy_study(tables), "lm"), lod = 0)[1, ]
  data <- long_data(tables, best$trait, best$marker)
  expect_equal(best$effect, coef(lm(y ~ age + batch + g, data))[["g2"]])
  best <- find_eqtls(run_scan(toy_study(tables), "lm", coding = "additive"), lod = 0)[1, ]
  data <- long_data(tables, best$trait, best$marker, identity)
  expect_equal(best$effect, 2 * coef(lm(y ~ age + batch + g, data))[["g"]])

  study <- toy_study(toy_tables(times = 0:5, effect = -2))
  best <- find_eqtls(run_scan(study, "mptga_robust"), lod = 0)[1, ]
  curves <- matrix(as.data.frame(fit_effects(study, best$trait, best$marker))$mean, 6)
  expect_equal(best$effect, min(curves[, 2] - curves[, 1]), tolerance = 1e-6)
})

test_that("p-values too small for a double stay ordered on the log scale", {
  tables <- toy_tables(n = 400, traits = 2, effect = 0)
  tables$traits[-1] <- tables$traits[-1] + outer(tables$genotypes[, 1], c(50, 500))
  eqtls <- find_eqtls(run_scan(toy_study(tables), "lm"), lod = 400)
  expect_equal(eqtls$trait, c("g2", "g1"))
  expect_true(all(eqtls$p > 0))
  statistic <- anova(lm(tables$traits$g2 ~ tables$genotypes[, 1]))[1, "F value"]
  expect_equal(eqtls$log10_p[1], pf(statistic, 1, 398, lower.tail = FALSE, log.p = TRUE) / log(10))
})

test_that("an eQTL is cis within its interval or window, and untyped without a position", {
  tables <- toy_tables(n = 100, traits = 4, effect = 0)
  tables$traits[-1] <- tables$traits[-1] + 10 * tables$genotypes[, 2]
  tables$genes <- data.frame(
    gene = paste0("g", 1:4), chr = c("chr1", "chr1", "chr2", NA), start = c(23, 40, 16, NA)
  )
  expect_message(study <- do.call(make_study, tables), "\"chr1\" and \"1\"")
  types <- function(...) with(find_eqtls(run_scan(study, "lm"), lod = 40, ...), type[order(trait)])
  expect_equal(types(), c("cis", "trans", "trans", NA))
  expect_equal(types(cis_window = 25), c("cis", "cis", "trans", NA))
})

test_that("genes in bp are placed through the bp column of a map in cM", {
  tables <- toy_tables(n = 100, traits = 2, effect = 0)
  tables$traits[-1] <- tables$traits[-1] + 10 * tables$genotypes[, 2]
  tables$genes <- data.frame(gene = c("g1", "g2"), chr = 1, start = c(16e5, 45e5))
  types <- function(study) with(find_eqtls(run_scan(study, "lm"), lod = 40), type[order(trait)])
  expect_warning(study <- toy_study(tables), "not in the same unit")
  expect_equal(types(study), c(NA_character_, NA))
  tables$markers$bp <- tables$markers$pos * 1e5
  expect_equal(types(toy_study(tables, step = 3)), c("cis", "trans"))
})

test_that("hotspots label the peaks inside them", {
  scan <- run_scan(toy_study(toy_tables(traits = 20)), "lm")
  hotspots <- data.frame(hotspot = "left", Chr = "chr1", start = 0, end = 24)
  eqtls <- find_eqtls(scan, lod = 0, hotspots = hotspots)
  expect_equal(eqtls$hotspot, ifelse(eqtls$chr == "1" & eqtls$pos <= 24, "left", NA))
  expect_true(all(is.na(find_eqtls(scan, lod = 0, hotspots = hotspots[0, ])$hotspot)))
  expect_refusal(find_eqtls(scan, lod = 0, hotspots = hotspots[-3]), "no column \"start\"")
})

test_that("no eQTL gives zero rows of the usual columns", {
  scan <- run_scan(example_study(), "mptga_robust", n_perm = 20)
  eqtls <- find_eqtls(scan)
  expect_equal(names(eqtls)[1:13], c(
    "trait", "chr", "pos", "marker", "lod", "p", "p_genome", "q", "ci_lo", "ci_hi", "effect", "n",
    "type"
  ))
  expect_identical(find_eqtls(scan, lod = 1000, drop = 1), eqtls[0, ])
  flat <- quiet_study(qtl_cross("hyper"), data.frame(id = 1:250, y = 1))
  expect_identical(find_eqtls(suppressWarnings(scan_eqtl(flat, n_perm = 5))), eqtls[0, ])
})

test_that("thresholds that the scan cannot support are refused", {
  expect_refusal(find_eqtls(run_scan(toy_study(), "lm")), "no permutations")
  scan <- run_scan(toy_study(), "lm", n_perm = 10)
  expect_refusal(find_eqtls(scan, alpha = 0.05), "no p-value can reach")
  expect_refusal(find_eqtls(scan, fdr = 5), "from 0 to 1")
  expect_refusal(find_eqtls(toy_study()), "must come from")
})

test_that("a curve's effect is not read off times at which the trait is barely observed", {
  tables <- toy_tables(times = 0:4, traits = 1, effect = 3)
  effect <- function(tables) {
    find_eqtls(run_scan(toy_study(tables), "mptga_robust"), lod = 0)$effect[1]
  }
  expected <- effect(tables)
  late <- transform(tables$traits[tables$traits$time == 4, ], time = 24)
  for (extra in list(late[1, ], transform(late, g1 = NA))) {
    longer <- replace(tables, "traits", list(rbind(tables$traits, extra)))
    expect_equal(effect(longer), expected, tolerance = 0.1)
  }
  curves <- as.data.frame(fit_effects(toy_study(longer), "g1", "m01"))
  expect_equal(is.na(curves$mean), curves$time == 24)
})

test_that("small gene positions beside a physical map are not compared with cM", {
  tables <- toy_tables()
  tables$markers$bp <- tables$markers$pos * 2e6
  expect_warning(
    toy_study(tables, genes = data.frame(gene = "g1", chr = 1, start = 32)), "same unit"
  )
})
