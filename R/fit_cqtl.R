#' Map clinical traits to markers, expression and their interactions
#'
#' Fits the Bayesian regression of Mutshinda et al. (2012). Each of several correlated traits
#' depends on a few of many terms: markers, the expression of genes, and the product of the two for
#' each marker-gene pair. The result is the probability that each term acts on each trait, given
#' all the others. `vignette("clinical", package = "qtlmech")` shows the whole analysis.
#'
#' An expression term says that a transcript predicts the trait beyond the markers, and not that it
#' is a cause. Residuals are taken to be normal, so transform a skewed trait first. The study's
#' covariates are always in the model. With several samples per individual, a gene's expression is
#' the individual's mean, as in [scan_eqtl()].
#'
#' @section Genotypes:
#' Two classes are coded -1 and 1, so a marker's effect is half their difference. An F2 has an
#' additive contrast (-1, 0, 1) and a dominance contrast (-0.5, 0.5, -0.5), each a term of its own
#' with its own interactions. An X chromosome has one contrast, within sex and cross direction,
#' which become covariates. Crosses of more than two founders are refused.
#'
#' @section Missing values:
#' Missing traits, expression and genotype calls are sampled with everything else, so their
#' uncertainty is in the result. Genotypes follow a Markov chain along the whole map. Dosages,
#' qtl2's probabilities, and the calls of other designs than those of `cross_type` in [make_study()]
#' enter as their expectations instead. Individuals without any of the traits are left out.
#'
#' @inheritParams scan_eqtl
#' @param pairs A table with the columns `marker` and `gene`, or one from [find_eqtls()]. A marker
#'   or gene in several pairs enters once. By default, each gene is paired with its nearest marker,
#'   or, if it has no position, with the marker that predicts its expression best.
#' @param clinical Names of the traits to explain. By default, all clinical traits of the study.
#'   One that is a sum of others is refused.
#' @param missing The model for expression: `"eqtl"` lets it depend on the gene's markers (the
#'   paper's MD1), and `"mean"` does not (MD2).
#' @param prior_inclusion The prior probability that a term acts on a trait. The default is
#'   1 / (3 x pairs + other markers), which expects about one term per trait, and at most 0.5.
#' @param iterations,burn_in The length of each chain, and how much of its start is discarded.
#' @param chains The number of chains. They run in parallel, on the [future::plan()] if one is set.
#' @param standardize Whether to centre and scale traits and expression, so that their units do not
#'   change the answer. Effects are still reported in the original units, and a marker's effect is
#'   that at the mean expression. `FALSE` applies the paper's priors to the data as they are.
#' @param markers Names of further markers, which enter without a gene, or `"all"`. A locus far from
#'   any marker of the model cannot be found. Without any pair, all markers enter.
#' @param unprofiled How to treat a group of individuals without any expression data. `"predict"`
#'   predicts it from their markers, and gives the group a residual covariance of its own.
#'   `"sample"` samples it like any missing value, as the paper does; outliers in the group can then
#'   make false effects of expression. It is always sampled if the study has under 10 genes, or if
#'   those with or without expression are fewer than 20, or than twice the traits.
#' @param thin One in this many iterations is kept. The default keeps at most 5,000 draws of a
#'   chain.
#'
#' @return A `qtlmech_cqtl` fit, for [as.data.frame()][cqtl-methods], `summary()`, `plot()`,
#'   [predict()][predict.qtlmech_cqtl] and `posterior::as_draws()`. You may read these elements:
#'   * `residual_cov`, the posterior mean of the traits' residual covariance (among the
#'     individuals with expression data, if the others have one of their own);
#'   * `eqtl`, a data frame with each pair's `marker`, `gene` and `contrast`, the probability `pip`
#'     that the marker acts on the expression, and the posterior mean `effect` and its `sd`. These
#'     are 0 under `missing = "mean"`, and too high for a marker chosen because it predicts best;
#'   * `convergence`, a data frame with the split `rhat` and effective sample size `ess` of each
#'     `variable`: the traits' residual variances and numbers of terms, and each effect whose
#'     probability is 0.05 or more. An R-hat above 1.05 gives a warning;
#'   * `n`, the number of individuals in which each trait was observed.
#' @references Mutshinda et al. (2012). A hierarchical Bayesian approach to
#'   multi-trait clinical quantitative trait locus modeling. *Frontiers in Genetics* 3, 97.
#' @examples
#' set.seed(1)
#' study <- simulate_study(n_clinical = 3, missing = 0.1, missing_genotypes = 0.1)
#' fit <- fit_cqtl(study, iterations = 5000, threads = 2)
#' fit
#' summary(fit)
#' fit$residual_cov
#' @export
fit_cqtl <- function(study, pairs = NULL, clinical = NULL, missing = c("eqtl", "mean"),
                     prior_inclusion = NULL, iterations = 20000, burn_in = iterations / 10,
                     chains = 4, standardize = TRUE, markers = NULL,
                     unprofiled = c("predict", "sample"), thin = NULL, threads = NULL) {
  check_genotyped(study)
  check_two_founders(study)
  check_number(prior_inclusion, min = 1e-12, max = 1 - 1e-12, optional = TRUE)
  check_number(iterations, min = 2 * fewest_draws, max = 1e9, whole = TRUE)
  check_number(burn_in, max = iterations - fewest_draws)
  check_number(chains, min = 1, max = 1000, whole = TRUE)
  check_flag(standardize)
  kept <- iterations - floor(burn_in)
  check_number(thin, min = 1, max = kept %/% fewest_draws, whole = TRUE, optional = TRUE)
  count_threads(threads)
  settings <- list(
    missing = choose_one(missing, c("eqtl", "mean")), standardize = standardize,
    unprofiled = choose_one(unprofiled, c("predict", "sample")), iterations = iterations,
    burn_in = floor(burn_in), chains = chains
  )

  data <- with_notes({
    clinical <- choose_clinical(study, clinical)
    cqtl_data(study, choose_terms(study, pairs, markers, clinical, threads), clinical, settings)
  })
  settings$prior_inclusion <- prior_inclusion %||% default_inclusion(data)
  settings <- c(settings, plan_draws(data, settings, thin))
  model <- cqtl_model(data, settings)
  seed <- sample.int(.Machine$integer.max, 1)
  runs <- map_chunks(
    chains,
    function(numbers) list(model = model, settings = settings, chains = numbers, seed = seed),
    run_cqtl_chains, threads, "Sampling"
  )
  fit <- new_cqtl(study, data, settings, do.call(c, runs))
  warn_if_chains_disagree(fit)
  fit
}

fewest_draws <- 4
highest_rhat <- 1.05

default_inclusion <- function(data) {
  lone_markers <- setdiff(data$markers, data$pairs$marker)
  1 / max(3 * nrow(data$pairs) + length(lone_markers), 2)
}

# By default, large models keep fewer draws.
plan_draws <- function(data, settings, thin) {
  traits <- ncol(data$traits)
  per_trait <- settings$prior_inclusion * nrow(data$terms) + traits / 2 + 2
  values <- settings$chains * traits * per_trait
  kept <- settings$iterations - settings$burn_in
  thin <- thin %||% ceiling(kept / min(5000, max(250, 1e7 / values)))
  check_size(
    round(values * (kept %/% thin)), "drawn_values", "The values to keep",
    "Raise {.arg thin}, or lower {.arg chains} or {.arg prior_inclusion}."
  )
  list(thin = thin, draws = kept %/% thin)
}

run_cqtl_chains <- function(inputs, execution) {
  cpp_cqtl_chains(inputs$model, inputs$settings, inputs$chains, inputs$seed, execution)
}

warn_if_chains_disagree <- function(fit) {
  checks <- fit$convergence[order(-fit$convergence$rhat), ]
  doubtful <- checks$variable[which(checks$rhat > highest_rhat)]
  if (length(doubtful) > 0) {
    warn_input(
      "The chains disagree on {some(doubtful, 3)}: R-hat is up to {signif(checks$rhat[1], 3)}.",
      i = "Raise {.arg iterations} to {with_commas(5 * fit$settings$iterations)}.",
      i = "If that does not help, transform skewed traits, or fit fewer traits or pairs.",
      i = "See {.code fit$convergence} and {.code plot(fit, type = \"trace\")}."
    )
  }
}
