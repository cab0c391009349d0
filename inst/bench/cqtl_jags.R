# The clinical QTL sampler against the same model in JAGS, with missing genotypes and expression:
# `agreement` on a design small enough for JAGS to mix, and `speed` on the paper's. A second
# argument sets JAGS's iterations.
# Run from the package's folder: Rscript inst/bench/cqtl_jags.R agreement
# and: Rscript inst/bench/cqtl_jags.R speed
source("inst/bench/helpers.R")
set.seed(1)
arguments <- commandArgs(TRUE)
is_speed <- "speed" %in% arguments
iterations <- if (length(arguments) > 1) as.numeric(arguments[2]) else if (is_speed) 600 else 20000

model <- "model {
  for (i in 1:n) {
    allele[i, 1] ~ dbern(0.5)
    for (j in 2:pairs) {
      allele[i, j] ~ dbern(r + allele[i, j - 1] * (1 - 2 * r))
    }
    for (j in 1:pairs) {
      x[i, j] <- 2 * allele[i, j] - 1
      e[i, j] ~ dnorm(level[j] + mu[j] * x[i, j], e_precision[j])
      x[i, pairs + j] <- e[i, j]
      x[i, 2 * pairs + j] <- x[i, j] * e[i, j]
    }
    for (k in 1:traits) {
      expected[i, k] <- a[k] + inprod(x[i, ], eta[, k])
    }
    y[i, 1:traits] ~ dmnorm(expected[i, ], precision)
  }
  for (j in 1:pairs) {
    level[j] ~ dnorm(0, 0.01)
    e_precision[j] ~ dgamma(1, 1)
    linked[j] ~ dbern(0.5)
    mu_precision[j] ~ dgamma(1, 1)
    mu_slab[j] ~ dnorm(0, mu_precision[j])
    mu[j] <- linked[j] * mu_slab[j]
  }
  for (k in 1:traits) {
    a[k] ~ dnorm(0, 0.01)
    for (term in 1:(3 * pairs)) {
      included[term, k] ~ dbern(1 / (3 * pairs))
      slab_precision[term, k] ~ dgamma(1, 1)
      beta[term, k] ~ dnorm(0, slab_precision[term, k])
      eta[term, k] <- included[term, k] * beta[term, k]
    }
  }
  precision ~ dwish(identity, traits)
  covariance <- inverse(precision)
}"

study <- if (is_speed) {
  simulate_study(n_clinical = 3, missing = 0.1, missing_genotypes = 0.1)
} else {
  simulate_study(
    50, 3, chr_length = 40, n_clinical = 2, effect = 4, residual_cor = 0.5, missing = 0.3,
    missing_genotypes = 0.1
  )
}
study$traits[] <- scale(study$traits)
study$clinical[] <- scale(study$clinical)
traits <- ncol(study$clinical)
data <- list(
  allele = dosages_of(study), e = study$traits, y = study$clinical, n = length(study$ids),
  pairs = ncol(study$traits), traits = traits, identity = diag(traits),
  r = qtl::mf.h(diff(study$markers$pos)[1])
)

# Only the kept iterations are timed, not compilation or burn-in.
jags_chain <- function(chain) {
  sampler <- rjags::jags.model(
    textConnection(model), data, list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = chain),
    n.adapt = 100, quiet = TRUE
  )
  stats::update(sampler, iterations / 10, progress.bar = "none")
  time <- system.time(draws <- rjags::jags.samples(
    sampler, c("eta", "covariance", "mu"), iterations, progress.bar = "none"
  ))
  flat <- lapply(draws, function(values) t(matrix(values, ncol = iterations)))
  list(
    draws = cbind(flat$eta, flat$covariance[, upper.tri(diag(traits), TRUE)]),
    mu = colMeans(flat$mu),
    seconds = time[["elapsed"]]
  )
}
runs <- parallel::mclapply(1:2, jags_chain, mc.cores = 2)
jags <- aperm(simplify2array(lapply(runs, `[[`, "draws")), c(1, 3, 2))
jags_seconds <- mean(vapply(runs, `[[`, 0, "seconds"))

# Our time is that of the whole call.
time <- system.time(fit <- fit_cqtl(study, chains = 2, iterations = 50000, thin = 2))
seconds <- time[["elapsed"]]
ours <- unclass(posterior::as_draws(fit, min_pip = 0))
ours <- ours[, , !grepl("^(intercept|n_terms)", dimnames(ours)[[3]])]
effects <- seq_len(nrow(fit$effects))

if (is_speed) {
  # Effects that never change in JAGS's short run have no effective size, which flatters it.
  watched <- c(fit$effects$pip >= 0.05, rep(TRUE, dim(ours)[3] - length(effects)))
  rate <- function(draws, seconds) apply(draws[, , watched], 3, posterior::ess_basic) / seconds
  rates <- stats::na.omit(cbind(ours = rate(ours, seconds), jags = rate(jags, jags_seconds)))
  print(signif(rates, 3))
  report(
    c(jags = jags_seconds, ours = seconds),
    at_least(
      "effective samples per second / JAGS, median", stats::median(rates[, 1] / rates[, 2]), 1000
    ),
    at_least("the same, for each one's slowest variable", min(rates[, 1]) / min(rates[, 2]), 1000)
  )
} else {
  z_scores <- function(a, b) {
    error <- sqrt(apply(a, 3, posterior::mcse_mean)^2 + apply(b, 3, posterior::mcse_mean)^2)
    (apply(a, 3, mean) - apply(b, 3, mean)) / error
  }
  included <- function(draws) 1 * (draws[, , effects] != 0)
  z <- c(z_scores(ours, jags), z_scores(included(ours), included(jags)))
  report(
    c(jags = jags_seconds, ours = seconds),
    at_most(paste("largest of", length(z), "differences, in Monte Carlo errors"), max(abs(z)), 3.5),
    at_most(
      "largest difference in probability",
      max(abs(fit$effects$pip - apply(included(jags), 3, mean))), 0.05
    ),
    at_most(
      "largest difference in eQTL effect",
      max(abs(fit$eqtl$effect - rowMeans(sapply(runs, `[[`, "mu")))), 0.01
    )
  )
}
