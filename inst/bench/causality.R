# The speed of the causality test against the same fits by lm().
# Run from the package's folder: Rscript inst/bench/causality.R
source("inst/bench/helpers.R")

temporal <- paper_study(times = 0:5)
gappy <- paper_study(times = 0:5, missing = 0.02)
static <- paper_study()
genotypes <- dosages_of(temporal)
pairs <- data.frame(
  x = sample(colnames(temporal$traits), 1e6, TRUE),
  y = sample(colnames(temporal$traits), 1e6, TRUE),
  marker = sample(colnames(genotypes), 1e6, TRUE)
)

by_lm <- function(pair, study, formulas) {
  data <- data.frame(
    x = study$traits[, pairs$x[pair]], y = study$traits[, pairs$y[pair]],
    g = genotypes[study$samples$id, pairs$marker[pair]]
  )
  if (!is.null(study$samples$time)) {
    later <- which(study$samples$time > 0)
    data <- cbind(data[later, ], t = factor(study$samples$time[later]), past = data[later - 1, 1:2])
  }
  vapply(formulas, function(formula) BIC(lm(formula, data)), 0)
}
lagged <- c(
  x ~ g * (t + past.x), x ~ t + past.x + past.y, x ~ g * (t + past.x) + past.y,
  y ~ g * (t + past.y), y ~ t + past.y + past.x, y ~ g * (t + past.y) + past.x
)
unlagged <- c(x ~ g, x ~ y, x ~ g + y, y ~ g, y ~ x, y ~ g + x)
million <- function(study, ...) {
  function() test_causality(study, pairs$x, pairs$y, pairs$marker, ...)
}

times <- time_jobs(rounds = 3, list(
  lm_1000 = function() parallel::mclapply(1:1000, by_lm, temporal, lagged, mc.cores = 2),
  lm_static_1000 = function() parallel::mclapply(1:1000, by_lm, static, unlagged, mc.cores = 2),
  million = million(temporal), million_missing = million(gappy), million_static = million(static),
  million_polynomial = million(temporal, trend = "polynomial")
))
with(as.list(times), report(
  times,
  at_least("lm() / ours, per pair", 1000 * lm_1000 / million, 1000),
  at_least("lm() / ours, 2% missing", 1000 * lm_1000 / million_missing, 1000),
  at_least("lm() / ours, static", 1000 * lm_static_1000 / million_static, 1000),
  at_most("seconds for a million pairs", million, 10)
))
