#' Infer regulators' activities and promoter affinities
#'
#' Network component analysis, as Ye et al. (2009) use it: each gene's expression is a weighted sum
#' of the activities of its known regulators. The weights are the promoter affinities. Unlike
#' [fit_factors()], it takes the network as true, and it needs about a second.
#'
#' It minimises the squared error over the observed values, plus `lambda` times the squares of all
#' activities and affinities. For this, expression is centred by gene and scaled by one overall
#' standard deviation, so units do not matter. Genotypes play no part in the fit.
#'
#' The best of the random starts is kept. The first lowers the penalty by stages, which often ends
#' lowest. An activity's `stability` is its median absolute
#' correlation between all of them. An activity that the penalty shrinks to nothing is `NA`.
#'
#' @inheritParams fit_factors
#' @param study A study, or a table or matrix of expression, or its file. The network's gene names
#'   decide which way round it is.
#' @param network The known targets of regulators, in any form that [as_network()] takes. Signs, if
#'   it has them, orient the activities.
#' @param lambda The penalty. With 0, the fit is the published one, which on real data often drifts
#'   without converging.
#' @param trim Whether to drop what cannot be identified, as [trim_network()] does. If `FALSE`, such
#'   a network is an error.
#' @param iterations The most iterations of a restart.
#' @param tolerance A restart has converged when three iterations together lower the objective by
#'   less than this share.
#'
#' @return A `qtlmech_activities` fit, for [activities()], [scan_activities()] and
#'   [scan_affinities()]. Its element `convergence` has each restart's `objective`, and `dropped`
#'   says what trimming removed.
#' @references Ye et al. (2009). Using network component analysis to dissect regulatory networks
#'   mediated by transcription factors in yeast. *PLoS Computational Biology* 5, e1000311.
#' @examples
#' set.seed(1)
#' study <- simulate_study(n_traits = 200, n_regulators = 6)
#' fit <- fit_nca(study, study$truth$network, threads = 2)
#' fit
#' summary(fit)
#' head(coef(fit))
#' @export
fit_nca <- function(study, network, lambda = 2, restarts = 5, trim = TRUE, iterations = 1000,
                    tolerance = 1e-6, threads = NULL) {
  check_number(lambda, max = 1e6)
  check_number(restarts, min = 1, max = size_limits[["factors"]], whole = TRUE)
  check_flag(trim)
  check_number(iterations, min = 10, max = 1e6, whole = TRUE)
  check_number(tolerance)
  with_notes({
    network <- network_of(network, "network")
    study <- as_expression_study(study, network)
    network <- with_one_spelling(network, study$genes)
    links <- identifiable_links(
      measured_links(network, study, varying_genes(study)), unique(network$regulator),
      colSums(!is.na(study$traits))
    )
    if (!trim) {
      check_untrimmed(attr(links, "dropped"))
    }
    report_trimming(links)
    settings <- list(lambda = lambda, iterations = iterations, tolerance = tolerance)
    fit <- run_nca_restarts(study, links, restarts, settings, threads)
    fit$dropped <- attr(links, "dropped")
    report_doubts(fit, if (lambda < 1) "Raise {.arg lambda} or {.arg iterations}.")
    fit
  })
}

check_untrimmed <- function(dropped) {
  dropped <- keep_rows(dropped, dropped$reason != unmeasured_reason)
  if (nrow(dropped) > 0) {
    abort_input(
      "{.arg network} is not identifiable, so its activities would be arbitrary.",
      x = "At fault: {describe_dropped(dropped, 5)}.",
      i = "Use {.code trim = TRUE}, or see all of them with {.fn trim_network}."
    )
  }
}

run_nca_restarts <- function(study, links, restarts, settings, threads) {
  # Sorted, so that the order of the input does not decide which random numbers fall where.
  samples <- order(rownames(study$traits), method = "radix")
  links <- keep_rows(links, order(links$target, links$regulator, method = "radix"))
  regulators <- sort(unique(links$regulator), method = "radix")
  genes <- unique(links$target)
  check_size(
    length(regulators) * max(length(genes), as.double(length(samples)) * restarts),
    "permuted_values", "Regulators times genes, or times samples and restarts,", "Use fewer."
  )
  expression <- centred(study$traits[samples, genes, drop = FALSE])
  spread <- stats::sd(expression, na.rm = TRUE)
  starts <- replicate(restarts, simplify = FALSE, {
    matrix(stats::rnorm(length(samples) * length(regulators)), length(samples))
  })
  problem <- c(settings, list(
    expression = expression / spread, links = link_pattern(links, regulators, genes)
  ))
  # Annealing every restart would hide the local minima that stability is meant to show.
  inputs <- function(chunk) c(problem, list(starts = starts[chunk], annealed = chunk == 1))
  runs <- unlist(
    recursive = FALSE, map_chunks(restarts, inputs, cpp_fit_nca, threads, "Fitting activities")
  )
  convergence <- data.frame(
    restart = seq_len(restarts), iterations = vapply(runs, `[[`, 0L, "iterations"),
    objective = vapply(runs, `[[`, 0, "objective"), converged = vapply(runs, `[[`, NA, "converged")
  )

  best <- which.min(convergence$objective)
  regulator <- match(links$regulator, regulators)
  spreads <- lapply(runs, activity_spreads, regulator, settings$lambda)
  weights <- matrix(0, length(genes), length(regulators))
  weights[cbind(match(links$target, genes), regulator)] <-
    spread * spreads[[best]][regulator] * runs[[best]]$affinities
  versions <- Map(function(run, spreads) {
    list(activities = in_units_of(run$activities[order(samples), , drop = FALSE], spreads))
  }, runs, spreads)
  versions[[best]]$weights <- weights
  links <- keep_rows(links, order(links$regulator, links$target, method = "radix"))
  new_activities("NCA", study, links, list(regulators, genes), versions, convergence, best)
}

# The standard deviation of each activity, or 0 for one on its way to nothing. An activity survives
# the penalty if what the others leave of its targets, along it, is longer than lambda.
activity_spreads <- function(run, regulator, lambda) {
  squares <- colSums(run$activities^2)
  affinities <- c(rowsum(run$affinities^2, regulator))
  signal <- sqrt(affinities / squares) * (squares + lambda)
  survives <- squares * affinities > 1e-12 & signal > lambda
  ifelse(survives, sqrt(squares / (nrow(run$activities) - 1)), 0)
}
