#' Scan for genotypes whose effect depends on something else
#'
#' Compares `y ~ g + x` with `y ~ g * x` over all samples, for every trait `y` and marker `g`.
#' Covariates, the condition and the time are in both models. More than 24 time points enter as a
#' polynomial of degree 10.
#'
#' With a fit, `x` is whichever factor gives the highest LOD for that trait and marker, and the LOD
#' is averaged over the restarts. A permutation moves whole individuals, with their traits, `x` and
#' covariates, against the genotypes.
#'
#' An interaction depends on the scale of the trait. If `x` itself links to the marker, a curved
#' response to `x` can pass for one. If an individual's samples are correlated, the pointwise `p` is
#' too small; `q` and `p_genome` allow for that.
#'
#' @inheritParams scan_eqtl
#' @param by A fit from [fit_factors()] or [fit_nca()]; or `"condition"`, `"time"`, or the name of a
#'   covariate, trait or marker. Samples that lack it are left out.
#' @param traits Names of traits, genes or gene symbols. By default, all but `by`.
#' @return A `qtlmech_scan`. For it, [find_eqtls()] adds `support`, the share of restarts in which
#'   one factor is the best, and its name in `regulator` if that is at least half. For other `by`,
#'   these are 1 and its name. `effect` is the coefficient of `g:x`: how much the difference between
#'   the last and the first genotype class changes per unit of `x`, or from its first level to its
#'   last. With several factors, `p` is corrected for their number.
#' @examples
#' set.seed(1)
#' study <- simulate_study(n_traits = 200, n_regulators = 6, interacting = 0.05)
#' fit <- fit_factors(study, study$truth$network, restarts = 4, threads = 2)
#' head(find_eqtls(scan_interactions(study, by = fit, threads = 2)))
#' @export
scan_interactions <- function(study, by, n_perm = 20, traits = NULL, coding = "genotypic",
                              keep_lod = NULL, threads = NULL) {
  check_genotyped(study)
  if (is.null(study$traits)) {
    abort_input("{.arg study} has only clinical traits.", i = "Give them as {.arg traits} instead.")
  }
  coding <- choose_one(coding, codings)
  modifiers <- if (is.list(by)) fit_modifiers(by, study) else named_modifier(by, study, coding)
  settings <- list(method = "interaction", coding = coding, temporal = FALSE, modifiers = modifiers)
  traits <- traits %||% setdiff(colnames(study$traits), attr(modifiers, "trait"))
  new_scan(study, settings, traits, n_perm, keep_lod, threads)
}

# Modifiers are an array of samples x columns x candidates x restarts.

fit_modifiers <- function(fit, study) {
  check_fit(fit)
  row <- match_inputs(study$samples$sample, rownames(fit$restarts), "samples", c("study", "by"))
  values <- pooled_restarts(fit)[row, active_factors(fit), , drop = FALSE]
  array(values, append(dim(values), 1, 1), list(NULL, NULL, colnames(values), NULL))
}

named_modifier <- function(by, study, coding) {
  check_string(by)
  individual <- match(study$samples$id, study$ids)
  variables <- c(study$samples[-(1:2)], lapply(study$covariates, `[`, individual))
  trait <- NULL
  if (!is.na(match_names(by, names(variables)))) {
    by <- names(variables)[match_names(by, names(variables))]
    values <- variables[[by]]
    if (!is.numeric(values)) {
      values <- 1 * outer(values, sort(unique(values), method = "radix")[-1], "==")
    }
  } else if (by %in% study$markers$marker) {
    values <- marker_modifier(
      study, match(by, study$markers$marker), coding
    )[individual, , drop = FALSE]
  } else {
    by <- trait <- modifier_trait(by, study)
    values <- if (by %in% colnames(study$traits)) {
      study$traits[, by]
    } else {
      study$clinical[individual, by]
    }
  }
  values <- as.matrix(values)
  varies <- vapply(
    seq_len(ncol(values)), function(column) isTRUE(stats::sd(values[, column], TRUE) > 0), NA
  )
  if (!any(varies)) {
    abort_input("{some(by)} does not vary in this study, so nothing can interact with it.")
  }
  structure(
    array(values[, varies], c(nrow(values), sum(varies), 1, 1), list(NULL, NULL, by, NULL)),
    trait = trait
  )
}

modifier_trait <- function(by, study) {
  known <- c(trait_names(study), study$genes$gene, study$genes$symbol)
  if (!tolower(by) %in% tolower(known)) {
    abort_input("The study has no condition, time, covariate, marker or trait called {some(by)}.")
  }
  resolve_traits(by, trait_names(study), study$genes, "by")
}

marker_modifier <- function(study, row, coding) {
  place <- locate_markers(study, row)
  everyone <- seq_along(study$ids)
  contrasts <- coding_matrix(place$region, coding, everyone)
  matrix(marker_designs(place$region, place$positions, everyone, contrasts), length(everyone))
}
