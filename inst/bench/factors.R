# One iteration of the factor model, and one interaction pass, against the dense ways to do them.
# Run from the package's folder, with QTLMECH_DATA set: Rscript inst/bench/factors.R
source("inst/bench/helpers.R")
set.seed(1)

study <- real_study("yeast-smith2008")
network <- read.csv(
  file.path(Sys.getenv("QTLMECH_DATA"), "yeast-smith2008", "yeastract_links.csv.gz")
)
# Other genes stand in for those of the network that are not public in both conditions.
absent <- setdiff(network$gene, colnames(study$traits))
stand_ins <- setdiff(colnames(study$traits), network$gene)[match(network$gene, absent)]
network$gene <- ifelse(is.na(stand_ins), network$gene, stand_ins)
study <- subset(study, traits = unique(network$gene))

run <- function(iterations, restarts = 2) {
  suppressWarnings(
    fit_factors(study, network, restarts = restarts, iterations = iterations, tolerance = 0)
  )
}
fit <- suppressMessages(run(150, restarts = 1))
factors <- activities(fit)
factors <- factors[, !is.na(factors[1, ])]
gram <- crossprod(factors)
genotypes <- study$genotypes$regions$A$probabilities[match(study$samples$id, study$ids), 2, ]

# The same model with every weight in the block, which is one dense solve per gene.
full_ep <- function() {
  prior <- qtlmech:::factor_prior(
    fit$links, rownames(fit$weights), 0, list(p_link = 0.94, p_other = 0.001, p_free = 0.25)
  )
  settings <- list(iterations = 1, annealing = 0, tolerance = 0, full_ep = TRUE)
  qtlmech:::run_factor_restarts(study, fit$links, prior, 2, settings, 2)
}

times <- time_jobs(rounds = 3, list(
  iterations_100 = function() run(100), iterations_300 = function() run(300),
  full_ep_of_two = full_ep,
  dense_solves = function() for (gene in 1:2941) solve(gram + diag(runif(nrow(gram), 1, 1e4))),
  interactions_0 = function() scan_interactions(study, fit, n_perm = 0),
  interactions_5 = function() scan_interactions(study, fit, n_perm = 5),
  products_of_10 = function() for (k in 1:10) crossprod(genotypes * factors[, k], study$traits)
))
with(as.list(times), {
  # Two restarts run at once, one on each thread.
  iteration <- (iterations_300 - iterations_100) / 200 / 2
  products <- products_of_10 / 10 * ncol(factors)
  report(
    times,
    at_most("ms per iteration", 1000 * iteration, 50),
    at_least("full EP / an iteration", full_ep_of_two / 2 / iteration, 100),
    at_least("bare solve() per gene / an iteration", dense_solves / iteration, 100),
    at_least("products / an observed interaction pass", products / interactions_0, 10),
    at_least("products / a permuted pass", 5 * products / (interactions_5 - interactions_0), 10)
  )
})
