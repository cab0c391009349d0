#' Infer the activities of regulators and pathways
#'
#' Fits the sparse factor model of Parts et al. (2011). Each factor is a regulator or pathway, whose
#' activity in each sample acts mostly on its known targets. Links that the network lacks can be
#' found, and false ones dropped. Genotypes play no part in the fit.
#'
#' Regulators with overlapping targets can trade places, so the model is fitted from several random
#' starts. A factor's `stability` is the median absolute correlation of its activity between them.
#' Below 0.8, the data do not pin the activity down, and nothing should be concluded about that
#' regulator. A stable factor can still be noise if it explains next to no `variance`.
#' `vignette("activities", package = "qtlmech")` shows the whole analysis.
#'
#' Regulators with fewer than 5 measured targets are dropped. Those with the same targets cannot be
#' told apart, and become one factor named as in `"A+B"`. Constant genes are left out, and so are
#' genes without a link unless there are free factors. A missing value is replaced by its prediction
#' in each iteration, so that it has no pull on the fit.
#'
#' @inheritParams scan_eqtl
#' @param study A study, or a table or matrix of expression, or its file. The network's gene names
#'   decide which way round it is; without a network, samples are in rows.
#' @param network The known targets of regulators, or genes of pathways, in any form that
#'   [as_network()] takes. Signs, if it has them, orient the activities.
#' @param n_factors The number of free factors, which have no known targets.
#' @param restarts The number of random starts. They run in parallel.
#' @param p_link,p_other,p_free The prior probability that a factor acts on a gene: for a known
#'   link, for another gene of a regulator, and for any gene of a free factor.
#' @param iterations The most iterations of a restart. The first third, or 100 at most, are
#'   annealed.
#' @param tolerance A restart has converged when its activities move by less than this per
#'   iteration, in root mean square. Their prior standard deviation is 1.
#'
#' @return A `qtlmech_activities` fit, for [activities()], [scan_activities()] and
#'   [scan_interactions()]. Its element `convergence` has a row for each restart.
#' @references Parts et al. (2011). Joint genetic analysis of gene expression data with inferred
#'   cellular phenotypes. *PLoS Genetics* 7, e1001276.
#' @examples
#' set.seed(1)
#' study <- simulate_study(n_traits = 200, n_regulators = 6)
#' fit <- fit_factors(study, study$truth$network, restarts = 4, threads = 2)
#' fit
#' summary(fit)
#' @export
fit_factors <- function(study, network = NULL, n_factors = NULL, restarts = 20, p_link = 0.94,
                        p_other = 0.001, p_free = 0.25, iterations = 1000, tolerance = 0.002,
                        threads = NULL) {
  check_number(n_factors, max = size_limits[["factors"]], whole = TRUE, optional = TRUE)
  check_number(restarts, min = 1, max = size_limits[["factors"]], whole = TRUE)
  check_number(iterations, min = 10, max = 1e6, whole = TRUE)
  check_number(tolerance)
  chances <- list(p_link = p_link, p_other = p_other, p_free = p_free)
  Map(check_number, chances, min = 1e-12, max = 1 - 1e-12, arg = names(chances))
  n_free <- n_factors %||% 0
  if (is.null(network) && n_free == 0) {
    abort_input("Give a {.arg network}, a number of free factors in {.arg n_factors}, or both.")
  }
  with_notes({
    network <- if (!is.null(network)) network_of(network, "network")
    study <- as_expression_study(study, network)
    genes <- varying_genes(study)
    links <- usable_links(network, study, genes)
    prior <- factor_prior(
      links, if (n_free > 0) genes else intersect(genes, links$target), n_free, chances
    )
    settings <- list(
      iterations = iterations, annealing = min(100, iterations %/% 3), tolerance = tolerance,
      full_ep = FALSE
    )
    fit <- run_factor_restarts(study, links, prior, restarts, settings, threads)
    report_doubts(fit)
    fit
  })
}

fewest_targets <- 5

factor_prior <- function(links, genes, n_free, chances) {
  regulators <- unique(links$regulator)
  names <- make.unique(c(regulators, if (n_free > 0) numbered("factor", n_free)))
  prior <- matrix(
    chances$p_free, length(names), length(genes),
    dimnames = list(names, sort(genes, method = "radix"))
  )
  prior[regulators, ] <- chances$p_other
  prior[cbind(links$regulator, links$target)] <- chances$p_link
  prior
}

check_factor_count <- function(factors, samples, genes, restarts) {
  if (factors >= min(samples, genes)) {
    abort_input(
      "{factors} factors are more than {samples} samples and {genes} genes can bear.",
      i = "Keep fewer than {min(samples, genes)} regulators and free factors in all."
    )
  }
  check_size(factors, "factors", "The factors", "Use fewer.")
  check_size(
    as.double(factors) * genes * restarts, "permuted_values", "Factors times genes times restarts",
    "Use fewer genes or restarts."
  )
}

run_factor_restarts <- function(study, links, prior, restarts, settings, threads) {
  # Sorted, so that the order of the input does not decide which random numbers fall where.
  samples <- order(rownames(study$traits), method = "radix")
  expression <- centred(study$traits[samples, colnames(prior), drop = FALSE])
  spread <- stats::sd(expression, na.rm = TRUE)
  size <- c(length(samples), nrow(prior), restarts)
  check_factor_count(size[2], size[1], ncol(prior), restarts)

  # Annealing would forget its start and make every factor look stable, so each restart also lets
  # the genes in at its own random pace.
  temperatures <- matrix(100 * exp(stats::rnorm(ncol(prior) * restarts, sd = 0.2)), ncol(prior))
  starts <- array(stats::rnorm(prod(size)), size)
  problem <- list(
    expression = expression / spread, log_odds = stats::qlogis(prior), settings = settings
  )
  runs <- unlist(recursive = FALSE, map_chunks(restarts, function(chunk) {
    c(problem, list(
      starts = starts[, , chunk, drop = FALSE], temperatures = temperatures[, chunk, drop = FALSE]
    ))
  }, fit_factor_chunk, threads, "Fitting factors"))
  change <- vapply(runs, `[[`, 0, "change")
  convergence <- data.frame(
    restart = seq_len(restarts), iterations = vapply(runs, `[[`, 0L, "iterations"), change = change,
    converged = change < settings$tolerance
  )
  versions <- lapply(runs, function(run) {
    list(
      activities = run$activities[order(samples), , drop = FALSE], weights = spread * run$weights,
      inclusion = run$inclusion
    )
  })
  new_activities("sparse factors", study, links, dimnames(prior), versions, convergence)
}

# Each restart, with a column per factor. Activities have unit variance, or are zero if next to
# nothing is left of the spread of 1 that the prior gave them.
fit_factor_chunk <- function(inputs, execution) {
  runs <- cpp_fit_factors(
    inputs$expression, inputs$log_odds, inputs$starts, inputs$temperatures, inputs$settings,
    execution
  )
  count <- nrow(inputs$log_odds)
  lapply(seq_along(runs$change), function(restart) {
    activities <- centred(matrix(runs$activities[, , restart], ncol = count))
    spreads <- sqrt(colSums(activities^2) / (nrow(activities) - 1))
    spreads[spreads < 0.05] <- 0
    list(
      activities = in_units_of(activities, spreads),
      weights = t(matrix(runs$weights[, restart], count) * spreads),
      inclusion = t(matrix(runs$inclusion[, restart], count)),
      iterations = runs$iterations[restart], change = runs$change[restart]
    )
  })
}
