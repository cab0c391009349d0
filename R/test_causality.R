#' Test whether a locus acts on one trait through another
#'
#' Compares five models of two traits that link to one marker, by BIC (Schadt et al. 2005; Lin et
#' al. 2018). A time course asks whether the past of one trait predicts the other.
#'
#' | model | meaning |
#' | --- | --- |
#' | `causal` | the locus acts on `x`, and `x` on `y` |
#' | `reactive` | the locus acts on `y`, and `y` on `x` |
#' | `independent` | the locus acts on each directly |
#' | `partial_causal` | the locus acts on each, and `x` on `y` too |
#' | `partial_reactive` | the locus acts on each, and `y` on `x` too |
#'
#' Each pair uses the samples on which both traits, and their lags, are observed. A pair with a
#' clinical trait is tested as static data, on each individual's mean.
#'
#' @section The call:
#' The call is the best model, or `"undecided"` if:
#' * it wins by less than 2;
#' * in a time course, `causal` wins but `partial_causal` does not beat both `independent` and
#'   `partial_reactive` by 2, so that `x` may only stand in for the genotype; likewise `reactive`;
#' * in static data, `causal` or `reactive` wins but the cause does not predict its effect;
#' * the pair cannot be tested, because the traits are the same, a trait or the marker does not
#'   vary, or too few samples remain. Its BICs are then `NA`.
#'
#' In static data the two partial models are one, so either can be called only if `models` leaves
#' the other out.
#'
#' The test presumes that both traits link to the marker, and does not check it: at a marker that
#' affects neither, two related traits are still called causal. Take pairs from [find_eqtls()].
#'
#' A causal call is evidence, not proof. An unmeasured cause of both traits can produce it, and in
#' static data so can noise in the true cause, which may even reverse it. See
#' `vignette("hotspots", package = "qtlmech")`.
#'
#' @inheritParams scan_eqtl
#' @param x,y Names of traits, genes, gene symbols or clinical traits.
#' @param marker Names of markers. `x`, `y` and `marker` have one length, or length 1.
#' @param models Two or more models to choose among.
#' @param trend How the intercepts of a time course may change: `"free"`, at every time point;
#'   `"polynomial"`, as a cubic; or `"none"`, as published, which takes two traits that merely
#'   respond to the same treatment for cause and effect. Each covariate has a trend of its own.
#' @param order The number of lags in a time course.
#' @param reliability For static data, the share of the variance of `x` within genotypes that is not
#'   measurement noise. Below 1, the causal model allows for that noise.
#'
#' @return A data frame with a row for each pair: `x`, `y`, `marker`, the BICs of all five models
#'   from `bic_causal` to `bic_partial_reactive`, the `best` of `models`, its lead `delta_bic`, the
#'   `call`, and the number `n` of rows in the regressions, and the LODs `lod_x` and `lod_y` of the
#'   genotype in each trait's own regression.
#' @references Schadt et al. (2005), *Nature Genetics* 37, 710. Lin et al. (2018),
#'   *Nature Communications* 9, 3980.
#' @examples
#' set.seed(1)
#' study <- simulate_study(n_traits = 8, times = 1:6, relation = "causal", effect = 2)
#' with(study$truth, test_causality(study, x, y, marker, threads = 2))
#' @export
test_causality <- function(study, x, y, marker,
                           models = c("causal", "reactive", "independent", "partial_causal",
                                      "partial_reactive"),
                           trend = c("free", "none", "polynomial"), order = 1,
                           coding = "genotypic", reliability = 1, threads = NULL) {
  check_genotyped(study)
  settings <- causality_settings(models, trend, order, coding, reliability, threads)
  pairs <- as_pairs(study, x, y, marker)
  fits <- with_notes(fit_pairs(study, pairs, settings))
  cbind(pairs, judge_pairs(fits, settings$models), lod_x = fits$x_lod, lod_y = fits$lod)
}

causal_models <- c("causal", "reactive", "independent", "partial_causal", "partial_reactive")

# A smaller difference of BICs is no evidence.
least_bic_lead <- 2

causality_settings <- function(models = causal_models, trend = "free", order = 1,
                               coding = "genotypic", reliability = 1, threads = NULL, ...) {
  check_no_dots(...)
  check_number(order, min = 1, max = size_limits[["degree"]], whole = TRUE)
  check_number(reliability, min = 0.01, max = 1)
  models <- intersect(causal_models, resolve_names(models, causal_models, "model", "models"))
  if (length(models) < 2) {
    abort_input("{.arg models} must name at least two models to choose between.")
  }
  list(
    models = models, trend = choose_one(trend, c("free", "none", "polynomial")), order = order,
    coding = choose_one(coding, codings), reliability = reliability,
    threads = count_threads(threads)
  )
}

as_pairs <- function(study, x, y, marker) {
  if (!all(vapply(list(x, y, marker), is.atomic, NA))) {
    abort_input("{.arg x}, {.arg y} and {.arg marker} must be names.")
  }
  sizes <- lengths(list(x, y, marker))
  count <- if (any(sizes == 0)) 0 else max(sizes)
  if (!all(sizes %in% c(1, count))) {
    abort_input(
      "{.arg x}, {.arg y} and {.arg marker} must have one length, or length 1, not {sizes}."
    )
  }
  check_size(count, "pairs", "The pairs", "Test them in parts.")
  each <- function(names, resolve) {
    distinct <- unique(names)
    if (count == 0) character() else rep_len(resolve(distinct)[match(names, distinct)], count)
  }
  known <- trait_names(study)
  data.frame(
    x = each(x, function(names) resolve_traits(names, known, study$genes, "x", distinct = FALSE)),
    y = each(y, function(names) resolve_traits(names, known, study$genes, "y", distinct = FALSE)),
    marker = each(marker, function(names) {
      resolve_names(names, study$markers$marker, "marker", "marker", distinct = FALSE)
    })
  )
}

# The rows of cpp_fit_pairs(): the BICs of each trait's regressions, and Y's LOD without and with X,
# and X's LOD.
pair_results <- c(
  "y_own", "y_genetic", "y_dependent", "y_partial", "x_own", "x_genetic", "x_dependent",
  "x_partial",
  "lod", "conditional_lod", "x_lod", "n"
)

# A list with a vector for each of `pair_results`, and whether each pair is `temporal`.
fit_pairs <- function(study, pairs, settings) {
  rows <- match(pairs$marker, study$markers$marker)
  temporal <- has_time_course(study, pairs$x) & has_time_course(study, pairs$y)
  groups <- temporal + 2 * study$markers$is_x[rows]
  fits <- matrix(NA_real_, length(pair_results), nrow(pairs))
  for (group in unique(groups)) {
    # Pairs that share a trait go together, so that its values stay in the processor's cache.
    chosen <- which(groups == group)
    chosen <- chosen[order(match(pairs$x[chosen], trait_names(study)))]
    fits[, chosen] <- fit_like_pairs(
      study, pairs$x[chosen], pairs$y[chosen], rows[chosen], temporal[chosen[1]], settings
    )
  }
  fits[pair_results != "n", which(pairs$x == pairs$y | is.na(fits[1, ]))] <- NA
  if (anyNA(fits[1, ])) {
    note("Pairs that cannot be tested are left undecided: {with_commas(sum(is.na(fits[1, ])))}.")
  }
  c(lapply(stats::setNames(seq_along(pair_results), pair_results), function(row) fits[row, ]),
    list(temporal = temporal))
}

# Pairs that are all temporal or all static, and all on the X or all off it.
fit_like_pairs <- function(study, x, y, rows, temporal, settings) {
  execution <- new_execution(settings$threads, "Testing causality")
  traits <- union(x, y)
  data <- if (temporal) lagged_data(study, traits, settings) else static_data(study, traits)
  markers <- unique(rows)
  place <- locate_markers(study, markers)
  region <- place$region
  designs <- marker_designs(
    region, place$positions, data$individuals,
    coding_matrix(region, settings$coding, data$individuals)
  )
  model <- list(
    covariates = null_covariates(region, place$name == "X", data),
    reliability = settings$reliability,
    lags = if (temporal) settings$order else 0, trend_per_time = settings$trend == "free"
  )
  pairs <- list(
    x = data$columns[match(x, traits)], y = data$columns[match(y, traits)], designs = designs,
    design_index = match(rows, markers) - 1L
  )
  cpp_fit_pairs(data, model, pairs, execution)
}

lagged_data <- function(study, traits, settings) {
  if (settings$reliability < 1) {
    abort_input(
      "{.arg reliability} below 1 is for static data, and these traits have a time course."
    )
  }
  times <- length(unique(study$samples$time))
  degree <- if (settings$trend == "polynomial") min(3, times - 1) else 0
  data <- temporal_data(study, traits, degree, lagged = TRUE)
  if (nrow(data$rows) <= settings$order) {
    abort_input(
      "{.code order = {settings$order}} needs {settings$order + 1} time points for an individual."
    )
  }
  if (settings$trend == "free" && !data$times_shared) {
    abort_input(
      "A free trend needs time points that the individuals share.",
      i = "Use {.code trend = \"polynomial\"}."
    )
  }
  data
}

judge_pairs <- function(fits, models) {
  bics <- list(
    causal = fits$x_genetic + fits$y_dependent, reactive = fits$y_genetic + fits$x_dependent,
    independent = fits$x_genetic + fits$y_genetic, partial_causal = fits$x_genetic + fits$y_partial,
    partial_reactive = fits$y_genetic + fits$x_partial
  )
  static <- !fits$temporal
  # These are equal but for rounding, which must not pick a winner.
  bics$partial_reactive[static] <- bics$partial_causal[static]

  table <- do.call(cbind, bics[models])
  winner <- cbind(seq_len(nrow(table)), max.col(-table, "first"))
  lowest <- table[winner]
  table[winner[!is.na(lowest), , drop = FALSE]] <- Inf
  lead <- do.call(pmin, lapply(seq_along(models), function(model) table[, model])) - lowest
  best <- models[winner[, 2]]

  # Whether the cause of each one-way model predicts its effect.
  predicts <- function(partial, reverse, with_cause, without) {
    lagged <- pmin(bics$independent, reverse) - partial >= least_bic_lead
    (static & with_cause <= without) | (!static & lagged)
  }
  forward <- predicts(bics$partial_causal, bics$partial_reactive, fits$y_dependent, fits$y_own)
  backward <- predicts(bics$partial_reactive, bics$partial_causal, fits$x_dependent, fits$x_own)
  supported <- (best != "causal" | forward) & (best != "reactive" | backward)
  decided <- !is.na(lead) & lead >= least_bic_lead & supported
  list2DF(c(stats::setNames(bics, paste0("bic_", names(bics))), list(
    best = best, delta_bic = lead, call = replace(best, !decided, "undecided"),
    n = as.integer(fits$n)
  )))
}
