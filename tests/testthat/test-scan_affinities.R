expected_lods <- function(fit, scope, trait, designs, ...) {
  genes <- if (scope == "local") trait else fit$links$target[fit$links$regulator == trait]
  vapply(designs, function(g) {
    sum(
      vapply(
        genes, oracle_affinity_lod, 0, fit = fit, tested = if (scope == "global") trait, g = g, ...
      )
    )
  }, 0)
}

class_designs <- function(study, markers) {
  probabilities <- study$genotypes$regions$A$probabilities[match(study$samples$id, study$ids), , ]
  lapply(markers, function(marker) probabilities[, -1, marker])
}

test_that("LODs equal lm(), with covariates, missing values and missing calls", {
  markers <- c(1, 4, 7, 12)
  for (classes in 2:3) {
    toy <- toy_regulated(classes = classes, genes = 24, shift = 1)
    withr::with_seed(1, {
      toy$tables$traits[sample(80 * 24, 60)] <- NA
      toy$tables$genotypes[cbind(1:4, markers)] <- NA
    })
    covariates <- toy_covariates(toy$tables)
    fit <- quiet_nca(toy_study(toy$tables, covariates = covariates), toy$network)
    designs <- class_designs(fit$study, markers)
    adjusted <- model.matrix(~ age + batch, covariates)
    for (test in c("affinity", "joint")) {
      for (scope in c("global", "local")) {
        trait <- c(global = "TF1", local = "g03")[[scope]]
        lods <- quiet_affinities(fit, scope, test, n_perm = 0)$lod[markers, trait]
        expect_close(
          lods,
          expected_lods(fit, scope, trait, designs, joint = test == "joint", covariates = adjusted),
          1e-8
        )
      }
    }
  }
})

test_that("LODs equal lm() for dosages, and over several samples of each individual", {
  toy <- toy_regulated(genes = 24)
  dosages <- toy$tables
  dosages$genotypes[] <- withr::with_seed(1, runif(length(dosages$genotypes), 0, 2))
  repeated <- toy$tables
  repeated$traits <- data.frame(
    id = rownames(repeated$traits)[c(1:25, 1:20, 1:20, 6:20)],
    condition = rep(letters[1:4], c(25, 20, 20, 15)),
    repeated$traits
  )
  for (tables in list(dosages, repeated)) {
    fit <- quiet_nca(toy_study(tables), toy$network)
    designs <- class_designs(fit$study, c(2, 9))
    condition <- if (!is.null(fit$study$samples$condition)) {
      model.matrix(~ condition, fit$study$samples)
    }
    for (scope in c("global", "local")) {
      trait <- c(global = "TF2", local = "g06")[[scope]]
      lods <- quiet_affinities(fit, scope, n_perm = 0)$lod[c(2, 9), trait]
      expect_close(lods, expected_lods(fit, scope, trait, designs, covariates = condition), 1e-8)
    }
  }
})

test_that("a permutation equals a scan of relabelled individuals, on every kernel", {
  for (classes in 2:3) {
    toy <- toy_regulated(classes = classes, genes = 24)
    toy$tables$traits[1:3, 1:6] <- NA
    fit <- quiet_nca(toy_study(toy$tables), toy$network)
    for (scope in c("global", "local")) {
      for (kernels in qtlmech:::supported_kernels()) {
        scan <- withr::with_options(
          list(qtlmech.kernels = kernels), quiet_affinities(fit, scope, n_perm = 70)
        )
        for (permutation in c(20, 70)) {
          moved <- fit
          moved$study$samples$id <- fit$study$ids[order(scan$shuffles[, permutation])]
          expected <- apply(quiet_affinities(moved, scope, n_perm = 0)$lod, 2, max)
          expect_close(scan$regions$A$maxima[permutation, ], expected, 2e-3)
        }
      }
    }
  }
})

test_that("permuted peaks are pooled by the same p-values as observed ones", {
  toy <- toy_regulated()
  fit <- quiet_nca(subset(toy_study(toy$tables), chr = 1), toy$network)
  for (scope in c("global", "local")) {
    scan <- quiet_affinities(fit, scope, n_perm = 50)
    null <- scan$regions$A$null_counts
    scores <- sort(qtlmech:::permuted_maxima(scan, seq_along(scan$traits)))
    expect_close(
      rep(null$lod, null$count)[scores > 0.1] / scores[scores > 0.1], 0 * scores[scores > 0.1] + 1,
      5e-3
    )
  }
  top <- find_eqtls(scan, lod = 0)[1, ]
  x <- activities(fit)[, fit$links$regulator[fit$links$target == top$trait], drop = FALSE]
  y <- toy$tables$traits[, top$trait]
  g <- toy$tables$genotypes[, top$marker]
  expect_equal(top$p, anova(lm(y ~ x + I(x^2) + g), lm(y ~ x * g + I(x^2)))[2, "Pr(>F)"])
  changes <- utils::tail(coef(lm(y ~ x * g)), ncol(x))
  expect_equal(top$effect, unname(changes[colnames(x) == top$regulator]))
})

test_that("a local scan tests cis markers only", {
  toy <- toy_regulated()
  genes <- toy_positions(toy)
  genes$start[40] <- NA
  fit <- quiet_nca(toy_study(toy$tables, genes = genes), toy$network)
  expect_message(
    scan <- scan_affinities(fit, "local", n_perm = 10, cis_window = 9), "1 gene has LOD 0.*g40"
  )
  expect_equal(unname(which(scan$lod[, "g03"] > 0)), 2:4)
  expect_equal(unname(which(scan$lod[, "g07"] > 0)), 7:8)
  expect_true(all(find_eqtls(scan, lod = 0)$type == "cis"))
  everywhere <- quiet_affinities(quiet_nca(toy_study(toy$tables), toy$network), "local", n_perm = 0)
  expect_equal(scan$lod[2:4, "g03"], everywhere$lod[2:4, "g03"])
})

test_that("each of the three mechanisms is found by its own test", {
  calls <- function(...) {
    toy <- toy_regulated(n = 150, genes = 60, ...)
    fit <- quiet_nca(toy_study(toy$tables, genes = toy_positions(toy, 3)), toy$network)
    withr::local_seed(1)
    scans <- list(
      activity = scan_activities(fit, 300), global = quiet_affinities(fit, n_perm = 300),
      local = quiet_affinities(fit, "local", n_perm = 300)
    )
    lapply(lapply(scans, find_eqtls, fdr = 0.01), function(found) found[found$chr == "1", ])
  }
  found <- calls(shift = 1.5)
  expect_equal(
    lapply(found, `[[`, "trait"), list(activity = "TF1", global = character(), local = character())
  )

  rewired <- withr::with_seed(1, rnorm(60, sd = 0.3))
  found <- calls(
    extra = function(x, g, weights) outer(x[, 2] * (g - 0.5), rewired * (weights[, 2] != 0))
  )
  expect_equal(found$global[c("trait", "marker")], data.frame(trait = "TF2", marker = "m03"))
  expect_equal(nrow(found$activity), 0)

  found <- calls(extra = function(x, g, weights) outer(x[, 1] * g, 0.6 * (1:60 == 5)))
  expect_equal(found$local[c("trait", "regulator")], data.frame(trait = "g05", regulator = "TF1"))
  expect_close(found$local$effect, 0.6, 0.2)
  expect_equal(nrow(found$activity), 0)
})

test_that("a change of concentration alone passes for one of affinity at the nominal rate", {
  curved <- function(x, g, weights) {
    outer(x[, 1]^2, 0.1 * (weights[, 1] != 0) * rep_len(c(1, 0, -1), 40))
  }
  for (extra in list(function(...) 0, curved)) {
    p <- vapply(1:40, function(seed) {
      toy <- toy_regulated(seed = seed, shift = 2, extra = extra)
      fit <- quiet_nca(
        toy_study(toy$tables, genes = toy_positions(toy, 3)), toy$network, restarts = 1
      )
      global <- as.data.frame(quiet_affinities(fit, n_perm = 39, traits = "TF1"))
      local <- as.data.frame(
        quiet_affinities(fit, "local", n_perm = 39, traits = names(which(toy$network[, 1] != 0)))
      )
      c(min(global$p_genome) <= 0.1, mean(local$p_genome <= 0.1))
    }, c(0, 0))
    expect_lt(mean(p[1, ]), 0.23)
    expect_close(mean(p[2, ]), 0.1, 0.05)
  }
})

test_that("threads, allele labels and saving change nothing, and other functions take the scan", {
  toy <- toy_regulated(
    extra = function(x, g, weights) {
      outer(x[, 2] * g, rep_len(c(0.6, -0.6, 0), 40) * (weights[, 2] != 0))
    }
  )
  fit <- quiet_nca(toy_study(toy$tables), toy$network)
  toy$tables$genotypes <- 1 - toy$tables$genotypes
  swapped <- quiet_nca(toy_study(toy$tables), toy$network)
  withr::local_pdf(NULL)
  for (scope in c("global", "local")) {
    scan <- quiet_affinities(fit, scope, n_perm = 100, threads = 1)
    expect_identical(quiet_affinities(fit, scope, n_perm = 100, threads = 2), scan)
    eqtls <- find_eqtls(unserialize(serialize(scan, NULL)))
    expect_gt(nrow(eqtls), 0)
    other <- find_eqtls(quiet_affinities(swapped, scope, n_perm = 100))
    expect_equal(
      other[c("trait", "lod", "p", "q")], eqtls[c("trait", "lod", "p", "q")], tolerance = 1e-3
    )
    expect_equal(other$effect, if (scope == "local") -eqtls$effect else eqtls$effect)
    lean <- quiet_affinities(fit, scope, n_perm = 100, keep_lod = FALSE)
    expect_equal(as_scanone(lean, eqtls$trait[1]), as_scanone(scan, eqtls$trait[1]))
    expect_equal(find_eqtls(scan, drop = 1)$lod, eqtls$lod)
    expect_identical(plot(scan), scan)
    expect_equal(nrow(find_eqtls(scan, lod = 1e6)), 0)
  }
  toy <- toy_regulated(n = 150, genes = 200, extra = function(x, g, weights) {
    outer(x[, 2] * (g - 0.5), rep_len(c(0.5, -0.5, 0), 200) * (weights[, 2] != 0))
  })
  fit <- quiet_nca(subset(toy_study(toy$tables), chr = 1), toy$network)
  expect_equal(find_hotspots(quiet_affinities(fit, "local", n_perm = 100))$marker, "m03")
})

test_that("on the X, a difference in slope between the sexes is no change of affinity", {
  cross <- qtl::calc.genoprob(subset(qtl_cross("fake.f2"), chr = c("19", "X")))
  toy <- toy_regulated(
    n = 200,
    extra = function(x, g, weights) {
      outer(x[, 1] * cross$pheno$sex, rep_len(c(1, -1, 0), 40) * (weights[, 1] != 0))
    }
  )
  rownames(toy$tables$traits) <- cross$pheno$id <- sprintf("m%03d", 1:200)
  fit <- quiet_nca(quiet_study(cross, toy$tables$traits), toy$network)
  peaks <- as.data.frame(quiet_affinities(fit, n_perm = 50))
  expect_gt(peaks$p[peaks$trait == "TF1" & peaks$chr == "X"], 1e-3)
  expect_false(anyNA(peaks$effect))
})

test_that("strong eQTLs do not pass for changes of affinity at the markers beside them", {
  called <- vapply(1:12, function(seed) {
    shifts <- withr::with_seed(seed, rnorm(60, sd = 2))
    toy <- toy_regulated(
      n = 112, genes = 60, seed = seed, extra = function(x, g, weights) outer(g, shifts)
    )
    peaks <- as.data.frame(
      quiet_affinities(quiet_nca(toy_study(toy$tables), toy$network), n_perm = 100)
    )
    c(unadjusted = min(peaks$p) < 1e-4, guarded = min(peaks$q) <= 0.05)
  }, c(NA, NA))
  expect_gt(sum(called[1, ]), 8)
  expect_lte(sum(called[2, ]), 2)
})
