test_that("lm and wilcoxon equal their oracles, with and without missing values", {
  for (classes in 2:3) {
    for (missing in c(0, 0.1)) {
      tables <- toy_tables(classes = classes, missing = missing)
      expect_oracle(tables, "lm", 1:12)
      tables$traits$g1 <- round(tables$traits$g1)
      expect_oracle(tables, "wilcoxon", 1:12)
      tables$covariates <- toy_covariates(tables)
      expect_oracle(tables, "lm", 1:12)
    }
  }
})

test_that("each coding equals lm() on the coded genotype", {
  coders <- list(additive = identity, dominant = function(g) g > 0, recessive = function(g) g == 2)
  for (coding in names(coders)) {
    for (missing in c(0, 0.1)) {
      tables <- toy_tables(classes = 3, missing = missing)
      expect_oracle(tables, "lm", code = coders[[coding]], coding = coding)
    }
    expect_oracle(toy_tables(), "lm", coding = coding)
  }
})

test_that("dosages equal lm(), and refuse codings that need classes", {
  for (missing in c(0, 0.1)) {
    tables <- toy_tables(classes = 3, missing = missing)
    withr::with_seed(1, tables$genotypes <- tables$genotypes * 0.8 + runif(480, 0, 0.4))
    expect_oracle(tables, "lm", 1:12, code = identity)
    tables$covariates <- toy_covariates(tables)
    expect_oracle(tables, "lm", 1:12, code = identity)
  }
  expect_refusal(scan_eqtl(toy_study(tables), coding = "dominant"), "needs genotype classes")
})

test_that("long chromosomes and many traits equal the correlation formula", {
  tables <- toy_tables(n = 60, markers = 600, traits = 150)
  correlations <- cor(tables$genotypes, tables$traits[-1])
  expect_close(run_scan(toy_study(tables), "lm")$lod, -30 * log10(1 - correlations^2), 1e-9)
})

test_that("n is counted for each trait, and a class that it lacks costs no degree of freedom", {
  tables <- toy_tables(classes = 3, traits = 2, effect = 0)
  tables$markers$chr[3] <- 3
  tables$traits$g1 <- tables$traits$g1 + 30 * tables$genotypes[, 3]
  tables$traits$g1[tables$genotypes[, 3] == 2] <- NA
  expect_oracle(tables, "lm", colnames(tables$genotypes))
  eqtls <- find_eqtls(run_scan(toy_study(tables), "lm"), lod = 0)
  expect_equal(eqtls$n, unname(colSums(!is.na(tables$traits[eqtls$trait]))))
  expect_equal(eqtls$effect[eqtls$marker == "m03"][1], NA_real_)
})

test_that("several samples become the individual's mean, without time and condition means", {
  tables <- toy_tables(times = 1:4, missing = 0.15)
  tables$traits$condition <- c("dry", "wet")[1 + (tables$traits$time > 2)]
  tables$traits$time <- tables$traits$time %% 2
  expect_message(scan <- scan_eqtl(toy_study(tables), n_perm = 0), "individual's mean")
  residuals <- resid(lm(g1 ~ factor(time) * condition, tables$traits, na.action = na.exclude))
  means <- tapply(residuals, tables$traits$id, mean, na.rm = TRUE)
  correlations <- cor(tables$genotypes, means, use = "complete.obs")
  expect_close(scan$lod[, "g1"], -sum(!is.na(means)) / 2 * log10(1 - correlations^2), 1e-8)
})

test_that("a condition that differs between individuals is a covariate", {
  tables <- toy_tables()
  groups <- toy_covariates(tables)[c("id", "batch")]
  adjusted <- run_scan(toy_study(tables, covariates = groups), "lm")
  tables$traits$condition <- groups$batch
  expect_equal(run_scan(toy_study(tables), "lm")$lod, adjusted$lod)
})

test_that("clinical traits use the individuals that have them, beside ordinary traits", {
  tables <- toy_tables(missing = 0.2)
  expected <- run_scan(toy_study(tables), "lm")$lod
  tables$clinical <- tables$traits[c("id", "g2", "g3")]
  tables$traits <- na.omit(tables$traits[c("id", "g1")])
  study <- toy_study(tables)
  expect_equal(run_scan(study, "lm", traits = c("g3", "g1"))$lod, expected[, c("g3", "g1")])
  expect_equal(run_scan(study, "lm")$lod, expected[, "g1", drop = FALSE])
  expect_equal(run_scan(study, "lm", traits = "g2")$lod, expected[, "g2", drop = FALSE])
})

test_that("bad arguments are refused by name", {
  study <- toy_study()
  expect_refusal(scan_eqtl(list()), "must come from")
  expect_refusal(scan_eqtl(study, method = "anova"), "`method` must be one of")
  expect_refusal(scan_eqtl(study, coding = 1), "`coding` must be one of")
  expect_refusal(scan_eqtl(study, traits = c("g1", "{x}")), "unknown trait: \"\\{x\\}\"")
  expect_refusal(scan_eqtl(study, traits = character()), "one or more names")
  expect_refusal(scan_eqtl(study, n_perm = -1), "`n_perm` must be one whole number")
  expect_refusal(scan_eqtl(study, n_perm = 1e9), "the limit is 500,000,000")
  expect_refusal(scan_eqtl(study, keep_lod = "yes"), "`keep_lod` must be")
  expect_refusal(scan_eqtl(study, threads = 0), "`threads` must be")
  expect_refusal(scan_eqtl(quiet_study(traits = toy_tables()$traits)), "no genotypes")
  expect_refusal(
    scan_eqtl(subset(toy_study(toy_tables(classes = 3)), sprintf("s%02d", 1:3))), "too few"
  )
})

test_that("an error points at the user's call", {
  error <- expect_error(scan_eqtl(toy_study(), n_perm = NA), class = "qtlmech_error")
  expect_equal(conditionCall(error)[[1]], quote(scan_eqtl))
})

test_that("a clinical trait is adjusted alike whatever is scanned with it", {
  tables <- toy_tables()
  tables$clinical <- toy_covariates(tables)[1:2]
  tables$traits$condition <- c("fat", "chow")
  lods <- lapply(list("age", c("age", "g1")), function(traits) {
    run_scan(toy_study(tables), "lm", traits = traits)$lod[, "age"]
  })
  expect_equal(lods[[1]], lods[[2]])
})
