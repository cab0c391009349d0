test_that("the paper's design is simulated, and its effects are recovered", {
  withr::local_seed(1)
  study <- simulate_study(1500, n_clinical = 3, residual_cor = 0.5)
  truth <- study$truth
  expect_equal(truth$marker, c("m24", NA, "m24", "m04", "m24", NA))
  expect_equal(truth$gene, c(NA, "gene14", NA, "gene04", NA, "gene18"))
  expect_equal(study$markers$pos, 3 * 0:24)
  g <- 2 * qtl::pull.geno(as_cross(study)) - 3
  e <- study$traits
  oracles <- list(
    lm(study$clinical[, 1] ~ g[, 24] + e[, 14]), lm(study$clinical[, 3] ~ g[, 24] + e[, 18]),
    lm(study$clinical[, 2] ~ g[, 24] + I(g[, 4] * e[, 4]))
  )[c(1, 3, 2)]
  expect_close(lapply(oracles, function(oracle) coef(oracle)[-1]), rep(6, 6), 1)

  fit <- quiet_cqtl(study, iterations = 500)
  expect_named(as.data.frame(fit)[1:9], c(
    "trait", "term", "marker", "gene", "pip", "effect", "effect_lo", "effect_hi", "set"
  ))
  found <- merge(truth[1:4], as.data.frame(fit))
  expect_gt(min(found$pip), 0.95)
  expect_close(found$effect, rep(6, 6), 1)
  residuals <- cov(vapply(oracles, resid, numeric(1500)))
  expect_close(fit$residual_cov / residuals, rep(1, 9), 0.03)
  expect_close(diag(residuals) / c(139, 124, 128), rep(1, 3), 0.12)
  expect_close(fit$eqtl$effect, diag(cov(g, e)) / apply(g, 2, var), 0.01)
  expect_refusal(simulate_study(n_clinical = 2, times = 1:3), "static")
  expect_refusal(simulate_study(n_clinical = 2, driver = TRUE), "separate designs")
})

test_that("traits without any effect give no set, and hardly a likely term", {
  withr::local_seed(2)
  found <- replicate(10, {
    study <- simulate_study(n_clinical = 3, effect = 0, missing = 0.2, missing_genotypes = 0.1)
    effects <- as.data.frame(quiet_cqtl(study, iterations = 600, chains = 2))
    c(sets = sum(!is.na(effects$set)), likely = sum(effects$pip > 0.5))
  })
  expect_lte(sum(found["sets", ]), 1)
  expect_lte(sum(found["likely", ]), 4)
})

test_that("identical markers share their probability, and one set", {
  tables <- clinical_tables()
  tables$genotypes[, "m04"] <- tables$genotypes[, "m03"]
  tables$genotypes[, "m10"] <- 1 - tables$genotypes[, "m03"]
  fit <- quiet_cqtl(toy_study(tables), toy_pairs, markers = "all", iterations = 10000)
  tied <- subset(terms_of(fit, "y1", "marker"), marker %in% c("m03", "m04", "m10"))
  expect_close(tied$pip, rep(mean(tied$pip), 3), 0.02)
  expect_gt(sum(tied$pip), 0.95)
  expect_equal(tied$set, rep(1L, 3))
  expect_equal(summary(fit)$n_terms[1], 3)
})

test_that("a set is credible and close, and grows by the draws that it gains", {
  directions <- rbind(cos(c(0, 0.9, -0.9, 0.1, 1.5)), sin(c(0, 0.9, -0.9, 0.1, 1.5)))
  expect_equal(
    sets_of_trait(list(1:60, 61:96, 97:100, 1:50, 1:9), 100, directions, 0.95), list(1:2)
  )
  # The second and third are each close to the first, but not to each other.
  expect_length(sets_of_trait(list(1:60, 61:80, 81:100, 1:50, 1:9), 100, directions, 0.95), 0)
  expect_equal(sets_of_trait(list(1:96, 1, 1, 1, 1:100), 100, directions, 0.95), list(5L, 1L))
})

test_that("units, row order, threads and saving change nothing", {
  tables <- clinical_tables(missing = 0.1)
  tables$genotypes[c(5, 170, 171, 250, 330)] <- NA
  tables$clinical$y1[1:6] <- NA
  fit <- quiet_cqtl(toy_study(tables), toy_pairs, threads = 1)
  expect_equal(fit$n, c(y1 = 74, y2 = sum(!is.na(tables$clinical$y2))))
  expect_identical(quiet_cqtl(toy_study(tables), toy_pairs, threads = 2), fit)
  expect_false(identical(quiet_cqtl(toy_study(tables), toy_pairs, seed = 2)$effects, fit$effects))
  path <- withr::local_tempfile()
  saveRDS(fit, path)
  expect_identical(predict(readRDS(path), toy_study(tables)), predict(fit, toy_study(tables)))

  shuffled <- lapply(tables, function(table) table[rev(seq_len(nrow(table))), ])
  expect_identical(quiet_cqtl(toy_study(shuffled), toy_pairs[c(3:1, 1), ])$effects, fit$effects)

  tables$clinical$y2 <- 1000 * tables$clinical$y2 - 5e4
  tables$traits$g2 <- tables$traits$g2 / 8 + 3
  rescaled <- quiet_cqtl(toy_study(tables), toy_pairs)$effects
  expect_identical(rescaled$pip, fit$effects$pip)
  factor <- ifelse(rescaled$trait == "y2", 1000, 1) * ifelse(rescaled$gene %in% "g2", 8, 1)
  expect_equal(rescaled$effect, factor * fit$effects$effect)
})

test_that("swapping the alleles' labels turns the effects of markers round", {
  tables <- clinical_tables(classes = 3)
  fit <- quiet_cqtl(toy_study(tables), toy_pairs, iterations = 5000)$effects
  tables$genotypes <- 2 - tables$genotypes
  swapped <- quiet_cqtl(toy_study(tables), toy_pairs, iterations = 5000)$effects
  expect_close(swapped$pip, fit$pip, 0.03)
  expect_close(swapped$effect, ifelse(fit$contrast %in% "additive", -1, 1) * fit$effect, 0.03)
})

test_that("chains on a future plan give the same fit", {
  skip_if_not_installed("future")
  skip_on_cran()
  study <- toy_study(clinical_tables(missing = 0.1))
  expected <- quiet_cqtl(study, toy_pairs, chains = 3, iterations = 200)
  saved <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(saved))
  expect_identical(
    quiet_cqtl(study, toy_pairs, chains = 3, iterations = 200, threads = 1), expected
  )
})

test_that("an F2 has dominance, and an X within sex and cross direction", {
  withr::local_seed(3)
  cross <- qtl::sim.cross(qtl::sim.map(c(60, 60), 4, eq.spacing = TRUE), n.ind = 300, type = "f2")
  cross$pheno$sex <- rep(0:1, 150)
  cross$pheno$pgm <- rep(c(0, 0, 1, 1), 75)
  calls <- qtl::pull.geno(cross)
  x <- (2 * calls[, "DXM3"] - 3) * with(cross$pheno, ifelse(sex == 1, 1, 0.5 - pgm))
  cross$pheno$phenotype <- 1.5 * (calls[, "D1M2"] == 2) + 1.2 * x + 5 * cross$pheno$sex + rnorm(300)
  oracle <- lm(phenotype ~ I(calls[, "D1M2"] == 2) + x + sex * pgm, cross$pheno)
  cross$geno$X$data[1:20, 3] <- cross$geno[[1]]$data[21:40, 2] <- NA
  studies <- list(quiet_study(cross), quiet_study(qtl::calc.genoprob(cross, step = 7)))
  if (requireNamespace("qtl2", quietly = TRUE)) {
    studies[[3]] <- quiet_study(qtl2::convert2cross2(cross))
  }
  for (study in studies) {
    fit <- quiet_cqtl(study, clinical = "phenotype", iterations = 1000)
    found <- summary(fit)
    found <- found[order(found$chr), ]
    expect_equal(paste(found$marker, found$contrast), c("D1M2 dominance", "DXM3 additive"))
    expect_close(found$effect, coef(oracle)[2:3], 0.12)
    expect_equal(nrow(fit$eqtl), 0)
    expect_equal(predict(fit, study), predict(fit))
  }
})

test_that("RILs on a physical map, dosages and time courses are fitted", {
  tables <- clinical_tables(times = 1:3, missing = 0.05)
  tables$markers$pos <- 1e5 * tables$markers$pos
  tables$genotypes[c(170, 171, 250, 330)] <- NA
  dosages <- replace(tables, "genotypes", list(0.05 + 0.9 * tables$genotypes))
  conditions <- tables
  names(conditions$traits)[2] <- "condition"
  tables$cross_type <- "riself"
  for (study in lapply(list(tables, dosages, conditions), toy_study)) {
    found <- summary(quiet_cqtl(study, toy_pairs))
    expect_equal(term_labels(found[!is.na(found$set), ]), c("m03", "g2"))
  }
  single <- quiet_cqtl(toy_study(tables), toy_pairs[2, ], "y2", missing = "mean", chains = 1)
  expect_equal(single$effects$pip > 0.9, c(FALSE, TRUE, FALSE))
  expect_equal(single$eqtl$effect, 0)
})

test_that("covariates are adjusted for, in both layers", {
  tables <- clinical_tables(200)
  covariates <- toy_covariates(tables)
  tables$traits$g1 <- tables$traits$g1 + 3 * covariates$age
  tables$clinical$y2 <- tables$clinical$y2 + 3 * covariates$age + 4 * (covariates$batch == "b")
  expect_gt(terms_of(quiet_cqtl(toy_study(tables), toy_pairs), "y2", "expression")$pip[1], 0.95)
  fit <- quiet_cqtl(toy_study(tables, covariates = covariates), toy_pairs, "y2")
  expect_equal(term_labels(summary(fit)), "g2")
  oracle <- lm(tables$clinical$y2 ~ tables$traits$g2 + age + batch, covariates)
  expect_close(predict(fit), fitted(oracle), 0.1)
  eqtl <- lm(tables$traits$g2 ~ I(2 * tables$genotypes[, "m05"]) + age + batch, covariates)
  expect_close(fit$eqtl$effect[2] / fit$eqtl$pip[2], coef(eqtl)[[2]], 0.02)
})

test_that("outliers among individuals without expression data make no effect of a gene", {
  withr::local_seed(4)
  study <- simulate_study(300, n_clinical = 1, effect = 12)
  study$traits[101:300, ] <- NA
  expect_message(fit <- fit_cqtl(study, iterations = 2000), "200 individuals have no expression")
  expect_close(fit$residual_cov / 139, 1, 0.3)
  expect_close(terms_of(fit, "trait1", "expression")$effect[14], 12, 2.5)

  study$clinical[] <- c(rnorm(299), 30)
  expect_lt(sum(quiet_cqtl(study)$effects$pip), 0.5)
  expect_gt(sum(quiet_cqtl(study, unprofiled = "sample")$effects$pip), 1)
})

test_that("genes are paired with their nearest or their best marker, or as find_eqtls() says", {
  tables <- clinical_tables(effect = 4)
  genes <- data.frame(
    gene = c("g1", "g2", "g3"), symbol = c("Abc", "{Def}", "Ghi"), chr = c(1, 2, NA),
    start = c(19, 100, NA)
  )
  study <- toy_study(tables, genes = genes)
  best <- colnames(tables$genotypes)[which.max(abs(cor(tables$genotypes, tables$traits$g3)))]
  pairs <- quiet_cqtl(study, iterations = 20)$pairs
  expect_equal(pairs$marker[order(pairs$gene)], c("m02", "m12", best))
  by_symbol <- quiet_cqtl(study, data.frame(Gene = "{def}", Marker = "M03"), iterations = 20)
  expect_equal(by_symbol$pairs, data.frame(marker = "m03", gene = "g2"))

  eqtls <- find_eqtls(run_scan(study, "lm", traits = c("g1", "g2", "y1")), lod = 5)
  fit <- quiet_cqtl(study, eqtls, iterations = 20)
  expect_setequal(fit$pairs$gene, c("g1", "g2"))
  expect_setequal(terms_of(fit, "y1", "marker")$marker, eqtls$marker)
  expect_equal(
    terms_of(quiet_cqtl(study, eqtls[0, ], iterations = 20), "y1", "marker")$marker,
    study$markers$marker
  )
})

test_that("a marker that does not segregate has probability 0", {
  tables <- clinical_tables()
  tables$genotypes[, "m05"] <- c(NA, rep(1, 79))
  fit <- quiet_cqtl(toy_study(tables), toy_pairs)
  expect_equal(subset(fit$effects, marker == "m05")$pip, rep(0, 4))
  expect_gt(terms_of(fit, "y2", "expression")$pip[2], 0.95)
  expect_equal(fit$eqtl$pip[2], 0)
})

test_that("bad input is refused by name", {
  tables <- clinical_tables()
  with_trait <- function(values) toy_study(within(tables, clinical[["{y3}"]] <- values))
  expect_refusal(fit_cqtl(with_trait(0.1)), "\"\\{y3\\}\" is constant")
  expect_refusal(fit_cqtl(with_trait(c(1, 2, rep(NA, 78)))), "fewer than 3")
  total <- replace(round(tables$clinical$y1 + tables$clinical$y2, 3), 1:30, NA)
  expect_refusal(fit_cqtl(with_trait(total)), "collinear: \"\\{y3\\}\" follows from \"y.\", \"y.\"")
  expect_refusal(fit_cqtl(with_trait(1e200 * sin(1:80))), "too large")
  expect_refusal(
    fit_cqtl(toy_study(tables, covariates = setNames(tables$clinical[1:2], c("id", "copy")))),
    "\"y1\" follows from the covariates"
  )

  study <- toy_study(tables)
  expect_refusal(fit_cqtl(study, data.frame(marker = "zz", gene = "g1")), "unknown marker: \"zz\"")
  expect_refusal(fit_cqtl(study, data.frame(marker = "m01", gene = "zz")), "unknown gene: \"zz\"")
  expect_refusal(fit_cqtl(study, data.frame(marker = "m01")), "no column \"gene\"")
  expect_refusal(fit_cqtl(study, clinical = "zz"), "unknown trait")
  expect_refusal(fit_cqtl(study, burn_in = 20000), "burn_in")
  expect_refusal(fit_cqtl(study, prior_inclusion = 1), "prior_inclusion")
  expect_refusal(fit_cqtl(study, iterations = 1e9, thin = 1), "the limit is")
  expect_refusal(fit_cqtl(toy_study()), "no clinical traits")
  study$traits[, "g1"] <- NA
  expect_refusal(fit_cqtl(study), "\"g1\" has no observed value")
  expect_refusal(fit_cqtl(study, toy_pairs), "\"g1\" has no observed value")
  study$traits[, "g1"] <- 2
  expect_refusal(fit_cqtl(study, toy_pairs), "\"g1\" is constant")
  expect_equal(sort(quiet_cqtl(study, iterations = 20)$pairs$gene), c("g2", "g3"))
  expect_refusal(
    fit_cqtl(quiet_study(qtl_cross("fake.4way")), clinical = "phenotype"), "two founders"
  )
})

test_that("chains that disagree give a warning that says what to do", {
  withr::local_seed(1)
  study <- simulate_study(n_clinical = 3)
  expect_warning(
    fit <- fit_cqtl(study, iterations = 20), "Raise `iterations`", class = "qtlmech_warning"
  )
  expect_output(print(fit), "the chains disagree")
  expect_no_warning(fit_cqtl(study, iterations = 4000))
})

test_that("a mean that the published prior rules out gives a warning", {
  values <- cbind(near = sin(1:9), far = 500 + sin(1:9))
  expect_warning(value_scales(values, standardize = FALSE), "\"far\"", class = "qtlmech_warning")
  expect_no_warning(value_scales(values, standardize = TRUE))
})

test_that("new individuals are predicted, also from their genotypes alone", {
  tables <- clinical_tables(200, effect = 2)
  covariates <- toy_covariates(tables)
  tables$clinical$y1 <- tables$clinical$y1 + covariates$age + 2 * (covariates$batch == "c")
  study <- toy_study(tables, covariates = covariates)
  pairs <- find_eqtls(run_scan(study, "lm"), lod = 5)
  fit <- quiet_cqtl(subset(study, ids = study$ids[1:150]), pairs, markers = "m03")
  new <- 150 + which(covariates$batch[151:200] != "a")
  data <- data.frame(tables$clinical, tables$traits[-1], covariates[-1], tables$genotypes)
  oracle <- function(formula) predict(lm(formula, data[1:150, ]), data[new, ])
  predicted <- predict(fit, subset(study, ids = study$ids[new]))
  expect_equal(dimnames(predicted), list(study$ids[new], c("y1", "y2")))
  expect_close(predicted[, "y1"], oracle(y1 ~ m03 + age + batch), 0.15)
  expect_close(predicted[, "y2"], oracle(y2 ~ g2 + age + batch), 0.15)

  bare <- subset(study, ids = study$ids[new], traits = "y1")
  expect_message(predicted <- predict(fit, bare), "Predicted the genes")
  marker <- pairs$marker[pairs$trait == "g2"]
  expect_close(predicted[, "y2"], oracle(reformulate(c(marker, "age", "batch"), "y2")), 0.4)
  expect_refusal(predict(fit, subset(study, chr = 2)), "lacks the marker")
  expect_refusal(predict(fit, toy_study(tables)), "lacks the covariate \"age\"")
  expect_refusal(predict(fit, tables$traits), "must come from")
  narrow <- quiet_cqtl(subset(study, ids = study$ids[new]), pairs, iterations = 20)
  expect_refusal(predict(narrow, study), "no individual whose \"batch\" is \"a\"")
})

test_that("every plot draws, and leaves the layout as it was", {
  fit <- quiet_cqtl(toy_study(clinical_tables()), toy_pairs)
  withr::local_pdf(NULL)
  layout <- par(c("mfrow", "mar", "cex"))
  for (type in c("pip", "effects", "trace")) {
    expect_identical(plot(fit, type, main = "Title"), fit)
    expect_equal(par(names(layout)), layout)
  }
  expect_refusal(plot(fit, traits = "y9"), "unknown trait")

  nothing <- quiet_cqtl(toy_study(clinical_tables()), toy_pairs[3, ], "y1", prior_inclusion = 1e-12)
  expect_equal(summary(nothing), summary(fit)[0, ])
  expect_identical(plot(nothing), nothing)
  expect_refusal(plot(nothing, "effects"), "No term")
})

test_that("a long fit shows progress and stops on an interrupt", {
  skip_if_not_installed("callr")
  skip_on_cran()
  session <- callr::r_bg(stderr = "2>&1", function() {
    options(cli.progress_show_after = 0)
    study <- qtlmech::simulate_study(n_clinical = 3, missing = 0.1)
    tryCatch(
      qtlmech::fit_cqtl(study, iterations = 1e8, threads = 2), interrupt = function(x) "stopped"
    )
  })
  withr::defer(session$kill())
  session$poll_io(120000)
  expect_match(session$read_output(), "Sampling")
  session$interrupt()
  session$wait(120000)
  expect_equal(session$get_result(), "stopped")
})

test_that("glucosinolates map to the AOP and MAM loci, and not to unrelated transcripts", {
  study <- real_study("arabidopsis-bayxsha", genes = "genes", clinical = "traits")
  found <- summary(quiet_cqtl(study, iterations = 600, chains = 2))
  sets <- found[!is.na(found$set), ]
  expect_equal(unique(sets$term), "marker")
  expect_true(
    all(c("Allyl", "OHP3", "But3enyl") %in% sets$trait[sets$chr == "4" & abs(sets$pos - 10.7) < 1])
  )
  expect_true(
    all(c("MT8", "MT4", "MSO8") %in% sets$trait[sets$chr == "5" & abs(sets$pos - 26.6) < 1])
  )
})

test_that("HDL maps to chromosome 1 in the mouse, and sums of traits are refused", {
  study <- real_study("mouse-bxh-liver2006", genes = "probes", clinical = "traits")
  expect_refusal(fit_cqtl(study), "\"LDL_plus_VLDL\" follows from .*\"total_fat\" follows from")
  effects <- quiet_cqtl(study, clinical = "HDL_Chol", iterations = 600, chains = 2)$effects
  near <- effects$chr == "1" & abs(effects$pos - 62.5) < 10
  expect_gt(sum(effects$pip[near]), 0.6)
  expect_true(near[which.max(effects$pip)])
})

test_that("new data may differ in spelling, but not in which allele is which", {
  withr::local_seed(1)
  study <- simulate_study(n_clinical = 3)
  calls <- `rownames<-`(qtl::pull.geno(as_cross(study)), study$ids)
  rebuilt <- function(spell = identity, ...) {
    quiet_study(
      `colnames<-`(calls, spell(colnames(calls))),
      `colnames<-`(study$traits, spell(colnames(study$traits))),
      data.frame(marker = spell(study$markers$marker), study$markers[c("chr", "pos")]),
      clinical = study$clinical, ...
    )
  }
  fit <- quiet_cqtl(rebuilt(), iterations = 500)
  expect_equal(predict(fit, rebuilt(toupper)), predict(fit))
  expect_refusal(predict(fit, rebuilt(codes = c("2" = 0, "1" = 1))), "alleles may be swapped")
  expect_equal(c(coef(fit)), as.data.frame(fit)$effect)
})

test_that("genes are paired with their nearest markers, whatever their order and names", {
  tables <- toy_tables(traits = 4)
  genes <- data.frame(
    gene = c("a", "g4", "g1", "g3", "g2"), chr = c(1, 1, 2, 1, 2), start = c(1, 9, 47, 31, 17)
  )
  tables$traits <- tables$traits[c(1, 4, 2, 5, 3)]
  clinical <- data.frame(id = tables$traits$id, y = sin(1:40))
  pairs <- quiet_cqtl(toy_study(tables, genes = genes, clinical = clinical), iterations = 500)$pairs
  expect_equal(
    pairs, data.frame(marker = c("m01", "m04", "m08", "m12"), gene = c("g4", "g3", "g2", "g1"))
  )
})

test_that("linked terms that are likely together, but not credible, are in the summary", {
  fit <- quiet_cqtl(withr::with_seed(3, simulate_study(70, n_clinical = 3)), iterations = 2000)
  groups <- summary(fit)[is.na(summary(fit)$set), ]
  expect_true(any(groups$n_terms > 1 & groups$pip < 0.5))
  expect_true(all(groups$probability >= 0.5 & groups$probability < 0.95))
})
