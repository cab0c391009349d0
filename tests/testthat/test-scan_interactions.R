two_conditions <- function(levels = c("a", "b"), ...) {
  tables <- toy_tables(50, times = seq_along(levels), ...)
  names(tables$traits)[2] <- "condition"
  tables$traits$condition <- levels
  tables
}

interaction_fits <- function(tables, trait, marker, x, code = factor) {
  data <- data.frame(
    y = tables$traits[[trait]], g = code(tables$genotypes[tables$traits$id, marker])
  )
  data$x <- x
  data$condition <- tables$traits$condition
  data$age <- tables$covariates$age[match(tables$traits$id, tables$covariates$id)]
  null <- reformulate(setdiff(names(data), "y"), "y")
  list(lm(null, data), lm(update(null, ~ . + g:x), data))
}

interaction_lods <- function(tables, x, traits = c("g1", "g2"), ...) {
  sapply(traits, function(trait) {
    vapply(
      1:12, function(marker) diff(sapply(interaction_fits(tables, trait, marker, x, ...), logLik)),
      0
    ) / log(10)
  })
}

interaction_scan <- function(tables, by, n_perm = 0, traits = c("g1", "g2"), ...) {
  withr::with_seed(
    1, suppressMessages(scan_interactions(toy_study(tables), by, n_perm, traits, ...))
  )
}

# A fit with random activities.
random_fit <- function(study, factors, restarts) {
  names <- list(study$samples$sample, paste0("f", seq_len(factors)), NULL)
  size <- c(length(names[[1]]), factors, restarts)
  values <- withr::with_seed(2, array(rnorm(prod(size)), size, names))
  structure(list(format_version = 1L, restarts = values), class = "qtlmech_activities")
}

test_that("each kind of `by` equals lm(), with covariates and missing values", {
  for (classes in 2:3) {
    for (missing in c(0, 0.08)) {
      tables <- two_conditions(
        c("a", "b", "c")[seq_len(classes)], classes = classes, missing = missing
      )
      tables$traits <- tables$traits[-c(2, 9), ]
      tables$covariates <- toy_covariates(tables)[1:2]
      individual <- match(tables$traits$id, tables$covariates$id)
      modifiers <- list(
        condition = factor(tables$traits$condition), age = tables$covariates$age[individual],
        g3 = tables$traits$g3, m09 = factor(tables$genotypes[individual, "m09"])
      )
      for (by in names(modifiers)) {
        expect_close(
          interaction_scan(tables, by)$lod, interaction_lods(tables, modifiers[[by]]), 1e-6, by
        )
      }
    }
  }
})

test_that("dosages equal lm(), and so do a peak's p-value and effect", {
  tables <- two_conditions(effect = 4)
  tables$genotypes <- tables$genotypes * 0.8 + withr::with_seed(1, runif(600, 0, 0.2))
  x <- factor(tables$traits$condition)
  scan <- interaction_scan(tables, "Condition")
  expect_close(scan$lod, interaction_lods(tables, x, code = identity), 1e-6)
  best <- find_eqtls(scan, lod = 0)[1, ]
  fits <- interaction_fits(tables, best$trait, best$marker, x, identity)
  expect_equal(best$p, anova(fits[[1]], fits[[2]])[2, "Pr(>F)"])
  expect_equal(best$effect, coef(fits[[2]])[["g:xb"]])
  expect_equal(as.list(best[c("regulator", "support")]), list(regulator = "condition", support = 1))
})

test_that("with a fit, the LOD is the restarts' mean of the best factor's", {
  for (missing in c(0, 0.05)) {
    tables <- two_conditions(missing = missing)
    fit <- random_fit(toy_study(tables), 3, 4)
    lods <- apply(fit$restarts, 2:3, function(x) interaction_lods(tables, x, "g1"))
    scan <- interaction_scan(tables, fit, traits = "g1")
    expect_close(scan$lod, rowMeans(apply(lods, c(1, 3), max)), 1e-6)
    peaks <- find_eqtls(scan, lod = 0)
    votes <- sapply(
      match(peaks$marker, tables$markers$marker),
      function(row) tabulate(max.col(t(lods[row, , ])), 3)
    )
    expect_equal(peaks$support, apply(votes, 2, max) / 4)
    expect_equal(
      peaks$regulator, ifelse(peaks$support >= 0.5, paste0("f", apply(votes, 2, which.max)), NA)
    )
  }
})

test_that("a permutation is the scan of relabelled genotypes, on every kernel", {
  shuffle <- withr::with_seed(1, sample.int(50))
  for (missing in c(0, 0.01)) {
    tables <- two_conditions(traits = 70, missing = missing)
    fit <- random_fit(toy_study(tables), 70, 2)
    relabelled <- tables
    rownames(relabelled$genotypes) <- rownames(tables$genotypes)[shuffle]
    expected <- apply(interaction_scan(relabelled, fit, traits = NULL)$lod, 2, max)
    for (kernels in supported_kernels()) {
      scan <- withr::with_options(
        list(qtlmech.kernels = kernels), interaction_scan(tables, fit, 3, NULL)
      )
      expect_close(unclass(as_scanoneperm(scan))[1, ], expected, 1e-3)
    }
    expect_identical(
      interaction_scan(tables, fit, 3, NULL, threads = 1),
      interaction_scan(tables, fit, 3, NULL, threads = 2)
    )
  }
})

test_that("on the X, the sexes may differ in slope", {
  withr::local_seed(1)
  cross <- qtl::sim.cross(qtl::sim.map(50, 3), type = "bc", n.ind = 80)
  cross$pheno <- data.frame(y = rnorm(80), x = rnorm(80), sex = 0:1)
  data <- data.frame(cross$pheno, g = factor(qtl::pull.geno(cross)[, 2]))
  expected <- (logLik(lm(y ~ sex * g * x, data)) - logLik(lm(y ~ sex * (g + x), data))) / log(10)
  scan <- scan_interactions(quiet_study(cross), "x")
  expect_close(scan$lod[2, "y"], c(expected), 1e-6)
  expect_equal(nrow(as.data.frame(scan)), 1)
})

test_that("a `by` that cannot be used is refused", {
  study <- toy_study(two_conditions())
  expect_refusal(
    scan_interactions(study, "diet"),
    "no condition, time, covariate, marker or trait called \"diet\""
  )
  expect_refusal(scan_interactions(subset(study, conditions = "a"), "condition"), "does not vary")
  expect_refusal(scan_interactions(study, list()), "must come from")
  expect_refusal(scan_interactions(study, random_fit(toy_study(), 2, 1)), "Only 0 of the samples")
})

test_that("many time points are adjusted for by a polynomial", {
  tables <- toy_tables(n = 12, times = 1:30)
  scan <- suppressMessages(scan_interactions(toy_study(tables), "g1", n_perm = 0))
  data <- cbind(tables$traits, g = tables$genotypes[tables$traits$id, 4])
  fits <- list(lm(g2 ~ poly(time, 10) + g + g1, data), lm(g2 ~ poly(time, 10) + g * g1, data))
  expect_equal(scan$lod[4, "g2"], diff(sapply(fits, logLik)) / log(10))
})
