test_that("a cross2 and its probabilities equal scan1(), X included", {
  for (name in c("iron", "grav2")) {
    cross <- qtl2_cross(name)
    cross$pheno <- cross$pheno[, 1:2]
    map <- qtl2::insert_pseudomarkers(cross$gmap, step = 5)
    probabilities <- qtl2::calc_genoprob(cross, map)
    expected <- qtl2::scan1(probabilities, cross$pheno, Xcovar = qtl2::get_x_covar(cross))
    studies <- list(quiet_study(cross, step = 5), quiet_study(probabilities, cross$pheno, map))
    for (study in studies) {
      found <- as_scan1(run_scan(study, "lm"))
      expect_equal(dimnames(found), dimnames(expected))
      expect_close(c(found), c(expected), 1e-5)
      expect_equal(attr(found, "map"), map)
      expect_equal(attr(found, "sample_size"), attr(expected, "sample_size"))
    }
  }
})

test_that("the additive coding equals scan1() on allele probabilities", {
  cross <- qtl2_cross("iron")[, c(7, 16)]
  probabilities <- qtl2::calc_genoprob(cross)
  alleles <- qtl2::genoprob_to_alleleprob(probabilities)
  male <- cbind(male = stats::setNames(1 * !cross$is_female, qtl2::ind_ids(cross)))
  expected <- c(qtl2::scan1(alleles, cross$pheno, addcovar = male))
  additive <- run_scan(quiet_study(cross, covariates = "sex"), "lm", coding = "additive")
  expect_close(c(additive$lod), expected, 1e-5)
  from_alleles <- quiet_study(alleles, cross$pheno, cross$gmap, covariates = male)
  expect_close(c(run_scan(from_alleles, "lm")$lod), expected, 1e-5)
})

test_that("eight founders equal scan1(), and the effect is the range of their means", {
  skip_if_not_installed("qtl2")
  withr::local_seed(1)
  names <- list(paste0("m", 1:150), LETTERS[1:8], paste0("snp", 1:9))
  shares <- array(rexp(150 * 72)^4, lengths(names), names)
  shares <- sweep(shares, c(1, 3), apply(shares, c(1, 3), sum), "/")
  probabilities <- structure(
    list("1" = shares), crosstype = "do", is_x_chr = c("1" = FALSE), alleles = LETTERS[1:8],
    alleleprobs = TRUE, class = c("calc_genoprob", "list")
  )
  traits <- cbind(a = c(shares[, , 4] %*% 1:8) + rnorm(150), b = c(NA, NA, rnorm(148)))
  rownames(traits) <- names[[1]]
  study <- quiet_study(probabilities, traits, list("1" = stats::setNames(1:9, names[[3]])))
  scan <- run_scan(study, "lm")
  expect_close(c(scan$lod), c(qtl2::scan1(probabilities, traits)), 1e-5)
  means <- coef(lm(traits[, "a"] ~ 0 + shares[, , 4]))
  expect_equal(find_eqtls(scan, lod = 10)$effect, diff(range(means)))
  expect_equal(as.data.frame(fit_effects(study, "a", "snp4"))$mean, unname(means))
  expect_refusal(scan_eqtl(study, coding = "dominant"), "two founders")
  expect_refusal(as_cross(study), "R/qtl has no cross")
})

test_that("a cross2 becomes an R/qtl cross with the same X", {
  cross <- qtl2_cross("iron")[, c("16", "X")]
  study <- quiet_study(cross)
  again <- quiet_study(as_cross(study))
  expect_equal(again$genotypes$regions$X$strata, study$genotypes$regions$X$strata)
  likely <- study$genotypes$regions$X$probabilities > 0.5
  expect_true(all(again$genotypes$regions$X$probabilities[likely] == 1))
})
