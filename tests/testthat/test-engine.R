gappy_tables <- function(classes = 3, traits = 5) {
  tables <- toy_tables(times = 0:4, traits = traits, classes = classes)
  tables$traits$g2[c(3, 17, 18, 96:100)] <- NA
  tables$genotypes[c(5, 90, 200, 333)] <- NA
  tables$covariates <- toy_covariates(tables)
  tables
}

scan_numbers <- function(scan) {
  list(scan$lod, scan$regions$A$maxima)
}

test_that("a permutation is the scan of relabelled individuals", {
  shuffles <- withr::with_seed(1, replicate(3, sample.int(40)))
  for (classes in 2:3) {
    for (missing in c(0, 0.05)) {
      tables <- toy_tables(times = 0:4, classes = classes, missing = missing)
      for (method in all_methods) {
        maxima <- as_scanoneperm(run_scan(toy_study(tables), method, n_perm = 3))
        expected <- apply(shuffles, 2, function(shuffle) {
          rownames(tables$genotypes) <- rownames(tables$genotypes)[shuffle]
          apply(run_scan(toy_study(tables), method)$lod, 2, max)
        })
        expect_close(unclass(maxima), t(expected), 2e-3, method)
      }
    }
  }
})

test_that("with covariates, residuals are permuted and adjusted again", {
  shuffle <- withr::with_seed(1, sample.int(40))
  for (missing in c(0, 0.08)) {
    for (method in c("lm", "regression", "mptga")) {
      skip_if_not_installed("nlme")
      tables <- toy_tables(times = if (method != "lm") 0:4, traits = 1, missing = missing)
      tables$covariates <- toy_covariates(tables)
      maximum <- as_scanoneperm(run_scan(toy_study(tables), method, n_perm = 1))

      data <- long_data(tables, "g1", 1)
      null <- model_pair(data, terms = if (method != "lm") "poly(time, 3)")$null
      fit <- if (method == "mptga") fit_gls(null, data, TRUE) else lm(null, data)
      tables$traits$g1[!is.na(data$y)] <- resid(fit)
      ids <- rownames(tables$genotypes)
      tables$traits$id <- ids[match(tables$traits$id, ids[shuffle])]
      # At each rho that it tries, mptga permutes the residuals of that rho.
      within <- if (method == "mptga") 1e-2 else 1e-4
      expect_close(
        unclass(maximum)[1], max(run_scan(toy_study(tables), method)$lod), within, method
      )
    }
  }
})

test_that("every kernel that the processor has gives the same scan", {
  dosages <- gappy_tables()
  dosages$genotypes <- dosages$genotypes * 0.8 + withr::with_seed(1, runif(480, 0, 0.4))
  for (tables in list(toy_tables(times = 0:4, traits = 70), gappy_tables(), dosages)) {
    study <- toy_study(tables)
    for (method in all_methods) {
      scans <- lapply(supported_kernels(), function(kernels) {
        withr::with_options(list(qtlmech.kernels = kernels), run_scan(study, method, n_perm = 20))
      })
      for (scan in scans) {
        expect_close(scan$lod, scans[[1]]$lod, 1e-5, method)
        expect_close(scan$regions$A$maxima, scans[[1]]$regions$A$maxima, 2e-3, method)
      }
    }
  }
})

test_that("the number of threads changes nothing, on either back end", {
  study <- toy_study(gappy_tables(traits = 70))
  for (method in all_methods) {
    serial <- run_scan(study, method, n_perm = 40, threads = 1)
    expect_identical(run_scan(study, method, n_perm = 40, threads = 2), serial)
  }
  withr::local_envvar(RCPP_PARALLEL_BACKEND = "tinythread")
  expect_identical(run_scan(study, method, n_perm = 40, threads = 2), serial)
})

test_that("a trait's results do not depend on the traits beside it", {
  study <- toy_study(gappy_tables(traits = 70))
  for (method in all_methods) {
    all <- lapply(
      scan_numbers(run_scan(study, method, n_perm = 70)), function(x) x[, c("g9", "g2")]
    )
    some <- scan_numbers(run_scan(study, method, n_perm = 70, traits = c("g9", "g2")))
    expect_close(some, all, 2e-3, method)
  }
})

test_that("the order of rows and columns in any input changes nothing", {
  tables <- gappy_tables()
  tables$markers$pos[2] <- tables$markers$pos[3]
  expected <- find_eqtls(run_scan(toy_study(tables), "mptga_robust", 20), fdr = 1)
  withr::local_seed(3)
  for (name in names(tables)) {
    shuffled <- tables
    shuffled[[name]] <- tables[[name]][sample(nrow(tables[[name]])), ]
    if (name == "genotypes") {
      shuffled$genotypes <- shuffled$genotypes[, sample(12)]
    }
    expect_identical(
      find_eqtls(run_scan(toy_study(shuffled), "mptga_robust", 20), fdr = 1), expected
    )
  }
})

test_that("allele labels and the units of traits, covariates and time change no LOD", {
  tables <- gappy_tables()
  changed <- tables
  changed$genotypes <- 2 - tables$genotypes
  changed$traits$time <- 1e4 + tables$traits$time / 60
  changed$traits$g1 <- tables$traits$g1 * 1e120
  changed$traits$g2 <- tables$traits$g2 * -1e-120
  changed$traits$g3 <- tables$traits$g3 + 1e6
  changed$covariates$age <- tables$covariates$age * 1e-3 + 1e4
  for (method in all_methods) {
    scans <- lapply(list(tables, changed), function(x) run_scan(toy_study(x), method, n_perm = 5))
    expect_close(scans[[1]]$lod, scans[[2]]$lod, 1e-5, method)
    expect_close(scans[[1]]$regions$A$maxima, scans[[2]]$regions$A$maxima, 2e-3, method)
  }
})

test_that("a marker that does not vary, or that covariates explain, has LOD 0 and no effect", {
  tables <- toy_tables(times = 0:4, classes = 3)
  tables$traits$g2[c(3, 96:100)] <- NA
  tables$covariates <- data.frame(
    id = rownames(tables$genotypes), g = factor(tables$genotypes[, 9])
  )
  expected <- run_scan(toy_study(tables), "lm")$lod
  tables$genotypes[, 2] <- 1
  tables$genotypes[, 4] <- c(NA, NA, rep(0, 38))
  study <- toy_study(tables)
  for (method in all_methods) {
    expect_equal(max(run_scan(study, method)$lod[c(2, 4, 9), ]), 0, label = method)
  }
  expect_equal(run_scan(study, "lm")$lod[-c(2, 4), ], expected[-c(2, 4), ])
  expect_equal(nrow(as.data.frame(fit_effects(subset(study, times = 0), "g1", "m02"))), 1)
})

test_that("a constant or empty trait has LOD 0, no peak and one warning", {
  tables <- toy_tables(times = 0:4)
  expected <- toy_study(tables)
  tables$traits <- transform(tables$traits, flat = 0.1, empty = NA, same_curve = sqrt(time + 0.1))
  for (method in all_methods) {
    warnings <- capture_warnings(scan <- run_scan(toy_study(tables), method, n_perm = 5))
    expect_length(warnings, 1)
    expect_match(warnings, "\"flat\", \"empty\", \"same_curve\"", label = method)
    expect_equal(max(scan$lod[, 4:6]), 0)
    expect_lt(max(as_scanoneperm(scan)[, 4:6]), 1e-3)
    expect_close(scan$lod[, 1:3], run_scan(expected, method)$lod, 1e-5)
    expect_setequal(as.data.frame(scan)$trait, c("g1", "g2", "g3"))
  }
})

test_that("a perfect fit has a finite, flagged LOD", {
  tables <- toy_tables(times = 0:4)
  tables$traits$g1 <- tables$genotypes[tables$traits$id, 3] * (1 + tables$traits$time)
  for (method in c("lm", "mptga_robust", "mptga", "regression", "manova")) {
    expect_warning(scan <- run_scan(toy_study(tables), method, n_perm = 5), "fits \"g1\" perfectly")
    eqtls <- as.data.frame(scan)
    expect_equal(eqtls$lod[1], if (method %in% c("mptga", "regression")) 6 * 200 else 6 * 40)
    expect_equal(eqtls$perfect_fit, seq_len(nrow(eqtls)) == 1)
    expect_true(all(is.finite(unlist(scan_numbers(scan)))))
    expect_gt(eqtls$p[1], 0)
  }
})

test_that("without the LOD matrix, peaks stay and profiles are recomputed", {
  study <- toy_study(gappy_tables())
  kept <- run_scan(study, "mptga_robust", n_perm = 20)
  dropped <- run_scan(study, "mptga_robust", n_perm = 20, keep_lod = FALSE)
  expect_null(dropped$lod)
  expect_identical(find_eqtls(dropped, fdr = 1), find_eqtls(kept, fdr = 1))
  expect_equal(as_scanone(dropped, "g3"), as_scanone(kept, "g3"), tolerance = 1e-6)
})

test_that("a LOD matrix past the size limit is refused before any work", {
  study <- withr::with_seed(1, simulate_study(6, 50000, 41000))
  expect_refusal(scan_eqtl(study, keep_lod = TRUE), "2,050,000,000; the limit")
})

test_that("the seed alone decides the permutations", {
  study <- toy_study()
  expect_identical(run_scan(study, "lm", 10, seed = 5), run_scan(study, "lm", 10, seed = 5))
  maxima <- lapply(5:6, function(seed) as_scanoneperm(run_scan(study, "lm", 10, seed = seed)))
  expect_false(identical(maxima[[1]], maxima[[2]]))
})

test_that("a saved scan opens whole, and one from a newer format is refused", {
  scan <- run_scan(toy_study(), "lm", n_perm = 20)
  path <- withr::local_tempfile()
  saveRDS(scan, path)
  expect_identical(find_eqtls(readRDS(path), drop = 1), find_eqtls(scan, drop = 1))
  scan$format_version <- 99L
  expect_refusal(find_eqtls(scan), "saved by a newer qtlmech")
})
