test_that("a subset scans like a study built from the same part", {
  tables <- toy_tables(times = 0:4, classes = 3)
  tables$covariates <- toy_covariates(tables)
  ids <- sprintf("s%02d", 35:4)
  part <- subset(toy_study(tables), ids, traits = c("g3", "g1"), chr = "chr2", times = 0:3)
  tables$markers <- tables$markers[7:12, ]
  tables$traits <- tables$traits[tables$traits$id %in% ids & tables$traits$time < 4, c(1, 2, 5, 3)]
  expect_equal(part, toy_study(tables))
})

test_that("a subset can take one condition, one sex or the autosomes", {
  tables <- toy_tables(times = 1:2)
  names(tables$traits)[2] <- "condition"
  expect_equal(subset(toy_study(tables), conditions = 2)$samples$sample, sprintf("s%02d:2", 1:40))

  cross <- qtl::calc.genoprob(subset(qtl_cross("fake.f2"), chr = c(1, "X")))
  males <- cross$pheno$sex == 1
  expected <- qtl::scanone(subset(cross, ind = males), method = "hk")$lod
  study <- subset(quiet_study(cross), ids = which(males))
  expect_close(c(run_scan(study, "lm")$lod), expected, 1e-5)
  expect_named(subset(study, chr = 1)$genotypes$regions, "A")
})

test_that("a subset refuses what the study lacks", {
  study <- toy_study()
  expect_refusal(subset(study, chr = 9), "unknown chromosome: \"9\"")
  expect_refusal(subset(study, times = 0), "has no times")
  expect_refusal(subset(study, ids = c("s01", "s02")), "at least 3")
  expect_refusal(subset(study, markers = "m01"), "Unknown argument: \"markers\"")
})

test_that("as_cross() gives R/qtl the same data", {
  tables <- toy_tables(classes = 3, missing = 0.1)
  study <- toy_study(tables)
  cross <- as_cross(study)
  expect_s3_class(suppressWarnings(summary(cross)), "summary.cross")
  expect_equal(qtl::getid(cross), study$ids, ignore_attr = TRUE)
  expected <- suppressWarnings(qtl::scanone(cross, pheno.col = "g2", method = "mr"))$lod
  expect_close(run_scan(study, "lm")$lod[, "g2"], expected, 1e-6)

  original <- qtl_cross("fake.f2")
  expect_equal(qtl::pull.geno(as_cross(quiet_study(original))), qtl::pull.geno(original))
  curves <- toy_tables(times = c(5, 10))
  expect_equal(as_cross(toy_study(curves))$pheno[["g2:10"]], curves$traits$g2[c(FALSE, TRUE)])
})

test_that("a physical map gets the genetic length that its crossovers imply", {
  withr::local_seed(1)
  for (type in c("dh", "f2")) {
    study <- simulate_study(300, 100, 1, cross_type = type)
    markers <- transform(study$markers, pos = pos * 2500)
    physical <- quiet_study(study$genotypes$calls, study$traits, markers)
    expect_close(qtl::chrlen(as_cross(physical)), rep(100, 5), 6)
  }
})

test_that("simulated studies have the effects, correlations and gaps asked for", {
  withr::local_seed(1)
  study <- simulate_study(2000, 20, 10, times = 1:4, effect = 2, rho = 0.6, missing = 0.1)
  expect_equal(nrow(study$truth), 5)
  found <- merge(study$truth, find_eqtls(run_scan(study, "mptga_robust"), lod = 20), by = "trait")
  expect_equal(found$marker.y, found$marker.x)
  expect_close(found$effect.y, found$effect.x, 0.2)
  expect_close(fit_effects(study, found$trait[1], found$marker.x[1])$rho, 0.6, 0.04)
  expect_close(mean(is.na(study$traits)), 0.1, 0.01)
  expect_refusal(simulate_study(rho = 2), "`rho` must be one number from 0 to 1")
})

test_that("studies, scans and fits print and summarise themselves", {
  study <- example_study()
  expect_output(print(study), "individuals +80.*times +6 from 0 to 50")
  expect_equal(summary(study)$mean, unname(colMeans(study$traits, na.rm = TRUE)))
  scan <- run_scan(study, "mptga_robust", n_perm = 20)
  eqtls <- find_eqtls(scan)
  expect_output(print(scan), paste(nrow(eqtls), "eQTLs in", length(unique(eqtls$trait)), "traits"))
  expect_equal(
    unlist(summary(scan, 0.05)[c("lod", "cis")]),
    c(lod = min(eqtls$lod), cis = sum(eqtls$type == "cis"))
  )
  expect_equal(summary(run_scan(study, "mptga_robust"))$eqtls[2], sum(eqtls$lod >= 5))
  expect_output(print(fit_effects(study, "sim1", "m001")), "trait +gene001.*rho")
})

test_that("no export masks one of R, qtl or qtl2", {
  others <- Filter(
    function(name) requireNamespace(name, quietly = TRUE),
    c("base", "stats", "utils", "qtl", "qtl2")
  )
  expect_length(
    intersect(getNamespaceExports("qtlmech"), unlist(lapply(others, getNamespaceExports))), 0
  )
})
