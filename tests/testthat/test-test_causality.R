bic_columns <- paste0(
  "bic_", c("causal", "reactive", "independent", "partial_causal", "partial_reactive")
)

# The five BICs of the traits g1 and g2, from lm().
lm_bics <- function(tables, marker, trend = "none", order = 0, code = factor, reliability = 1) {
  data <- long_data(tables, "g2", marker, code)
  data$x <- long_data(tables, "g1", marker)$y
  past <- list(x = character(), y = character())
  for (trait in c("x", "y")) {
    for (lag in seq_len(order)) {
      past[[trait]][lag] <- paste0(trait, lag)
      data[[past[[trait]][lag]]] <- ave(
        data[[trait]], data$id, FUN = function(v) c(rep(NA, lag), head(v, -lag))
      )
    }
  }
  data <- na.omit(data)
  over_time <- switch(trend, none = NULL, free = "factor(time)", polynomial = "poly(time, 3)")
  trends <- lapply(model_pair(data, terms = over_time), function(model) labels(terms(model)))
  bic <- function(trait, genetic, cause = NULL) {
    terms <- c("1", trends[[1 + genetic]], past[[trait]], cause)
    BIC(lm(reformulate(c(terms, if (genetic) sprintf("g:%s", past[[trait]])), trait), data))
  }
  x <- if (order > 0) past$x else "x"
  y <- if (order > 0) past$y else "y"
  data$shrunk <- data$x - (1 - reliability) * resid(lm(reformulate(trends$full, "x"), data))
  c(
    bic("x", TRUE) + bic("y", FALSE, if (reliability < 1) "shrunk" else x),
    bic("y", TRUE) + bic("x", FALSE, y),
    bic("x", TRUE) + bic("y", TRUE), bic("x", TRUE) + bic("y", TRUE, x),
    bic("y", TRUE) + bic("x", TRUE, y)
  )
}

our_bics <- function(tables, marker, ...) {
  unlist(test_causality(toy_study(tables), "g1", "g2", marker, ...)[bic_columns])
}

test_that("the BICs of a time course equal lm() for every trend and order", {
  for (classes in 2:3) {
    for (missing in c(0, 0.08)) {
      tables <- toy_tables(60, times = c(0:5, 8), classes = classes, missing = missing)
      tables$traits$g1 <- 1e3 * tables$traits$g1 + 1e5
      tables$covariates <- if (missing > 0) toy_covariates(tables)
      mapply(trend = rep(c("free", "none", "polynomial"), 2), order = 1:2, function(trend, order) {
        found <- our_bics(tables, "m04", trend = trend, order = order)
        expect_close(found, lm_bics(tables, "m04", trend, order), 1e-6, trend)
      })
    }
  }
})

test_that("the BICs of each coding, of static data and with a reliability equal lm()", {
  coders <- list(
    genotypic = factor, additive = identity, dominant = function(g) g > 0,
    recessive = function(g) g > 1
  )
  for (coding in names(coders)) {
    tables <- toy_tables(times = 1:4, classes = 3)
    expect_close(
      our_bics(tables, "m08", coding = coding), lm_bics(tables, "m08", "free", 1, coders[[coding]]),
      1e-6
    )
    tables <- toy_tables(classes = 3, missing = 0.1)
    tables$covariates <- toy_covariates(tables)
    for (reliability in c(1, 0.7)) {
      expected <- lm_bics(tables, "m08", code = coders[[coding]], reliability = reliability)
      expect_close(
        our_bics(tables, "m08", coding = coding, reliability = reliability), expected, 1e-6
      )
    }
  }
})

test_that("individuals' own times take a polynomial trend, and not a free one", {
  tables <- toy_tables(times = 1:5)
  tables$traits$time <- tables$traits$time + withr::with_seed(1, runif(200, 0, 0.5))
  expect_close(
    our_bics(tables, "m02", trend = "polynomial"), lm_bics(tables, "m02", "polynomial", 1), 1e-6
  )
  expect_refusal(our_bics(tables, "m02"), "free trend needs")
})

test_that("many pairs equal the same pairs one at a time, on any kernel and threads", {
  tables <- toy_tables(times = 1:5, traits = 6, missing = 0.03)
  study <- toy_study(tables, clinical = toy_covariates(tables)[1:2])
  pairs <- expand.grid(
    x = c("g1", "g2", "age"), y = paste0("g", 3:6), marker = study$markers$marker,
    stringsAsFactors = FALSE
  )
  test <- function(rows, ...) {
    suppressMessages(with(pairs[rows, ], test_causality(study, x, y, marker, ...)))
  }
  all <- test(1:144, threads = 1)
  expect_identical(test(1:144, threads = 2), all)
  expect_equal(
    do.call(rbind, lapply(c(1, 75, 143), test)), all[c(1, 75, 143), ], ignore_attr = TRUE
  )
  expect_equal(all$n[3], 40)
  for (kernels in supported_kernels()) {
    expect_equal(withr::with_options(list(qtlmech.kernels = kernels), test(1:144)), all)
  }
})

simulated_calls <- function(relation, ..., column = "call", test = list()) {
  withr::local_seed(1)
  study <- simulate_study(100, 20, 1000, relation = relation, effect = 2, ...)
  do.call(test_causality, c(list(study), study$truth[c("x", "y", "marker")], test))[[column]]
}

test_that("the published test finds the direction of the paper's pairs", {
  best <- function(relation, ...) {
    simulated_calls(
      relation, times = 1:6, rho = 0.8, column = "best", test = list(trend = "none", ...)
    )
  }
  for (relation in c("causal", "reactive")) {
    expect_gte(mean(best(relation, models = c("causal", "reactive")) == relation), 0.99)
  }
  expect_gte(
    mean(
      best("independent", models = c("causal", "independent", "partial_causal")) == "independent"
    ),
    0.95
  )
})

test_that("the defaults call causal pairs, and are not fooled by a trend or constant effects", {
  share_causal <- function(...) mean(simulated_calls(times = 1:6, rho = 0.8, ...) == "causal")
  expect_gte(share_causal("causal"), 0.95)
  expect_lte(share_causal("independent"), 0.03)
  expect_lte(share_causal("independent", shared_trend = 5), 0.03)
  expect_lte(share_causal("independent", constant = TRUE), 0.03)
  expect_gt(share_causal("independent", constant = TRUE, column = "best"), 0.1)
  expect_gt(mean(simulated_calls("partial_causal", times = 1:6) == "partial_causal"), 0.9)
})

test_that("in static data the partial models tie, and a cause must predict its effect", {
  expect_false(any(startsWith(simulated_calls("partial_causal"), "partial")))
  without_twin <- list(models = c("causal", "independent", "partial_causal"))
  expect_gt(mean(simulated_calls("partial_causal", test = without_twin) == "partial_causal"), 0.9)
  expect_gt(mean(simulated_calls("causal", strength = 1) == "causal"), 0.8)
  expect_gt(mean(simulated_calls("causal", strength = 0, column = "best") == "causal"), 0.3)
  expect_lt(mean(simulated_calls("causal", strength = 0) == "causal"), 0.05)
})

test_that("the X is tested within sex", {
  withr::local_seed(1)
  cross <- qtl::sim.cross(qtl::sim.map(50, 3), type = "bc", n.ind = 80)
  cross$pheno <- data.frame(a = rnorm(80), b = rnorm(80), sex = 0:1)
  data <- data.frame(cross$pheno, g = factor(qtl::pull.geno(cross)[, 2]))
  expected <- BIC(lm(a ~ sex * g, data)) + BIC(lm(b ~ sex + a, data))
  expect_close(test_causality(quiet_study(cross), "a", "b", "DXM2")$bic_causal, expected, 1e-6)
})

test_that("a pair that cannot be tested is undecided, and no pairs give no rows", {
  tables <- toy_tables(times = 1:4)
  tables$genotypes[, 1] <- 0
  tables$traits <- transform(tables$traits, flat = time, empty = NA)
  study <- toy_study(tables)
  tests <- suppressMessages(test_causality(
    study, "g1", c("g1", "flat", "empty", "g2", "g2"), rep(c("m02", "m01", "m02"), c(3, 1, 1))
  ))
  expect_equal(is.na(tests$bic_causal), c(TRUE, TRUE, TRUE, TRUE, FALSE))
  expect_equal(tests$call[1:4], rep("undecided", 4))
  expect_equal(test_causality(study, "g1", character(), "m02"), tests[0, ])
})

test_that("bad arguments are refused by name", {
  study <- toy_study(toy_tables(times = 1:3))
  test <- function(...) test_causality(study, "g1", "g2", "m01", ...)
  expect_refusal(test_causality(study, "g1", "g9", "m01"), "`y` names an unknown trait: \"g9\"")
  expect_refusal(test_causality(study, "g1", "g2", "m99"), "unknown marker: \"m99\"")
  expect_refusal(test_causality(study, c("g1", "g2"), "g3", rep("m01", 3)), "one length")
  expect_refusal(test(order = 3), "needs 4 time points")
  expect_refusal(test(reliability = 0.5), "static data")
  expect_refusal(test(models = "causal"), "at least two")
  expect_refusal(test(models = c("causal", "magic")), "unknown model: \"magic\"")
})

test_that("an individual off the schedule keeps its own lags, and costs the others none", {
  tables <- toy_tables(times = 1:5)
  expected <- our_bics(tables, "m04", trend = "none")
  lagged_lods <- run_scan(toy_study(tables), "ar")$lod
  for (late in list("s01", sprintf("s%02d", 1:20))) {
    shifted <- tables
    shifted$traits$time <- tables$traits$time + 0.1 * (tables$traits$id %in% late)
    expect_close(our_bics(shifted, "m04", trend = "none"), expected, 1e-6)
    expect_close(our_bics(shifted, "m04"), lm_bics(shifted, "m04", "free", 1), 1e-6)
    expect_close(run_scan(toy_study(shifted), "ar")$lod, lagged_lods, 1e-8)
  }
})
