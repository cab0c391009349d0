test_that("one trait matches exact enumeration, with the published priors on uncentred data", {
  tables <- toy_tables(n = 40, traits = 2)
  withr::local_seed(3)
  g <- 2 * tables$genotypes[, "m02"] - 1
  tables$traits$g2 <- tables$traits$g1 + rnorm(40, 2, 0.7)
  e <- as.matrix(tables$traits[c("g1", "g2")])
  tables$clinical <- cbind(y = 15 + 0.4 * g + 0.4 * e[, 1] + rnorm(40))
  exact <- enumerate_cqtl(tables$clinical, cbind(g, e, g * e), 0.3)
  fit <- quiet_cqtl(
    toy_study(tables), data.frame(marker = "m02", gene = c("g1", "g2")), prior_inclusion = 0.3,
    standardize = FALSE, iterations = 50000, thin = 2
  )
  expect_gt(sum(exact$pip > 0.1 & exact$pip < 0.9), 2)
  expect_close(as.data.frame(fit)$pip, exact$pip, 0.012)
  expect_close(as.data.frame(fit)$effect, exact$effect, 0.01)
})

test_that("two correlated traits at linked markers match exact enumeration", {
  tables <- toy_tables(n = 50)[c("genotypes", "markers")]
  withr::local_seed(4)
  g <- 2 * tables$genotypes[, c("m02", "m03")] - 1
  tables$clinical <- rnorm(50) + cbind(a = 0.4 * g[, 1], b = 0.1 * g[, 2]) + rnorm(100, sd = 0.7)
  tables$clinical[, "b"] <- 100 + 30 * tables$clinical[, "b"]
  exact <- enumerate_cqtl(scale(tables$clinical), g, 0.25)
  fit <- quiet_cqtl(
    toy_study(tables), markers = colnames(g), prior_inclusion = 0.25, iterations = 50000, thin = 2
  )
  expect_gt(sum(exact$pip > 0.1 & exact$pip < 0.9), 1)
  expect_close(as.data.frame(fit)$pip, exact$pip, 0.012)
  units <- rep(apply(tables$clinical, 2, sd), each = 2)
  expect_close(as.data.frame(fit)$effect / units, exact$effect, 0.005)
})

test_that("the sampler passes Geweke's test with every kind of missing value", {
  withr::local_seed(1)
  for (classes in 2:3) {
    expect_lt(max(abs(geweke_scores(classes, 1500))), 4)
  }
})

test_that("Geweke's test notices a wrong prior and a wrong map", {
  withr::local_seed(1)
  wrong <- geweke_scores(2, 500, function(model) {
    model$chromosomes[[1]]$positions <- 3 * model$chromosomes[[1]]$positions
    replace(model, "prior_odds", 2 * model$prior_odds)
  })
  expect_gt(wrong[["size"]], 4)
  expect_gt(max(wrong[startsWith(names(wrong), "crossovers")]), 4)
})

test_that("unknown genotypes follow R/qtl's hidden Markov model where the traits say nothing", {
  withr::local_seed(2)
  map <- qtl::sim.map(60, 5, include.x = FALSE)
  for (type in c("f2", "bc", "riself", "risib")) {
    cross <- qtl::sim.cross(map, n.ind = 30, type = type)
    cross$geno[[1]]$data[runif(150) < 0.5] <- NA
    cross$pheno <- data.frame(phenotype = rnorm(30))
    if (type == "f2") cross$geno[[1]]$data[1:4, 2] <- c(4, 5, 4, 5)
    study <- quiet_study(cross, clinical = "phenotype", step = 20)
    chosen <- list(markers = study$markers$marker, pairs = toy_pairs[0, ])
    settings <- list(
      standardize = TRUE, missing = "eqtl", unprofiled = "predict", prior_inclusion = 1e-300
    )
    data <- cqtl_data(study, chosen, "phenotype", settings)
    model <- cqtl_model(data, settings)
    allowed <- model$chromosomes[[1]]$allowed
    state <- list(
      effects = matrix(0, 1, nrow(data$terms)), baseline = matrix(0), precision = matrix(1),
      predictors = model$predictors, classes = array(-1L, dim(allowed)), eqtl_effects = numeric(),
      eqtl_baseline = matrix(0, 1, 0), eqtl_variance = numeric()
    )
    state$classes[] <- floor(log2(allowed))
    additive <- state$classes * (if (type == "f2") 1 else 2) - 1
    state$predictors[, data$terms$contrast == "additive"] <- additive
    state$predictors[, data$terms$contrast == "dominance"] <- (state$classes == 1) - 0.5
    execution <- new_execution(1, "")
    drawn <- vapply(
      1:1000, function(seed) cpp_cqtl_iterate(model, state, 12, seed, execution)$predictors,
      model$predictors
    )
    expect_lt(mean(abs(rowMeans(drawn, dims = 2) - model$predictors)), 0.02)
  }
})

test_that("all kernels give the same chain", {
  for (n in c(7, 43, 64)) {
    tables <- clinical_tables(n)
    withr::local_seed(n)
    tables$clinical[paste0("y", 3:if (n == 43) 7 else 5)] <- rnorm(n * if (n == 43) 5 else 3)
    fits <- lapply(supported_kernels(), function(kernels) {
      withr::local_options(qtlmech.kernels = kernels)
      as.data.frame(quiet_cqtl(toy_study(tables), toy_pairs, iterations = 30))
    })
    expect_equal(fits, rep(fits[1], length(fits)), tolerance = 1e-6)
  }
})

test_that("intervals and diagnostics are those that the posterior package finds in the draws", {
  skip_if_not_installed("posterior")
  fit <- quiet_cqtl(toy_study(clinical_tables()), toy_pairs, iterations = 3000)
  draws <- posterior::as_draws(fit, min_pip = 0)
  effects <- as.data.frame(fit)
  values <- unclass(posterior::as_draws_matrix(draws))[, seq_len(nrow(effects))]
  expect_equal(dim(draws)[1:2], c(2700, 4))
  expect_close(colMeans(values != 0), effects$pip, 1e-12)
  expect_close(colMeans(values), effects$effect, 1e-12)
  bounds <- apply(values, 2, quantile, c(0.025, 0.975), type = 1)
  expect_close(t(bounds), effects[c("effect_lo", "effect_hi")], 1e-12)
  expect_equal(mean(draws[, , "residual_cov[y1,y2]"]), fit$residual_cov["y2", "y1"])

  monitored <- unclass(draws)[, , fit$convergence$variable]
  expect_close(fit$convergence$rhat, apply(monitored, 3, posterior::rhat_basic), 1e-10)
  expect_close(
    fit$convergence$ess / apply(monitored, 3, posterior::ess_basic), rep(1, dim(monitored)[3]), 0.03
  )
})
