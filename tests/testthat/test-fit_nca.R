test_that("noiseless data are recovered exactly, also with missing values", {
  for (seed in 1:4) {
    toy <- toy_regulated(n = 30, genes = 60, regulators = 8, noise = 0, seed = seed)
    values <- toy$tables$traits
    if (seed > 2) {
      values[withr::with_seed(seed, sample(length(values), 150))] <- NA
    }
    fit <- quiet_nca(values, toy$network, lambda = 0)
    expect_close(activities(fit), scale(toy$activities), 1e-6)
    expect_close(fit$weights, toy$weights * rep(apply(toy$activities, 2, sd), each = 60), 1e-6)
    expect_true(all(fit$convergence$converged))
  }
})

test_that("the fit reaches the objective of alternating least squares in R", {
  withr::local_seed(1)
  toy <- toy_regulated(n = 25, noise = 1)
  values <- toy$tables$traits
  for (lambda in c(0, 2)) {
    oracle <- oracle_nca(values, toy$network, lambda, 150)
    fit <- quiet_nca(values, toy$network, lambda = lambda)
    expect_equal(min(fit$convergence$objective), oracle$objective, tolerance = 1e-6)
    expect_gt(min(abs(diag(cor(activities(fit), oracle$activities)))), 0.9999)
  }
  values[sample(length(values), 100)] <- NA
  fit <- quiet_nca(values, toy$network)
  expect_lt(min(fit$convergence$objective), oracle_nca(values, toy$network, 2, 100)$objective)
})

test_that("activities have unit variance, and follow the network's signs or else a positive sum", {
  toy <- toy_regulated()
  fit <- quiet_nca(toy$tables$traits, toy$network)
  expect_close(apply(activities(fit), 2, sd), rep(1, 4), 1e-12)
  expect_gt(min(diag(cor(activities(fit), toy$activities))), 0.95)
  expect_equal(activities(quiet_nca(toy$tables$traits, -toy$network)), -activities(fit))
  expect_true(all(colSums(quiet_nca(toy$tables$traits, abs(toy$network))$weights) > 0))
  expect_equal(activities(fit), activities(fit, which.min(fit$convergence$objective)))
  expect_named(coef(fit), c("regulator", "target", "weight"))
  expect_equal(summary(fit)$n_targets, unname(colSums(toy$network != 0)))
  expect_gt(min(summary(fit)$stability), 0.999)
  expect_output(print(fit), "NCA")
})

test_that("order, orientation, units and threads do not matter", {
  toy <- toy_regulated()
  values <- toy$tables$traits
  fit <- quiet_nca(values, toy$network, threads = 1)
  expect_identical(quiet_nca(values, toy$network, threads = 2), fit)
  turned <- quiet_nca(t(values[80:1, 40:1]), toy$network[40:1, 4:1])
  expect_equal(activities(turned)[rownames(values), ], activities(fit))
  scaled <- quiet_nca(1000 * values + 5, toy$network)
  expect_equal(activities(scaled), activities(fit), tolerance = 1e-6)
  expect_equal(scaled$weights, 1000 * fit$weights, tolerance = 1e-6)
})

test_that("tables with genes in rows are read from their files", {
  toy <- toy_regulated()
  files <- withr::local_tempfile(pattern = c("expression", "network"))
  utils::write.csv(
    data.frame(gene = rownames(toy$weights), t(toy$tables$traits)), files[1], row.names = FALSE
  )
  utils::write.csv2(
    data.frame(Gene = rownames(toy$weights), toy$network), files[2], row.names = FALSE
  )
  expected <- activities(quiet_nca(toy$tables$traits, toy$network))
  expect_equal(activities(quiet_nca(files[1], files[2])), expected, tolerance = 1e-6)
  expect_equal(
    activities(quiet_nca(utils::read.csv(files[1]), utils::read.csv2(files[2]))), expected,
    tolerance = 1e-6
  )
})

test_that("an activity that the penalty removes is NA, is named, and is not scanned", {
  toy <- toy_regulated()
  toy$tables$traits <- cbind(
    toy$tables$traits, faint = 0.01 * sin(1:80), fainter = 0.01 * cos(1:80)
  )
  network <- rbind(
    as_network(toy$network)[1:2], data.frame(regulator = "WEAK", target = c("faint", "fainter"))
  )
  expect_warning(fit <- quiet_nca(toy_study(toy$tables), network), "no activity of \"WEAK\"")
  expect_true(all(is.na(activities(fit)[, "WEAK"])))
  expect_equal(scan_activities(fit, 0)$traits, colnames(toy$weights))
  expect_equal(quiet_affinities(fit, n_perm = 0)$traits, colnames(toy$weights))
  expect_false(anyNA(activities(quiet_nca(toy_study(toy$tables), network, lambda = 0))))
})

test_that("networks that cannot be fitted get a clear message", {
  toy <- toy_regulated()
  values <- toy$tables$traits
  network <- rbind(as_network(toy$network)[1:2], data.frame(regulator = "LONE", target = "g01"))
  expect_refusal(fit_nca(values, network, trim = FALSE), "not identifiable.*LONE.*trim = TRUE")
  expect_message(fit <- fit_nca(values, network), "Dropped 1 regulator: LONE")
  expect_equal(fit$dropped$name, "LONE")
  expect_message(fit_nca(values, list(A = "g01", B = c("g02", "g06"))), "only one target.*\"A\"")
  values[, 1:2] <- 1
  expect_refusal(fit_nca(values, list(A = c("g01", "g02"))), "Nothing is left.*A [(]no measured")
  expect_refusal(fit_nca(values, list(A = c("x", "y"))), "Only 0 of the genes")
  expect_refusal(fit_nca(values, network, lambda = -1), "lambda")
  expect_refusal(scan_affinities(fit), "no genotypes")
  unmeasured <- rbind(as_network(toy$network)[1:2], data.frame(regulator = "GONE", target = "x"))
  expect_equal(ncol(quiet_nca(values, unmeasured, trim = FALSE)$weights), 4)
})

test_that("the affinities of each genotype equal lm()", {
  toy <- toy_regulated(classes = 3)
  toy$tables$traits[1:5, "g03"] <- NA
  covariates <- toy_covariates(toy$tables)
  fit <- quiet_nca(toy_study(toy$tables, covariates = covariates), toy$network)
  found <- coef(fit, marker = "m04")
  expect_equal(nrow(found), 3 * sum(toy$network != 0))
  found <- found[found$target == "g03", ]
  g <- factor(toy$tables$genotypes[, "m04"])
  x <- activities(fit)[, unique(found$regulator)]
  expected <- coef(summary(lm(toy$tables$traits[, "g03"] ~ age + batch + g + g:x, covariates)))
  expect_close(found[c("weight", "se")], utils::tail(expected[, 1:2], 6), 1e-8)
  expect_refusal(coef(fit, marker = "nowhere"), "unknown marker")

  toy$tables$genotypes[, "m01"] <- c(2, rep(0:1, length.out = 79))
  rare <- coef(quiet_nca(toy_study(toy$tables), toy$network), "m01")
  expect_equal(is.na(rare$weight), rare$genotype == rare$genotype[3])
})

test_that("each plot draws", {
  toy <- toy_regulated(shift = 2)
  fit <- quiet_nca(toy_study(toy$tables), toy$network)
  withr::local_pdf(NULL)
  expect_identical(plot(fit), fit)
  expect_identical(plot(fit, regulator = "tf2"), fit)
  expect_identical(plot(fit, marker = "m03"), fit)
  expect_identical(plot(fit, marker = "m12", regulator = c("TF1", "TF3")), fit)
  expect_refusal(plot(fit, "network"), "marker")
})

test_that("standard errors allow for repeated samples of an individual", {
  toy <- toy_regulated()
  once <- coef(quiet_nca(toy_study(toy$tables), toy$network, lambda = 0), "m04")
  toy$tables$traits <- data.frame(
    id = rownames(toy$tables$traits), time = rep(1:4, each = 80), toy$tables$traits[rep(1:80, 4), ],
    row.names = NULL
  )
  repeated <- coef(quiet_nca(toy_study(toy$tables), toy$network, lambda = 0), "m04")
  expect_close(median(repeated$se / once$se), 1, 0.1)
})

test_that("a regulator is one, whether it goes by id, symbol or another case", {
  toy <- toy_regulated()
  genes <- data.frame(gene = c(rownames(toy$weights), "YR1"), symbol = c(rep(NA, 40), "TF1"))
  study <- toy_study(toy$tables, genes = genes)
  network <- as_network(toy$network)
  mixed <- network
  mixed$regulator[1:3] <- "YR1"
  mixed$regulator[nrow(mixed)] <- "tf4"
  expect_message(fit <- withr::with_seed(1, fit_nca(study, mixed)), "Merged regulators")
  expect_equal(activities(fit), activities(quiet_nca(study, network)))
  expect_equal(scan_activities(fit, 0, traits = "yr1")$traits, "TF1")
})
