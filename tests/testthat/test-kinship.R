expect_scan1 <- function(cross, type, covariates = NULL) {
  probabilities <- qtl2::calc_genoprob(cross)
  kinship <- qtl2::calc_kinship(probabilities, type)
  expected <- qtl2::scan1(probabilities, cross$pheno, kinship, covariates, qtl2::get_x_covar(cross))
  study <- quiet_study(cross, cross$pheno, covariates = covariates)
  for (given in list(type, kinship)) {
    expect_close(c(run_scan(study, "lm", kinship = given)$lod), c(expected), 1e-3)
  }
}

test_that("LODs equal qtl2's, with an X, covariates and missing values", {
  withr::local_seed(1)
  iron <- qtl2_cross("iron")[1:150, c(2, 7, 8, 16, "X")]
  grav <- qtl2_cross("grav2")
  grav$pheno <- grav$pheno[, c(1, 60, 120, 240)]
  for (cross in list(iron, grav)) {
    for (type in c("loco", "overall")) {
      expect_scan1(cross, type)
    }
    cross$pheno[sample(length(cross$pheno), 30)] <- NA
    age <- cbind(age = stats::setNames(rnorm(nrow(cross$pheno)), rownames(cross$pheno)))
    expect_scan1(cross, "loco", age)
  }
})

test_that("a matrix is matched by name, whatever its order and scale", {
  tables <- toy_tables(missing = 0.05)
  study <- toy_study(tables)
  kinship <- tcrossprod(tables$genotypes) + diag(40)
  expected <- run_scan(study, "lm", n_perm = 5, kinship = kinship)
  found <- run_scan(study, "lm", n_perm = 5, kinship = 1000 * kinship[40:1, c(2:40, 1)])
  expect_close(found$lod, expected$lod, 1e-5)
  expect_close(found$regions$A$maxima, expected$regions$A$maxima, 1e-3)
  expect_equal(find_eqtls(expected, lod = 0, drop = 1.5), find_eqtls(expected, lod = 0))
})

test_that("unrelated individuals give the plain scan and its permutations", {
  tables <- toy_tables(classes = 3)
  tables$covariates <- toy_covariates(tables)
  unrelated <- structure(diag(40), dimnames = rep(list(rownames(tables$genotypes)), 2))
  scans <- lapply(list("none", unrelated), function(kinship) {
    run_scan(toy_study(tables), "lm", n_perm = 30, kinship = kinship)
  })
  expect_close(scans[[1]]$lod, scans[[2]]$lod, 1e-8)
  expect_close(scans[[1]]$regions$A$maxima, scans[[2]]$regions$A$maxima, 1e-3)
})

test_that("with families, kinship keeps the genome-wide error rate that a plain scan loses", {
  withr::local_seed(1)
  family <- rep(1:20, each = 5)
  frequencies <- matrix(rbeta(20 * 300, 0.5, 0.5), 20)[family, ]
  ids <- paste0("i", 1:100)
  genotypes <- matrix(rbinom(30000, 1, frequencies), 100, dimnames = list(ids, paste0("m", 1:300)))
  traits <- matrix(rnorm(20 * 1000), 20)[family, ] + rnorm(1e5)
  traits[sample(1e5, 1000)] <- NA
  dimnames(traits) <- list(ids, paste0("g", 1:1000))
  study <- quiet_study(
    genotypes, traits, data.frame(marker = colnames(genotypes), chr = 1:10, pos = 1:300)
  )
  error_rate <- function(kinship) {
    length(
      unique(find_eqtls(run_scan(study, "lm", 99, kinship = kinship), alpha = 0.05)$trait)
    ) / 1000
  }
  expect_gt(error_rate("none"), 0.3)
  expect_close(
    error_rate(structure(1 * outer(family, family, "=="), dimnames = list(ids, ids))), 0.05, 0.025
  )
})

test_that("kernels and threads agree, and degenerate data stays finite", {
  tables <- toy_tables(traits = 70, classes = 3, missing = 0.03)
  tables$genotypes[, 2] <- 1
  tables$traits[c("g1", "g2")] <- list(1, NA)
  scan <- function(...) {
    suppressWarnings(run_scan(toy_study(tables), "lm", 20, kinship = "loco", ...))
  }
  expected <- scan(threads = 1)
  expect_identical(scan(threads = 2), expected)
  expect_equal(max(expected$lod[2, ], expected$lod[, 1:2]), 0)
  for (kernels in supported_kernels()) {
    found <- withr::with_options(list(qtlmech.kernels = kernels), scan())
    expect_close(found$lod, expected$lod, 1e-4)
    expect_close(found$regions$A$maxima, expected$regions$A$maxima, 2e-3)
  }
})

test_that("a kinship that cannot be used is refused", {
  study <- toy_study()
  kinship <- structure(diag(40), dimnames = list(study$ids, study$ids))
  expect_refusal(scan_eqtl(study, kinship = "family"), "`kinship` must be one of")
  expect_refusal(scan_eqtl(study, kinship = diag(40)), "no row names")
  expect_refusal(scan_eqtl(study, kinship = kinship[-3, -3]), "lacks \"s03\"")
  expect_refusal(scan_eqtl(study, kinship = replace(kinship, 2, 0.5)), "symmetric")
  expect_refusal(scan_eqtl(study, kinship = 1 - kinship), "positive semi-definite")
  expect_refusal(scan_eqtl(study, kinship = list("1" = kinship)), "chromosome \"2\"")
  expect_refusal(scan_eqtl(subset(study, chr = 1), kinship = "loco"), "two chromosomes")
  expect_refusal(scan_eqtl(study, "wilcoxon", kinship = "loco"), "needs `method")
})
