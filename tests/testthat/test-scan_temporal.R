even_times <- seq(0, 50, by = 10)
uneven_times <- c(0, 5, 10, 20, 45, 60)

for (method in temporal_methods) {
  test_that(paste(method, "equals its oracle on even, uneven and missing times"), {
    skip_if_not_installed("nlme")
    for (classes in 2:3) {
      for (times in list(even_times, uneven_times)) {
        for (missing in c(0, 0.08)) {
          tables <- toy_tables(50, times = times, traits = 2, classes = classes, missing = missing)
          expect_oracle(tables, method, c(1, 6, 12))
        }
      }
    }
  })
}

for (method in c("mptga_robust", "mptga", "regression", "manova", "ar")) {
  test_that(paste(method, "equals its oracle with covariates and with dosages"), {
    skip_if_not_installed("nlme")
    for (missing in c(0, 0.08)) {
      tables <- toy_tables(50, times = even_times, traits = 1, classes = 3, missing = missing)
      tables$covariates <- toy_covariates(tables)
      expect_oracle(tables, method, c(2, 9))
      withr::with_seed(1, tables$genotypes <- tables$genotypes * 0.8 + runif(600, 0, 0.4))
      expect_oracle(tables, method, c(2, 9), code = identity)
    }
  })
}

test_that("mptga follows rho far from the null fit, below zero and close to one", {
  skip_if_not_installed("nlme")
  for (times in list(even_times, uneven_times)) {
    tables <- toy_tables(times = times, traits = 2, effect = 30)
    expect_gt(max(run_scan(toy_study(tables), "mptga")$lod), 60)
    expect_oracle(tables, "mptga", 1:12)
  }
  tables <- toy_tables(times = even_times, traits = 2)
  tables$traits$g1 <- withr::with_seed(1, c(stats::filter(rnorm(240), -0.6, "recursive")))
  tables$traits$g2 <- ave(tables$traits$g2, tables$traits$id, FUN = function(y) 30 * y[1] + y)
  expect_oracle(tables, "mptga")
  expect_oracle(tables, "mptga_robust")
})

test_that("mptga keeps rho at zero or above on uneven times", {
  tables <- toy_tables(times = uneven_times, traits = 1)
  tables$traits$g1 <- withr::with_seed(1, c(stats::filter(rnorm(240), -0.6, "recursive")))
  study <- toy_study(tables)
  expect_close(run_scan(study, "mptga")$lod, run_scan(study, "regression")$lod, 1e-5)
})

test_that("the robust test is manova() on each individual's GLS coefficients", {
  skip_if_not_installed("nlme")
  tables <- toy_tables(times = even_times, traits = 1)
  data <- long_data(tables, "g1", 4)
  centred <- transform(data, y = y - ave(y, time))
  rho <- coef(fit_gls(y ~ poly(time, 3), centred, TRUE)$modelStruct$corStruct, FALSE)
  basis <- cbind(1, poly(even_times, 3))
  weighted <- solve(rho^abs(outer(1:6, 1:6, "-")), basis)
  curves <- tapply(data$y, data[c("id", "time")], c)
  coefficients <- curves %*% weighted %*% solve(t(basis) %*% weighted)
  expected <- compare_manovas(coefficients, data)[["lod"]]
  expect_close(run_scan(toy_study(tables), "mptga_robust")$lod[4, 1], expected, 1e-5)
})

test_that("an absent sample is the same as a missing value, and so is a whole individual", {
  tables <- toy_tables(times = even_times, traits = 1, missing = 0.1)
  tables$traits$g1[tables$traits$id == "s07"] <- NA
  absent <- replace(tables, "traits", list(na.omit(tables$traits)))
  for (method in temporal_methods) {
    expect_close(
      run_scan(toy_study(absent), method)$lod, run_scan(toy_study(tables), method)$lod, 1e-5
    )
  }
})

test_that("individuals may each have their own times", {
  skip_if_not_installed("nlme")
  tables <- toy_tables(times = even_times, traits = 2, effect = 2)
  tables$traits$time <- tables$traits$time + withr::with_seed(1, runif(240, 0, 6))
  tables$traits <- tables$traits[-c(3, 50, 51), ]
  for (method in c("mptga", "regression", "ar")) {
    expect_oracle(tables, method, c(2, 9))
  }
  study <- toy_study(tables)
  robust <- run_scan(study, "mptga_robust")$lod
  expect_gt(cor(c(robust), c(run_scan(study, "mptga")$lod)), 0.9)
  expect_gt(max(run_scan(study, "lm")$lod), 3)
  expect_refusal(scan_temporal(study, "union"), "time points that the individuals share")
})

test_that("conditions of one individual are averaged, whatever their means", {
  tables <- toy_tables(times = even_times, traits = 1)
  other <- toy_tables(times = even_times, traits = 1, seed = 2)$traits
  averaged <- tables
  averaged$traits$g1 <- (tables$traits$g1 + other$g1) / 2
  other$g1 <- other$g1 + other$time
  tables$traits <- rbind(cbind(tables$traits, condition = "a"), cbind(other, condition = "b"))
  expect_message(scan <- scan_temporal(toy_study(tables), n_perm = 0), "mean curve over conditions")
  expect_close(scan$lod, run_scan(toy_study(averaged), "mptga_robust")$lod, 1e-5)
})

test_that("the degree is lowered to fit the time points", {
  study <- toy_study(toy_tables(times = 1:3))
  expect_message(scan <- scan_temporal(study, n_perm = 0), "lowered to 2")
  expect_close(scan$lod, run_scan(study, "manova")$lod, 1e-8)
})

test_that("data that a method cannot use is refused", {
  expect_refusal(scan_temporal(toy_study()), "0 time points")
  expect_refusal(scan_temporal(toy_study(toy_tables(times = 1:38)), "manova"), "38 time points")
  tables <- toy_tables(times = 1:4)
  extra <- replace(
    tables, "traits", list(rbind(tables$traits, transform(tables$traits[1, ], time = 7)))
  )
  expect_refusal(scan_temporal(toy_study(extra), "manova"), "The rarest is 7")
  study <- toy_study(tables, clinical = toy_covariates(tables)[1:2])
  expect_refusal(scan_temporal(study, traits = "age"), "\"age\" has no time course")
  expect_refusal(scan_temporal(study, degree = 1.5), "`degree` must be one whole number")
})
