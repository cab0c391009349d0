hotspot_scan <- function(n_perm = 50, ...) {
  study <- withr::with_seed(1, simulate_study(100, 100, 300, hotspot = 0.4, effect = 1.5, ...))
  run_scan(study, "lm", n_perm)
}

# Traits that share a few hidden factors, and no genetics.
correlated_study <- function() {
  study <- simulate_study(60, 60, 150, linked = 0)
  factors <- matrix(rnorm(60 * 3), 60)[, rep(1:3, 50)]
  study$traits <- study$traits + 2 * factors
  study
}

test_that("each rule finds a planted hotspot and nothing else", {
  scan <- hotspot_scan()
  for (method in c("permutation", "binomial", "poisson")) {
    hotspots <- find_hotspots(scan, method = method)
    expect_named(hotspots, c("hotspot", "chr", "start", "end", "marker", "n_traits", "p"))
    expect_equal(hotspots$marker, "m050")
    eqtls <- find_eqtls(scan, hotspots = hotspots)
    expect_equal(hotspots$n_traits, sum(eqtls$hotspot == 1 & eqtls$type == "trans", na.rm = TRUE))
  }
})

test_that("the binomial and Poisson rules equal R's tests", {
  scan <- hotspot_scan()
  eqtls <- subset(find_eqtls(scan), type == "trans")
  fullest <- max(table(eqtls$chr, eqtls$pos %/% 10))
  bins <- 5 * 11
  binomial <- binom.test(fullest, nrow(eqtls), 1 / bins, "greater")$p.value
  poisson <- poisson.test(fullest, r = nrow(eqtls) / bins, alternative = "greater")$p.value
  expect_equal(log(find_hotspots(scan, method = "binomial", bin = 10)$p), log(bins * binomial))
  expect_equal(log(find_hotspots(scan, method = "poisson", bin = 10)$p), log(bins * poisson))
})

test_that("the permutation rule equals its definition on rescanned permutations", {
  study <- withr::with_seed(3, correlated_study())
  study$genes <- NULL
  scan <- run_scan(study, "lm", n_perm = 30)
  counts <- function(scan) {
    peaks <- find_eqtls(scan, lod = 0)
    sapply(1.5 + c(0, 1, 2, 3.5), function(lod) {
      table(factor(paste(peaks$chr, peaks$pos %/% 200), paste(1:5, 0))[peaks$lod >= lod])
    })
  }
  largest <- t(apply(withr::with_seed(1, replicate(30, sample.int(60))), 2, function(shuffle) {
    study$traits[] <- study$traits[shuffle, ]
    apply(counts(run_scan(study, "lm")), 2, max)
  }))
  expected <- apply(counts(scan), 1, function(own) {
    all <- rbind(own, largest)
    smallest_p <- apply(all, 1, function(row) min(colMeans(t(t(all) >= row))))
    mean(smallest_p <= smallest_p[1])
  })
  peaks <- counts(scan)[, 1]
  expected <- pmax(expected, 5 * pbinom(peaks - 1, sum(peaks), 1 / 5, lower.tail = FALSE))
  hotspots <- find_hotspots(scan, lod = 1.5, alpha = 0.999, bin = 200)
  expect_gt(nrow(hotspots), 0)
  expect_equal(hotspots$p, unname(expected[as.integer(hotspots$chr)]))
})

test_that("on correlated null traits, the default keeps its error rate and the binomial does not", {
  withr::local_seed(1)
  found <- replicate(150, {
    scan <- scan_eqtl(correlated_study(), n_perm = 39)
    vapply(
      c("permutation", "binomial"),
      function(rule) nrow(find_hotspots(scan, method = rule, lod = 2)) > 0, NA
    )
  })
  expect_lte(sum(found["permutation", ]), qbinom(0.99, 150, 0.05))
  expect_gt(mean(found["binomial", ]), 0.4)
})

test_that("a threshold below the listed permuted peaks repeats the same permutations", {
  scan <- hotspot_scan(n_perm = 100)
  threshold <- c(A = scan$regions$A$listed_from)
  expect_gt(threshold, 1)
  listed <- null_peaks_above(scan, threshold, 2)
  repeated <- null_peaks_above(scan, threshold - 0.3, 2)
  expect_gt(nrow(repeated), nrow(listed))
  expect_equal(repeated[repeated$lod >= threshold, 1:3], listed[1:3], ignore_attr = TRUE)
})

test_that("a hotspot on the X is found against its own permutations", {
  withr::local_seed(1)
  cross <- qtl::sim.cross(qtl::sim.map(c(80, 80), 9, eq.spacing = TRUE), type = "bc", n.ind = 120)
  cross$pheno$sex <- rep(0:1, 60)
  traits <- matrix(rnorm(120 * 100), 120, dimnames = list(1:120, paste0("g", 1:100)))
  traits[, 1:30] <- traits[, 1:30] + 1.5 * qtl::pull.geno(cross)[, "DXM4"]
  expect_equal(find_hotspots(run_scan(quiet_study(cross, traits), "lm", 50))$marker, "DXM4")
})

test_that("no eQTL gives a table that every later step accepts", {
  withr::local_pdf(NULL)
  scan <- hotspot_scan(linked = 0)
  hotspots <- find_hotspots(scan, fdr = 0.001)
  expect_identical(hotspots, find_hotspots(hotspot_scan())[0, ])
  eqtls <- find_eqtls(scan, fdr = 0.001, hotspots = hotspots)
  expect_equal(nrow(test_enrichment(eqtls, list(a = "gene001"))), 0)
  expect_identical(
    find_causal_genes(scan, hotspots), find_causal_genes(hotspot_scan(driver = TRUE))[0, ]
  )
  expect_silent(plot(scan, "hotspots", hotspots = hotspots))
})

test_that("too few permutations, and bad bins, are refused", {
  scan <- hotspot_scan(n_perm = 10)
  expect_refusal(find_hotspots(scan), "With 10 permutations, no p-value can reach")
  expect_refusal(find_hotspots(scan, method = "binomial", bin = 0), "`bin` must be")
  expect_equal(nrow(find_hotspots(hotspot_scan(0), method = "binomial", lod = 3)), 1)
})
