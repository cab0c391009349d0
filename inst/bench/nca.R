# Network component analysis on the yeast data: speed against the same loop in plain R.
# Run from the package's folder, with QTLMECH_DATA set: Rscript inst/bench/nca.R
source("inst/bench/helpers.R")
study <- real_study("yeast-brem2005")
network <- suppressMessages(trim_network(yeast_binding("harbison2004_p001"), study))

# Alternating least squares, to the same relative change. Genes share one cross-product matrix.
plain_nca <- function(lambda = 2) {
  expression <- scale(study$traits[, unique(network$target)], scale = FALSE)
  expression <- expression / sd(expression)
  regulators <- factor(network$regulator)
  own <- split(as.integer(regulators), factor(network$target, colnames(expression)))
  activities <- matrix(rnorm(nrow(expression) * nlevels(regulators)), nrow(expression))
  affinities <- matrix(0, ncol(expression), ncol(activities))
  objective <- Inf
  repeat {
    gram <- crossprod(activities) + diag(lambda, ncol(activities))
    moments <- crossprod(activities, expression)
    for (gene in seq_along(own)) {
      at <- own[[gene]]
      affinities[gene, at] <- solve(gram[at, at], moments[at, gene])
    }
    gram <- crossprod(affinities) + diag(lambda, ncol(activities))
    activities <- t(solve(gram, t(expression %*% affinities)))
    last <- objective
    objective <- sum((expression - tcrossprod(activities, affinities))^2) +
      lambda * (sum(activities^2) + sum(affinities^2))
    if (last - objective < 1e-6 * objective) {
      return(objective)
    }
  }
}

set.seed(1)
fit <- suppressMessages(fit_nca(study, network))
objectives <- new.env()
times <- c(time_jobs(rounds = 3, list(
  plain_r = function() objectives$plain <- c(objectives$plain, plain_nca()),
  one_fit = function() fit_nca(study, network, restarts = 1),
  five_restarts = function() fit_nca(study, network),
  activities = function() scan_activities(fit)
)), time_jobs(rounds = 1, list(
  global = function() scan_affinities(fit, "global"),
  local = function() scan_affinities(fit, "local")
)))
report(
  times,
  at_least("one fit, against plain R", times[["plain_r"]] / times[["one_fit"]], 30),
  at_most(
    "objective, over plain R's median", min(fit$convergence$objective) / median(objectives$plain), 1
  ),
  at_most("activities, 1,000 permutations (s)", times[["activities"]], 1),
  at_most("both affinity scans, 1,000 permutations (s)", times[["global"]] + times[["local"]], 60)
)
