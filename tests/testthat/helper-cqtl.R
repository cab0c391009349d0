# Oracles for the clinical QTL model, which share no code with the sampler.

# A short fit with a fixed seed. Its chains need not agree.
quiet_cqtl <- function(study, ..., iterations = 2000, seed = 1) {
  withr::local_seed(seed)
  suppressMessages(suppressWarnings(
    fit_cqtl(study, ..., iterations = iterations), classes = "qtlmech_warning"
  ))
}

# Plain tables with the clinical traits y1 and y2, which m03 and g2 drive.
clinical_tables <- function(n = 80, ...) {
  tables <- toy_tables(n = n, ...)
  withr::local_seed(5)
  expression <- tapply(tables$traits$g2, tables$traits$id, mean, na.rm = TRUE)
  tables$clinical <- data.frame(
    id = rownames(tables$genotypes), y1 = 2 * tables$genotypes[, "m03"] + rnorm(n),
    y2 = 1.5 * expression[rownames(tables$genotypes)] + rnorm(n)
  )
  tables
}

toy_pairs <- data.frame(marker = c("m03", "m05", "m09"), gene = c("g1", "g2", "g3"))

# The rows of a fit's table for one trait and kind of term.
terms_of <- function(fit, trait, term) {
  effects <- as.data.frame(fit)
  effects[effects$trait == trait & effects$term == term, ]
}

# Exact enumeration ------------------------------------------------------------------------------

# The posterior of one or two traits. With the slab variances integrated out, an effect is t with 2
# degrees of freedom; with the covariance, the likelihood is |I + R'R|^(-(n + traits) / 2). The
# intercepts and effects of each model are integrated by adaptive Gauss-Hermite quadrature.
enumerate_cqtl <- function(traits, terms, prior, nodes = 6) {
  design <- cbind(1, terms)
  size <- ncol(design)
  jacobi <- outer(
    seq_len(nodes), seq_len(nodes), function(i, j) (abs(i - j) == 1) * sqrt(pmin(i, j))
  )
  rule <- eigen(jacobi, symmetric = TRUE)
  log_density <- function(points, free) {
    all <- matrix(0, nrow(points), length(free))
    all[, free] <- points
    by_trait <- lapply(
      seq_len(ncol(traits)), function(k) all[, (k - 1) * size + seq_len(size), drop = FALSE]
    )
    squares <- function(k, l) {
      (k == l) + sum(traits[, k] * traits[, l]) - by_trait[[k]] %*% crossprod(design, traits[, l]) -
        by_trait[[l]] %*% crossprod(design, traits[, k]) +
        rowSums(by_trait[[k]] %*% crossprod(design) * by_trait[[l]])
    }
    determinant <- if (ncol(traits) == 1) {
      squares(1, 1)
    } else {
      squares(1, 1) * squares(2, 2) - squares(1, 2)^2
    }
    is_intercept <- row(free)[free] == 1
    c(-sum(dim(traits)) / 2 * log(determinant)) +
      rowSums(dnorm(points[, is_intercept, drop = FALSE], 0, 10, log = TRUE)) +
      rowSums(-1.5 * log(2 + points[, !is_intercept, drop = FALSE]^2))
  }
  models <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), ncol(terms) * ncol(traits))))
  results <- apply(models, 1, function(included) {
    free <- rbind(TRUE, matrix(included, ncol(terms)))
    mode <- optim(
      numeric(sum(free)), function(x) -log_density(t(x), free), method = "BFGS", hessian = TRUE
    )
    root <- chol(solve(mode$hessian))
    grid <- as.matrix(expand.grid(rep(list(seq_len(nodes)), sum(free))))
    z <- array(rule$values[grid], dim(grid))
    points <- z %*% root + rep(mode$par, each = nrow(z))
    log_weights <- rowSums(array(log(rule$vectors[1, grid]^2), dim(grid)) - dnorm(z, log = TRUE))
    weights <- exp(log_weights + log_density(points, free) + mode$value)
    means <- replace(0 * free, free, colSums(weights * points) / sum(weights))
    c(log(sum(weights) * det(root)) - mode$value + sum(included) * qlogis(prior), means[-1, ])
  })
  chances <- proportions(exp(results[1, ] - max(results[1, ])))
  list(pip = c(chances %*% models), effect = c(results[-1, ] %*% chances))
}

# Geweke's test ----------------------------------------------------------------------------------

# Ten individuals, of which the last three have no expression data; three traits; and four loci. The
# second is outside the model, the first has two genes, and the second gene has two markers.
geweke_design <- function(classes) {
  n <- 10
  contrasts <- classes - 1
  codes <- if (classes == 2) cbind(c(-1, 1)) else cbind(-1:1, c(-0.5, 0.5, -0.5))
  genotypes <- 3 * contrasts
  pairs <- cbind(
    c(outer(seq_len(contrasts), c(0, 0, 2) * contrasts, "+")),
    genotypes + rep(c(1, 2, 2), each = contrasts)
  )
  orthogonal <- function(count) sqrt(count) * qr.Q(qr(cbind(-1, seq_len(count))))
  terms <- genotypes + 2 + nrow(pairs)
  list(
    n = n, profiled = 1:7, classes = classes, codes = codes, pairs = pairs, terms = terms,
    positions = c(0, 0.3, 0.5, 1.1), covariates = orthogonal(n), eqtl_covariates = orthogonal(7),
    overlap = matrix(sin(seq_len(2 * terms)), 2), inclusion = 0.2,
    hidden_calls = cbind(c(1, 2, 2, 2, 3, 3, 3, 3, 9, 9, 4), c(1, 2, 3, 4, 1, 2, 3, 4, 3, 4, 3)),
    hidden_expression = cbind(c(1, 2, 5, 5, 6), genotypes + c(1, 2, 1, 2, 2)),
    hidden_traits = cbind(c(1, 5, 6, 6, 9), c(1, 2, 1, 3, 2))
  )
}

geweke_prior <- function(design) {
  spike_slab <- function(count, chance) (runif(count) < chance) * rt(count, 2)
  list(
    effects = matrix(spike_slab(3 * design$terms, design$inclusion), 3),
    baseline = matrix(rnorm(6, 0, 10), 2),
    precision = rbind(crossprod(matrix(rnorm(9), 3)), crossprod(matrix(rnorm(9), 3))),
    eqtl_effects = spike_slab(nrow(design$pairs), 0.5), eqtl_baseline = matrix(rnorm(4, 0, 10), 2),
    eqtl_variance = 1 / rexp(2)
  )
}

geweke_expression <- function(design, state) {
  genotype <- design$pairs[, 1]
  adjusted <- state$predictors[, genotype] - design$covariates %*% design$overlap[, genotype]
  effects <- state$eqtl_effects * outer(design$pairs[, 2], unique(design$pairs[, 2]), "==")
  design$eqtl_covariates %*% state$eqtl_baseline + adjusted[design$profiled, ] %*% effects
}

geweke_traits <- function(design, state) {
  x <- state$predictors
  terms <- cbind(x, x[, design$pairs[, 1]] * x[, design$pairs[, 2]])
  design$covariates %*% state$baseline + terms %*% t(state$effects)
}

# New genotypes, expression and traits, given the parameters.
geweke_data <- function(design, state) {
  n <- design$n
  switches <- rep(c(0.5, (1 - exp(-diff(design$positions))) / 2), each = n)
  gamete <- function() (matrix(runif(4 * n) < switches, n) %*% upper.tri(diag(4), TRUE)) %% 2
  state$classes <- gamete() + if (design$classes == 3) gamete() else 0
  storage.mode(state$classes) <- "integer"
  coded <- lapply(c(1, 3, 4), function(locus) design$codes[state$classes[, locus] + 1, ])
  state$predictors <- cbind(do.call(cbind, coded), cos(1:n), sin(1:n))
  genes <- ncol(state$predictors) - 1:0
  state$predictors[design$profiled, genes] <- geweke_expression(design, state) +
    rnorm(14) * rep(sqrt(state$eqtl_variance), each = 7)
  noise <- function(count, rows) {
    t(backsolve(chol(state$precision[rows, ]), matrix(rnorm(3 * count), 3)))
  }
  state$residuals <- rbind(noise(7, 1:3), noise(3, 4:6))
  state
}

# What the sampler may see of a state. The traits' hidden values are its starting point.
geweke_model <- function(design, state) {
  allowed <- array(as.integer(2^state$classes), dim(state$classes))
  allowed[design$hidden_calls] <- as.integer(2^design$classes - 1)
  if (design$classes == 3) {
    allowed[4, 2] <- if (state$classes[4, 2] == 0) 1L else 6L
  }
  contrasts <- ncol(design$codes)
  list(
    traits = geweke_traits(design, state) + state$residuals,
    predictors = matrix(cos(seq_along(state$predictors)^2) + 2 * sin(seq_len(design$n)), design$n),
    covariates = design$covariates, eqtl_covariates = design$eqtl_covariates,
    overlap = design$overlap, varies = rep(TRUE, design$terms), pairs = design$pairs - 1,
    missing_expression = split(design$hidden_expression[, 1] - 1, design$hidden_expression[, 2]),
    missing_traits = lapply(c(1, 5, 6, 9), function(row) {
      list(
        traits = design$hidden_traits[design$hidden_traits[, 1] == row, 2] - 1,
        individuals = row - 1
      )
    }),
    chromosomes = list(list(
      allowed = allowed, positions = design$positions,
      first_terms = c(0, -1, contrasts, 2 * contrasts),
      codes = lapply(
        seq_len(contrasts), function(k) matrix(design$codes[, k], design$n, design$classes, TRUE)
      )
    )),
    prior_odds = design$inclusion / (1 - design$inclusion), eqtl_prior_odds = 1
  )
}

# Bounded functions of the parameters, the hidden values, and their fit to the data.
geweke_statistics <- function(design, state) {
  genes <- ncol(state$predictors) - 1:0
  errors <- 0 * state$predictors
  deviations <- state$predictors[design$profiled, genes] - geweke_expression(design, state)
  errors[design$profiled, genes] <- deviations^2 / rep(state$eqtl_variance, each = 7)
  misfit <- c(
    rowSums(state$residuals[1:7, ] %*% state$precision[1:3, ] * state$residuals[1:7, ]),
    rowSums(state$residuals[8:10, ] %*% state$precision[4:6, ] * state$residuals[8:10, ])
  )
  # A call outside the model is not sampled unless it is partly known.
  crossovers <- abs(state$classes[, c(3, 4)] - state$classes[, c(1, 3)])
  atan(c(
    effect = state$effects, size = sum(state$effects != 0) / 8, included = 1 * (state$effects != 0),
    magnitude = sum(atan(abs(state$effects))) / 5,
    traits_per_term = tabulate(colSums(state$effects != 0), 3) / 2,
    baseline = state$baseline / 10, baseline_square = state$baseline^2 / 100,
    precision = state$precision, eqtl = abs(state$eqtl_effects),
    eqtl_baseline = state$eqtl_baseline^2 / 100, eqtl_variance = state$eqtl_variance,
    misfit = misfit / 3, all_misfit = mean(misfit) / 3, error = errors[design$hidden_expression],
    all_errors = colMeans(errors[, genes]),
    class = state$classes[design$hidden_calls[design$hidden_calls[, 2] != 2, ]],
    crossovers = rowSums(crossovers)[unique(design$hidden_calls[, 1])]
  ))
}

# Draws from the joint distribution, then alternates the sampler with new data, which must keep that
# distribution. Many short runs replace one long one, which the priors' heavy tails would stall.
# Returns a z-score for the change in each statistic.
geweke_scores <- function(classes, runs, distort = identity) {
  design <- geweke_design(classes)
  execution <- new_execution(1, "")
  changes <- replicate(runs, {
    state <- geweke_data(design, geweke_prior(design))
    before <- geweke_statistics(design, state)
    for (round in 1:2) {
      if (round > 1) state <- geweke_data(design, state)
      state <- cpp_cqtl_iterate(
        distort(geweke_model(design, state)), state, 9, sample.int(1e9, 1), execution
      )
    }
    geweke_statistics(design, state) - before
  })
  rowMeans(changes) / apply(changes, 1, sd) * sqrt(runs)
}
