f2_scan <- function(chr) {
  cross <- qtl::calc.genoprob(subset(qtl_cross("fake.f2"), chr = chr), step = 5)
  cross$pheno$other <- rev(cross$pheno$phenotype)
  run_scan(quiet_study(cross), "lm", n_perm = 60)
}

for (chr in list(c(1, 8, 13), c(1, 8, 13, "X"))) {
  label <- if ("X" %in% chr) "with an X" else "without an X"

  test_that(paste("R/qtl's functions accept the results,", label), {
    withr::local_pdf(NULL)
    scan <- f2_scan(chr)
    lods <- as_scanone(scan)
    perms <- as_scanoneperm(scan)
    best <- find_eqtls(scan)[1, ]
    expect_equal(levels(lods$chr), as.character(chr))
    expect_equal(max(lods)$phenotype, best$lod)
    called <- summary(lods, perms = perms, alpha = 0.05, pvalues = TRUE)
    expect_true(best$marker %in% rownames(called))
    by_column <- summary(lods, perms = perms, alpha = 0.05, pvalues = TRUE, format = "tabByCol")
    expect_named(by_column, c("phenotype", "other"))
    expect_equal(as.character(unique(subset(lods, chr = 8)$chr)), "8")
    joined <- cbind(as_scanone(scan, "phenotype"), as_scanone(scan, "other"))
    expect_equal(as.matrix(joined[3:4]), scan$lod)
    expect_equal(qtl::lodint(lods, best$chr)$pos, c(best$ci_lo, best$pos, best$ci_hi))
    expect_equal(qtl::bayesint(lods, best$chr)$pos[2], best$pos)

    expect_s3_class(summary(perms), "summary.scanoneperm")
    doubled <- c(perms, perms)
    expect_equal(nrow(if (is.list(doubled)) doubled$X else doubled), 120)
    expect_silent({
      plot(perms)
      plot(lods)
      qtl::add.threshold(lods, perms = perms, alpha = 0.05)
    })
  })

  test_that(paste("qtl2's functions accept the results,", label), {
    skip_if_not_installed("qtl2")
    withr::local_pdf(NULL)
    scan <- f2_scan(chr)
    lods <- as_scan1(scan)
    map <- attr(lods, "map")
    best <- find_eqtls(scan)[1, ]
    expect_silent(plot(lods, map))
    expect_equal(max(lods, map)$phenotype, best$lod)
    expect_equal(qtl2::maxlod(lods), best$lod)
    expect_equal(rownames(subset(lods, map, chr = "8")), names(map[["8"]]))
    expect_equal(c(cbind(as_scan1(scan, "phenotype"), as_scan1(scan, "other"))), c(scan$lod))
    expect_equal(max(qtl2::find_peaks(lods, map, drop = 1.5)$lod), best$lod)
    expect_equal(max(qtl2::find_peaks(lods, map, prob = 0.95)$lod), best$lod)
    expect_equal(unname(qtl2::lod_int(lods, map, best$chr)[, "pos"]), best$pos)
    expect_equal(unname(qtl2::bayes_int(lods, map, best$chr)[, "pos"]), best$pos)

    perms <- as_scan1perm(scan)
    autosomes <- function(x) unclass(if (is.list(x)) x$A else x)
    expect_true(all(is.finite(unlist(summary(perms)))))
    expect_equal(dim(autosomes(rbind(perms, perms))), c(120, 2))
    apart <- lapply(scan$traits, as_scan1perm, scan = scan)
    expect_equal(autosomes(cbind(apart[[1]], apart[[2]])), autosomes(perms))
  })
}

test_that("permutations must exist, and traits must have been scanned", {
  scan <- run_scan(toy_study(), "lm", traits = "g1")
  expect_refusal(as_scanoneperm(scan), "no permutations")
  expect_refusal(as_scanone(scan, "g2"), "unknown trait")
})
