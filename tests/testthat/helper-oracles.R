# Each oracle takes the long data of one trait at one marker, with columns id, time, y, g and
# perhaps covariates, and returns the LOD and p-value from R's own model fitting.

long_data <- function(tables, trait, marker, code = factor) {
  data <- data.frame(id = tables$traits$id, y = tables$traits[[trait]])
  data$time <- tables$traits$time %||% 0
  data$g <- code(tables$genotypes[data$id, marker])
  if (!is.null(tables$covariates)) {
    data[c("age", "batch")] <- tables$covariates[match(data$id, tables$covariates$id), -1]
  }
  data[order(data$id, data$time), ]
}

# The null and the full model. Each covariate, and the genotype, interacts with `terms`.
model_pair <- function(data, response = "y", terms = NULL) {
  lapply(list(null = NULL, full = "g"), function(genotype) {
    effects <- c(intersect(c("age", "batch"), names(data)), genotype)
    crossed <- if (!is.null(terms) && length(effects) > 0) paste0(effects, ":", terms)
    stats::reformulate(c("1", terms, effects, crossed), response)
  })
}

compare_lms <- function(data, terms = NULL) {
  data <- stats::na.omit(data)
  fits <- lapply(model_pair(data, terms = terms), stats::lm, data)
  c(
    lod = as.numeric(stats::logLik(fits$full) - stats::logLik(fits$null)) / log(10),
    p = stats::anova(fits$null, fits$full)[2, "Pr(>F)"]
  )
}

fit_gls <- function(formula, data, even) {
  data$step <- match(data$time, sort(unique(data$time)))
  # gls() works in the unit of time given, and needs it to be near one gap.
  data$scaled <- data$time / stats::median(diff(data$time)[diff(data$time) > 0])
  correlation <- if (even) {
    nlme::corAR1(0.3, ~ step | id)
  } else {
    nlme::corCAR1(0.3, ~ scaled | id)
  }
  nlme::gls(formula, stats::na.omit(data), correlation, method = "ML")
}

is_even <- function(data) {
  length(unique(diff(sort(unique(data$time))))) == 1
}

compare_gls <- function(data) {
  fits <- lapply(model_pair(data, terms = "poly(time, 3)"), fit_gls, data, is_even(data))
  deviance <- 2 * as.numeric(stats::logLik(fits$full) - stats::logLik(fits$null))
  df <- length(stats::coef(fits$full)) - length(stats::coef(fits$null))
  c(lod = deviance / (2 * log(10)), p = stats::pchisq(deviance, df, lower.tail = FALSE))
}

# `responses` has a row for each individual.
compare_manovas <- function(responses, data) {
  people <- data[match(rownames(responses), data$id), ]
  people$responses <- responses
  people <- people[stats::complete.cases(responses), ]
  wilks <- summary(stats::manova(model_pair(data, "responses")$full, people), test = "Wilks")$stats
  c(lod = -nrow(people) / 2 * log10(wilks["g", "Wilks"]), p = wilks["g", "Pr(>F)"])
}

# Each individual's score under the null model, by dense matrix algebra.
null_scores <- function(data) {
  even <- is_even(data)
  gap <- stats::median(diff(data$time)[diff(data$time) > 0])
  data <- stats::na.omit(data)
  data$y <- data$y - stats::ave(data$y, data$time)
  design <- stats::model.matrix(model_pair(data, terms = "poly(time, 3)")$null, data)
  rows <- split(seq_len(nrow(data)), data$id)
  fit <- function(rho) {
    roots <- lapply(rows, function(own) {
      solve(t(chol(rho^(abs(outer(data$time[own], data$time[own], "-")) / gap))))
    })
    whiten <- function(x) {
      do.call(rbind, Map(function(root, own) root %*% x[own, , drop = FALSE], roots, rows))
    }
    residuals <- stats::lm.fit(whiten(design), whiten(cbind(data$y)))$residuals
    log_determinant <- -2 * sum(log(unlist(lapply(roots, diag))))
    list(
      deviance = nrow(data) * log(sum(residuals^2)) + log_determinant,
      scores = rowsum(whiten(design[, 1:4]) * c(residuals), data$id)
    )
  }
  limits <- c(if (even) -0.999 else 0, 0.999999)
  fit(stats::optimize(function(rho) fit(rho)$deviance, limits, tol = 1e-10)$minimum)$scores
}

kruskal_tests <- function(data) {
  tests <- lapply(split(data, data$time), function(at) stats::kruskal.test(y ~ g, at))
  list(
    lod = vapply(tests, function(test) test$statistic / (2 * log(10)), 0),
    p = vapply(tests, `[[`, 0, "p.value")
  )
}

oracles <- list(
  lm = compare_lms,
  wilcoxon = function(data) vapply(kruskal_tests(data), unname, 0),
  mptga_robust = function(data) compare_manovas(null_scores(data), data),
  mptga = compare_gls,
  regression = function(data) compare_lms(data, "poly(time, 3)"),
  manova = function(data) compare_manovas(tapply(data$y, data[c("id", "time")], c), data),
  ar = function(data) {
    data$before <- stats::ave(data$y, data$id, FUN = function(y) c(NA, y[-length(y)]))
    compare_lms(data, "before")
  },
  union = function(data) {
    tests <- kruskal_tests(data)
    c(lod = max(tests$lod), p = min(1, length(tests$p) * min(tests$p)))
  },
  fisher = function(data) c(lod = -sum(log10(kruskal_tests(data)$p)), p = NA)
)

# Compares the LODs at some markers, and the p-values of the peaks.
expect_oracle <- function(tables, method, markers = c(1, 5, 6, 12), code = factor, ...) {
  scan <- run_scan(toy_study(tables), method, ...)
  oracle <- function(trait, marker) oracles[[method]](long_data(tables, trait, marker, code))
  expected <- vapply(scan$traits, function(trait) {
    vapply(markers, function(marker) oracle(trait, marker)[["lod"]], 0)
  }, numeric(length(markers)))
  expect_close(scan$lod[markers, ], expected, if (method == "mptga") 1e-4 else 1e-5, method)
  if (method != "fisher") {
    best <- find_eqtls(scan, lod = 0)[1, ]
    expect_close(log(best$p), log(oracle(best$trait, best$marker)[["p"]]), 1e-3, paste(method, "p"))
  }
}
