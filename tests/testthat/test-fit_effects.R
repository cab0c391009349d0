test_that("class means and standard errors equal lm()", {
  tables <- toy_tables(classes = 3, missing = 0.1)
  tables$covariates <- toy_covariates(tables)[c("id", "age")]
  fit <- fit_effects(toy_study(tables), "g2", "m03")
  data <- na.omit(
    data.frame(y = tables$traits$g2, g = factor(tables$genotypes[, 3]), tables$covariates)
  )
  expected <- predict(
    lm(y ~ g + age, data), data.frame(g = levels(data$g), age = mean(data$age)), TRUE
  )
  expect_equal(as.data.frame(fit), data.frame(
    genotype = c("0", "1", "2"), mean = unname(expected$fit), se = unname(expected$se.fit),
    n = tabulate(data$g)
  ))
  expect_equal(fit$rho, NA_real_)
  additive <- summary(fit_effects(toy_study(tables), "g2", "m03", coding = "additive"))
  expect_equal(diff(additive$mean), rep(coef(lm(y ~ as.integer(g) + age, data))[[2]], 2))
})

test_that("curves, their standard errors and rho equal gls()", {
  skip_if_not_installed("nlme")
  for (times in list(0:5, c(0, 1, 2, 3, 6, 10))) {
    tables <- toy_tables(times = times, missing = 0.05)
    fit <- fit_effects(toy_study(tables), "g1", "m05")
    data <- long_data(tables, "g1", 5)
    formula <- ~ g * poly(time, 3, raw = TRUE)
    expected <- fit_gls(update(formula, y ~ .), data, is_even(data))
    design <- model.matrix(formula, expand.grid(time = times, g = levels(data$g)))
    expect_close(fit$effects$mean, c(design %*% coef(expected)), 1e-5)
    expect_close(fit$effects$se, sqrt(rowSums(design %*% vcov(expected) * design)), 1e-5)
    expect_close(fit$rho, coef(expected$modelStruct$corStruct, FALSE), 1e-4)
  }
})

test_that("the X has a mean for each class of each sex", {
  cross <- qtl::fill.geno(subset(qtl_cross("fake.f2"), chr = "X"), method = "argmax")
  marker <- qtl::markernames(cross)[1]
  effects <- as.data.frame(fit_effects(quiet_study(cross), "phenotype", marker))
  male <- cross$pheno$sex == 1
  expected <- tapply(cross$pheno$phenotype[male], qtl::pull.geno(cross)[male, 1], mean)
  expect_equal(effects$mean[effects$genotype %in% c("AY", "BY")], unname(c(expected)))
})

test_that("unknown names and empty traits are refused", {
  tables <- toy_tables()
  tables$traits$g3 <- NA
  study <- toy_study(tables)
  expect_refusal(fit_effects(study, "g1", "m99"), "unknown marker: \"m99\"")
  expect_refusal(fit_effects(study, c("g1", "g2"), "m01"), "`trait` must be one name")
  expect_refusal(fit_effects(study, "g3", "m01"), "measured on 0 individuals")
  expect_refusal(fit_effects(study, "g1", "m01", degre = 2), "Unknown argument: \"degre\"")
})
