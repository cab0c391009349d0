test_that("on null data, about 5% of runs call anything at 5% FDR", {
  withr::local_seed(1)
  designs <- list(
    static = function() {
      scan_eqtl(simulate_study(50, 40, 20, linked = 0, missing = 0.05), n_perm = 39)
    },
    temporal = function() {
      scan_temporal(
        simulate_study(50, 40, 20, times = 1:5, linked = 0, individual = 0.5), n_perm = 39
      )
    }
  )
  for (design in designs) {
    calls <- sum(replicate(200, nrow(find_eqtls(design())) > 0))
    expect_gt(binom.test(calls, 200, 0.05)$p.value, 0.01)
  }
})

test_that("pointwise p-values are calibrated on null data with correlated times", {
  withr::local_seed(1)
  study <- simulate_study(
    120, 1, 2000, n_chr = 1, times = 1:6, linked = 0, rho = 0.7, missing = 0.02
  )
  for (method in c("lm", "wilcoxon", "mptga_robust", "mptga", "manova", "ar", "fisher")) {
    # Ranks can balance exactly at the one marker, which gives LOD 0 and a warning.
    p <- as.data.frame(suppressWarnings(run_scan(study, method)))$p
    expect_close(mean(p < 0.05), 0.05, 0.017, method)
  }
  expect_lt(mean(as.data.frame(run_scan(study, "union"))$p < 0.05), 0.06)
})

test_that("the X takes no more than its share of false calls, though it has more parameters", {
  withr::local_seed(1)
  cross <- qtl::sim.cross(
    qtl::sim.map(c(50, 50), 6, eq.spacing = TRUE), type = "bc", n.ind = 100, model = NULL
  )
  cross$pheno$sex <- rep(0:1, 50)
  values <- matrix(rnorm(100 * 3000), 100, dimnames = list(1:100, paste0("g", 1:3000)))
  eqtls <- find_eqtls(run_scan(quiet_study(cross, values), "lm", n_perm = 99), alpha = 0.1)
  expect_close(length(unique(eqtls$trait)) / 3000, 0.1, 0.02)
  expect_close(mean(eqtls$chr == "X"), 0.5, 0.12)
})

test_that("intervals cover a simulated eQTL at least 95% of the time", {
  withr::local_seed(1)
  for (times in list(NULL, 1:6)) {
    for (cross_type in c("dh", "f2")) {
      study <- simulate_study(100, 300, 1000, n_chr = 3, times = times, cross_type = cross_type,
                              linked = 1, effect = 1.3)
      eqtls <- find_eqtls(
        run_scan(study, if (is.null(times)) "lm" else "mptga_robust", n_perm = 20)
      )
      found <- merge(study$truth, eqtls, by = c("trait", "chr"))
      expect_gt(nrow(found), 500)
      expect_gte(mean(found$ci_lo <= found$pos.x & found$pos.x <= found$ci_hi), 0.95)
    }
  }
})
