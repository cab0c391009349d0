test_that("added traits are matched by sample, from a matrix or a table", {
  tables <- toy_tables(times = 1:3)
  expected <- toy_study(tables)
  added <- tables$traits[120:1, c("id", "time", "g3")]
  tables$traits$g3 <- NULL
  study <- toy_study(tables)
  expect_equal(add_traits(study, expected$traits[120:1, "g3", drop = FALSE]), expected)
  expect_equal(add_traits(study, t(expected$traits[, "g3", drop = FALSE])), expected)
  expect_equal(add_traits(study, added), expected)
  expect_equal(add_traits(study, cbind(study$samples, g3 = expected$traits[, "g3"])), expected)
  expect_equal(which(is.na(add_traits(study, added[-1, ])$traits[, "g3"])), c("s40:3" = 120))
})

test_that("one value per individual is a trait of static data, and clinical in a time course", {
  values <- toy_covariates(toy_tables())[1:2]
  expect_equal(unname(add_traits(toy_study(), values)$traits[, "age"]), values$age)
  expect_equal(
    unname(add_traits(toy_study(toy_tables(times = 1:3)), values)$clinical[, "age"]), values$age
  )
})

test_that("names that clash or do not match are refused", {
  study <- toy_study()
  expect_refusal(add_traits(study, study$traits), "repeats the trait name \"g1\"")
  expect_refusal(add_traits(study, cbind(new = c(a = 1, b = 2))), "Only 0 of the samples")
})
