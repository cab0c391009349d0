test_that("every plot draws, with and without eQTLs, and leaves the seed alone", {
  withr::local_pdf(NULL)
  study <- example_study()
  scan <- run_scan(study, "mptga_robust", n_perm = 20, keep_lod = FALSE)
  withr::local_seed(1)
  seed <- .Random.seed
  for (type in c("map", "profile", "hotspots", "qq", "neighbours")) {
    expect_silent(plot(scan, type = type, main = "{title}"))
    expect_silent(plot(scan, type = type, lod = 1000))
  }
  expect_silent(plot(scan, traits = c("SIM1", "gene002")))
  expect_silent(plot(study))
  expect_silent(plot(fit_effects(study, "gene001", "m001")))
  expect_silent(plot(fit_effects(subset(study, times = 0), "gene001", "m001")))
  expect_identical(.Random.seed, seed)
})

test_that("a profile's axis holds its LODs, unless the user sets another", {
  withr::local_pdf(NULL)
  scan <- run_scan(toy_study(), "lm")
  plot(scan)
  expect_equal(par("usr")[4], 1.04 * max(scan$lod))
  plot(scan, ylim = c(0, 100))
  expect_equal(par("usr")[4], 104)
})

test_that("a plot that the scan cannot support is refused", {
  scan <- run_scan(toy_study(), "lm")
  expect_refusal(plot(scan, "map", lod = 1), "needs gene positions")
  expect_refusal(plot(scan, "qq"), "no permutations")
  expect_refusal(plot(scan, "manhattan"), "`type` must be one of")
})
