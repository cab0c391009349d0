# A cross whose genes follow a known network exactly, made without the package. Each regulator has
# targets of its own, and every third gene has a second regulator. The third marker's genotype
# `g` moves the first activity by `shift`, and `extra()` gives what else to add to the expression.
toy_regulated <- function(n = 80, genes = 40, regulators = 4, noise = 0.5, classes = 2,
                          seed = 1, shift = 0, extra = function(activities, g, weights) 0) {
  tables <- toy_tables(n, traits = 1, classes = classes, seed = seed)
  withr::local_seed(seed)
  names <- list(sprintf("g%02d", seq_len(genes)), paste0("TF", seq_len(regulators)))
  first <- rep_len(seq_len(regulators), genes)
  shared <- seq(3, genes, 3)
  weights <- matrix(0, genes, regulators, dimnames = names)
  weights[cbind(seq_len(genes), first)] <- 1
  weights[cbind(
    shared, (first[shared] + sample.int(regulators - 1, length(shared), TRUE) - 1) %% regulators + 1
  )] <- 1
  weights <- weights * sample(c(-1, 1), length(weights), TRUE) * runif(length(weights), 0.7, 1.3)
  g <- tables$genotypes[, 3]
  activities <- matrix(rnorm(n * regulators), n, dimnames = list(names(g), names[[2]]))
  activities[, 1] <- activities[, 1] + shift * (g - mean(g))
  tables$traits <- tcrossprod(activities, weights) + extra(activities, g, weights) +
    rep(rnorm(genes), each = n) + noise * rnorm(n * genes)
  list(tables = tables, network = sign(weights), weights = weights, activities = activities)
}

# Positions for toy_regulated()'s genes, at the given markers in turn.
toy_positions <- function(toy, marker = seq_len(nrow(toy$tables$markers))) {
  home <- toy$tables$markers[rep_len(marker, nrow(toy$weights)), ]
  data.frame(gene = rownames(toy$weights), chr = home$chr, start = home$pos)
}

quiet_nca <- function(study, network, ..., seed = 1) {
  withr::local_seed(seed)
  suppressMessages(fit_nca(study, network, ...))
}

quiet_affinities <- function(fit, ..., seed = 1) {
  withr::local_seed(seed)
  suppressMessages(scan_affinities(fit, ...))
}

# Alternating least squares, one ridge regression at a time.
oracle_nca <- function(expression, pattern, lambda, iterations = 300) {
  expression <- scale(expression, scale = FALSE)
  expression <- expression / sd(expression, na.rm = TRUE)
  ridge <- function(x, y) {
    x <- x[!is.na(y), , drop = FALSE]
    solve(crossprod(x) + diag(lambda, ncol(x)), crossprod(x, y[!is.na(y)]))
  }
  activities <- matrix(rnorm(nrow(expression) * ncol(pattern)), nrow(expression))
  affinities <- 0 * pattern
  for (iteration in seq_len(iterations)) {
    for (gene in seq_len(nrow(pattern))) {
      own <- pattern[gene, ] != 0
      affinities[gene, own] <- ridge(activities[, own, drop = FALSE], expression[, gene])
    }
    activities <- t(apply(expression, 1, ridge, x = affinities))
  }
  residuals <- expression - tcrossprod(activities, affinities)
  list(
    activities = activities,
    objective = sum(residuals^2, na.rm = TRUE) + lambda * (sum(activities^2) + sum(affinities^2))
  )
}

# One gene's LOD for the `tested` regulators, by lm(). `g` is the marker's design by sample.
oracle_affinity_lod <- function(fit, gene, tested, g, joint = FALSE, covariates = NULL) {
  own <- activities(fit)[, fit$links$regulator[fit$links$target == gene], drop = FALSE]
  x <- own[, if (is.null(tested)) TRUE else tested, drop = FALSE]
  data <- list(
    y = fit$study$traits[, gene], x = x, g = g,
    null = cbind(own, covariates, if (!joint) cbind(g, x^2))
  )
  log_likelihood <- function(formula) as.numeric(logLik(lm(formula, data)))
  (log_likelihood(y ~ null + g + g:x) - log_likelihood(y ~ null)) / log(10)
}
