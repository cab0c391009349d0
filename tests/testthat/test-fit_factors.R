regulated_study <- function(..., seed = 1) {
  withr::with_seed(seed, simulate_study(n_traits = 400, n_regulators = 10, ...))
}

quiet_fit <- function(study, network = study$truth$network, restarts = 3, seed = 1, ...) {
  withr::with_seed(seed, suppressMessages(fit_factors(study, network, restarts = restarts, ...)))
}

recovery <- function(estimate, truth) {
  abs(diag(cor(estimate[, colnames(truth)], truth)))
}

# The posterior of one gene's weights, summed over every pattern of spikes and slabs.
enumerate_weights <- function(gram, moments, precision, prior) {
  patterns <- as.matrix(expand.grid(rep(list(0:1), length(prior))))
  terms <- apply(patterns, 1, function(slab) {
    variances <- ifelse(slab == 1, 1, 1e-4)
    posterior <- precision * gram + diag(1 / variances)
    mean <- solve(posterior, precision * moments)
    evidence <- sum(
      mean * precision * moments
    ) - determinant(posterior)$modulus - sum(log(variances))
    c(evidence / 2 + sum(dbinom(slab, 1, prior, log = TRUE)), mean)
  })
  shares <- proportions(exp(terms[1, ] - max(terms[1, ])))
  list(mean = c(terms[-1, ] %*% shares), inclusion = c(shares %*% patterns))
}

test_that("full EP and its fast path agree with exact enumeration", {
  withr::local_seed(1)
  prior <- c(0.94, 0.94, 0.94, 0.25, 0.001, 0.001, 0.001, 0.001)
  errors <- replicate(60, {
    x <- matrix(rnorm(60 * 8), 60) + 0.4 * rnorm(60)
    y <- x %*% (c(0.8, 0.15, 0, 0.2, 0.5, 0.2, 0, 0) * rnorm(8)) + rnorm(60, sd = 0.5)
    exact <- enumerate_weights(crossprod(x), c(crossprod(x, y)), 4, prior)
    unlist(lapply(c(full = TRUE, fast = FALSE), function(full) {
      found <- cpp_gene_weights(crossprod(x), c(crossprod(x, y)), 4, qlogis(prior), full)
      mapply(function(a, b) max(abs(a - b)), found, exact)
    }))
  })
  typical <- apply(errors, 1, median)
  expect_lt(max(typical[c("full.mean", "fast.mean")]), 0.002)
  expect_lt(max(typical[c("full.inclusion", "fast.inclusion")]), 0.01)
  expect_lt(max(errors[c("full.mean", "fast.mean"), ]), 0.05)
  expect_lt(max(errors[c("full.inclusion", "fast.inclusion"), ]), 0.15)
})

test_that("a whole fit on the fast path agrees with full EP", {
  study <- regulated_study()
  links <- usable_links(study$truth$network, study, colnames(study$traits))
  prior <- factor_prior(
    links, unique(links$target), 0, list(p_link = 0.94, p_other = 0.001, p_free = 0.25)
  )
  fits <- lapply(c(TRUE, FALSE), function(full_ep) {
    settings <- list(iterations = 400, annealing = 100, tolerance = 1e-5, full_ep = full_ep)
    withr::with_seed(1, run_factor_restarts(study, links, prior, 1, settings, 1))
  })
  expect_gt(min(recovery(activities(fits[[1]]), activities(fits[[2]]))), 0.999)
  expect_lt(mean(abs(fits[[1]]$inclusion - fits[[2]]$inclusion)), 0.005)
})

test_that("activities are recovered from a faulty network, better than by simple summaries", {
  for (missing in c(0, 0.1)) {
    study <- regulated_study(missing = missing)
    truth <- study$truth
    fit <- quiet_fit(study)
    found <- median(recovery(activities(fit), truth$activities))
    expect_gt(found, 0.95)
    expect_gt(min(fit$stability), 0.95)
    values <- replace(study$traits, is.na(study$traits), 0)
    targets <- split(truth$network$target, truth$network$regulator)
    for (summarise in list(rowMeans, function(x) prcomp(x)$x[, 1])) {
      simple <- sapply(targets, function(genes) summarise(values[, genes]))
      expect_gt(found, median(recovery(simple, truth$activities)))
    }
    links <- coef(fit)
    real <- truth$weights[cbind(links$target, links$regulator)] != 0
    expect_gt(mean((abs(links$weight) > 0.3) == real), 0.95)
    expect_gt(sum(!links$known & real), 50)
  }
})

test_that("free factors are matched across restarts, and find what the network lacks", {
  study <- regulated_study()
  truth <- study$truth
  best_matches <- function(fit, regulators) {
    apply(abs(cor(activities(fit), truth$activities[, regulators])), 2, max)
  }
  free <- quiet_fit(study, NULL, n_factors = 10)
  expect_gt(median(best_matches(free, 1:10)), 0.95)
  expect_gt(median(free$stability), 0.95)
  beside <- quiet_fit(study, subset(truth$network, regulator > "TF02"), n_factors = 2)
  expect_equal(colnames(activities(beside)), c(sprintf("TF%02d", 3:10), "factor1", "factor2"))
  expect_gt(min(best_matches(beside, 1:2)), 0.9)
})

test_that("weights and activities reproduce the data, and follow the network's signs", {
  study <- regulated_study()
  network <- study$truth$network
  network$sign <- study$truth$weights[cbind(network$target, network$regulator)]
  fit <- quiet_fit(study, network)
  expect_gt(min(diag(cor(activities(fit), study$truth$activities))), 0.9)
  residuals <- scale(
    study$traits[, rownames(fit$weights)], scale = FALSE
  ) - activities(fit) %*% t(fit$weights)
  expect_close(sd(residuals), 1, 0.05)
  expect_equal(activities(fit), Reduce(`+`, lapply(1:3, activities, fit = fit)) / 3)
})

test_that("threads, order, units and the form of the input change nothing", {
  study <- regulated_study()
  expected <- quiet_fit(study, threads = 1)
  expect_identical(quiet_fit(study, threads = 2), expected)
  network <- study$truth$network[rev(seq_len(nrow(study$truth$network))), ]
  turned <- t(1000 * study$traits[100:1, 400:1] + 5)
  expect_close(activities(quiet_fit(turned, network))[100:1, ], activities(expected), 1e-6)
  for (kernels in supported_kernels()) {
    found <- withr::with_options(list(qtlmech.kernels = kernels), quiet_fit(study))
    expect_close(activities(found), activities(expected), 1e-6)
  }
})

test_that("the summary gives the condition's LOD and the transcript's correlation", {
  study <- regulated_study(times = 1:2)
  names(study$samples)[3] <- "condition"
  study$genes <- data.frame(gene = "gene007", symbol = "tf02", trait = "gene007")
  fit <- quiet_fit(study, restarts = 1)
  factors <- summary(fit)
  expect_named(factors, c(
    "regulator", "n_targets", "variance", "stability", "cor_transcript", "lod_condition",
    "q_condition"
  ))
  expect_equal(
    factors$cor_transcript[1:2], c(NA, cor(activities(fit)[, 2], study$traits[, "gene007"]))
  )
  p <- apply(
    activities(fit), 2,
    function(x) anova(lm(x ~ id + factor(condition), study$samples))[2, "Pr(>F)"]
  )
  expect_equal(factors$q_condition, unname(p.adjust(p, "BH")))
  expect_output(print(fit), "10 factors.*1, of which 1 converged.*unknown")
})

test_that("a factor that shrinks to nothing is NA, is named, and is not scanned", {
  withr::local_pdf(NULL)
  study <- regulated_study()
  study$traits[, 1:6] <- withr::with_seed(2, rnorm(600, sd = 0.1))
  idle <- data.frame(regulator = "idle", target = sprintf("gene%03d", 1:6))
  expect_warning(
    fit <- quiet_fit(study, rbind(study$truth$network, idle)), "no activity of \"idle\""
  )
  expect_true(all(is.na(activities(fit)[, "idle"])))
  expect_false("idle" %in% scan_activities(fit, n_perm = 0)$traits)
  expect_silent(plot(fit))
  expect_silent(plot(fit, regulator = "tf03"))
})

test_that("awkward networks and genes get a clear message", {
  study <- regulated_study()
  network <- study$truth$network
  expect_refusal(fit_factors(study), "Give a `network`")
  expect_refusal(fit_factors(study, list(A = paste0("YAL", 1:9))), "\"YAL1\".*\"gene001\"")
  expect_refusal(fit_factors(study, n_factors = 100), "more than 100 samples")
  expect_refusal(fit_factors(study, list(A = "gene001")), "has 5 targets")
  twin <- transform(subset(network, regulator == "TF01"), regulator = "twin")
  expect_warning(fit <- quiet_fit(study, rbind(network, twin)), "not separable")
  expect_equal(colnames(activities(fit))[1], "TF01+twin")
  study$traits[, network$target[1]] <- 3
  expect_message(fit_factors(study, network, restarts = 1), "1 constant gene")
  expect_warning(
    quiet_fit(study, iterations = 10, tolerance = 0), "3 of 3 restarts did not converge"
  )
  expect_refusal(activities(fit, 4), "from 1 to 3")
})

test_that("an activity scan is the mean LOD of the restarts, in permutations too", {
  study <- regulated_study(effect = 1.5)
  fit <- quiet_fit(study)
  fit$restarts <- fit$restarts + withr::with_seed(1, rnorm(3000, sd = 0.3))
  scan <- withr::with_seed(1, scan_activities(fit, n_perm = 2))
  mean_lods <- function(rows) {
    Reduce(`+`, lapply(1:3, function(restart) {
      -50 * log10(1 - cor(study$genotypes$calls, activities(fit, restart)[rows, ])^2)
    })) / 3
  }
  expect_close(scan$lod, mean_lods(1:100), 1e-8)
  shuffle <- withr::with_seed(1, sample.int(100))
  expect_close(unclass(as_scanoneperm(scan))[1, ], apply(mean_lods(shuffle), 2, max), 1e-4)

  eqtls <- find_eqtls(scan, lod = 4)
  expect_setequal(
    paste(eqtls$trait, eqtls$chr), paste(study$truth$qtls$regulator, study$truth$qtls$chr)
  )
  expect_equal(eqtls$stability, unname(fit$stability[eqtls$trait]))
  linked <- mapply(eqtls$trait, eqtls$marker, USE.NAMES = FALSE, FUN = function(regulator, marker) {
    targets <- study$traits[, fit$links$target[fit$links$regulator == regulator]]
    sum(apply(targets, 2, function(y) cor.test(y, study$genotypes$calls[, marker])$p.value) < 0.001)
  })
  expect_equal(eqtls$n_linked_targets, linked)
})

test_that("an interaction scan names the factor that a genotype interacts with", {
  study <- regulated_study(interacting = 0.03)
  scan <- withr::with_seed(1, scan_interactions(study, quiet_fit(study)))
  found <- merge(study$truth$interactions, find_eqtls(scan), by = c("trait", "chr"))
  expect_gte(nrow(found), 10)
  expect_equal(found$regulator.y, found$regulator.x)
})

test_that("both scans are calibrated on shuffled strains", {
  study <- withr::with_seed(1, simulate_study(60, 30, 70, n_regulators = 4, interacting = 0.2))
  fit <- quiet_fit(study, restarts = 2)
  withr::local_seed(1)
  calls <- rowSums(replicate(200, {
    fit$study$genotypes <- subset_genotypes(study$genotypes, sample(60), study$markers)
    scans <- list(scan_activities(fit, n_perm = 39), scan_interactions(fit$study, fit, n_perm = 39))
    vapply(scans, function(scan) any(scan$peaks$q <= 0.05), NA)
  }))
  expect_true(all(calls >= qbinom(0.005, 200, 0.05) & calls <= qbinom(0.995, 200, 0.05)))
})
