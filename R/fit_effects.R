#' Estimate the effect of a marker on a trait
#'
#' Fits the mean of each genotype class, or for a time course its polynomial curve, at the average
#' of the covariates. Curves are fitted by maximum likelihood with AR(1) errors, and their standard
#' errors assume that model. A curve is `NA` outside the times at which its class was observed.
#'
#' @inheritParams scan_temporal
#' @param trait The name of one trait, gene, gene symbol or clinical trait.
#' @param marker The name of one marker or pseudomarker.
#' @param ... Not used by `fit_effects()`. For `plot()`, graphical parameters such as `main`.
#' @param x,object A fit from `fit_effects()`.
#'
#' @return A `qtlmech_effects` fit, whose element `rho` is the correlation of errors over the median
#'   gap between times, or `NA` for static data. `as.data.frame()` and `summary()` give a data frame
#'   of `genotype`, `time` (for a time course), `mean`, `se`, and `n`, the individuals whose
#'   likeliest class it is. `plot()` draws the fit with 95% intervals over the data.
#' @examples
#' study <- example_study()
#' best <- find_eqtls(scan_temporal(study, n_perm = 0, threads = 2), lod = 5)[1, ]
#' fit <- fit_effects(study, best$trait, best$marker)
#' fit
#' plot(fit)
#' @export
fit_effects <- function(study, trait, marker, ..., degree = 3, coding = "genotypic") {
  check_genotyped(study)
  check_no_dots(...)
  check_string(trait)
  check_string(marker)
  coding <- choose_one(coding, codings)
  trait <- resolve_traits(trait, trait_names(study), study$genes, "trait")
  marker <- resolve_names(marker, study$markers$marker, "marker", "marker")
  temporal <- has_time_course(study, trait)
  settings <- list(temporal = temporal, degree = if (temporal) usable_degree(study, degree))
  data <- with_notes(trait_data(study, settings, trait))

  values <- by_slot(data$values[, data$columns + 1], data$rows)
  observed <- colSums(!is.na(values)) > 0
  if (sum(observed) < 3) {
    abort_input("{some(trait)} was measured on {sum(observed)} individual{?s}; a fit needs 3.")
  }
  classes <- marker_classes(study, marker, coding, data$individuals, observed)
  fit <- fit_class_curves(data, classes, observed)
  labels <- rownames(classes$coding)
  likeliest <- factor(labels[max.col(classes$probabilities, "first")], labels)
  effects <- data.frame(
    genotype = rep(labels, each = length(data$times)), time = data$times, mean = fit$mean,
    se = fit$se, n = rep(tabulate(likeliest[observed], length(labels)), each = length(data$times))
  )
  points <- data.frame(
    id = study$ids[data$individuals][col(values)], genotype = as.character(likeliest)[col(values)],
    time = data$times[data$time_index + 1], value = c(values)
  )
  points <- keep_rows(points, !is.na(points$value))
  if (temporal) {
    effects <- without_extrapolation(effects, points, nrow(data$basis))
  } else {
    effects$time <- points$time <- NULL
  }
  structure(
    list(
      format_version = format_version, trait = trait, marker = marker, effects = effects,
      rho = if (temporal) fit$rho else NA_real_, data = points
    ),
    class = "qtlmech_effects"
  )
}

# The probabilities of the classes that occur at a marker, and their coding.
marker_classes <- function(study, marker, coding, individuals, observed) {
  place <- locate_markers(study, match(marker, study$markers$marker))
  region <- place$region
  probabilities <- region$probabilities[individuals, , place$positions]
  present <- colSums(probabilities[observed, ]) >= least_class_count
  contrasts <- if (coding == "genotypic") {
    diag(length(present))[, which(present)[-1], drop = FALSE]
  } else {
    cbind(
      outer(region$class_strata, unique(region$strata)[-1], "=="),
      coding_matrix(region, coding, individuals)
    )
  }
  rownames(contrasts) <- rownames(region$founders)
  list(
    probabilities = probabilities[, present, drop = FALSE],
    coding = contrasts[present, , drop = FALSE]
  )
}

fit_class_curves <- function(data, classes, observed) {
  covariates <- covariate_basis(data$covariates, length(observed))[, -1, drop = FALSE]
  covariates <- sweep(covariates, 2, colMeans(covariates[observed, , drop = FALSE]))
  design <- cbind(1, classes$probabilities %*% classes$coding, covariates)
  fit <- cpp_fit_curves(
    data, array(design, c(dim(design), 1)), 0L, TRUE, new_execution(1, "Fitting")
  )
  profiles <- cbind(1, classes$coding, matrix(0, nrow(classes$coding), ncol(covariates)))
  weights <- kronecker(profiles, t(data$basis))
  covariance <- matrix(fit$covariances, ncol(weights))
  estimable <- !is.na(fit$coefficients)
  list(
    mean = c(weights %*% replace(fit$coefficients, !estimable, 0)),
    se = sqrt(pmax(rowSums((weights %*% covariance) * weights), 0)), rho = fit$rho
  )
}

# A curve is reported only within the times at which its class was observed, and only at those
# times if they are too few to fix it.
without_extrapolation <- function(effects, points, terms) {
  for (class in unique(effects$genotype)) {
    seen <- unique(points$time[points$genotype == class])
    covered <- if (length(seen) < terms) {
      effects$time %in% seen
    } else {
      effects$time >= min(seen) & effects$time <= max(seen)
    }
    effects[effects$genotype == class & !covered, c("mean", "se")] <- NA
  }
  effects
}

#' @rdname fit_effects
#' @export
print.qtlmech_effects <- function(x, ...) {
  print_fields("qtlmech effects", c(
    trait = x$trait, marker = x$marker, rho = if (!is.na(x$rho)) signif(x$rho, 4)
  ))
  print(x$effects, digits = 4, row.names = FALSE, max = 40 * ncol(x$effects))
  invisible(x)
}

#' @rdname fit_effects
#' @export
summary.qtlmech_effects <- function(object, ...) {
  object$effects
}

#' @rdname fit_effects
#' @export
as.data.frame.qtlmech_effects <- function(x, ...) {
  x$effects
}

#' @rdname fit_effects
#' @export
plot.qtlmech_effects <- function(x, ...) {
  effects <- x$effects
  effects$low <- effects$mean - 1.96 * effects$se
  effects$high <- effects$mean + 1.96 * effects$se
  draw <- if (is.null(effects$time)) plot_class_means else plot_class_curves
  frame <- list(
    ylim = range(x$data$value, effects$low, effects$high, finite = TRUE), ylab = x$trait,
    main = paste(x$trait, "by genotype at", x$marker)
  )
  draw(effects, x$data, unique(effects$genotype), utils::modifyList(frame, list(...)))
  invisible(x)
}

plot_class_means <- function(effects, points, classes, frame) {
  at <- seq_along(classes)
  open_plot(frame, xlim = range(at) + c(-0.5, 0.5), xaxt = "n", xlab = "Genotype")
  graphics::axis(1, at, classes, tick = FALSE)
  class <- match(points$genotype, classes)
  # Spread without random numbers, which would disturb the user's seed.
  spread <- ((seq_along(class) * 0.618034) %% 1 - 0.5) * 0.4
  graphics::points(
    class + spread, points$value, pch = 16, col = series_colours(classes, 0.5)[class]
  )
  graphics::segments(at - 0.3, effects$mean, at + 0.3, lwd = 2)
  graphics::segments(at, effects$low, y1 = effects$high, lwd = 2)
}

plot_class_curves <- function(effects, points, classes, frame) {
  open_plot(frame, xlim = range(effects$time), xlab = "Time")
  for (individual in split(points, points$id)) {
    colour <- series_colours(classes, 0.15)[match(individual$genotype[1], classes)]
    graphics::lines(individual$time, individual$value, col = colour)
  }
  for (class in seq_along(classes)) {
    curve <- effects[effects$genotype == classes[class] & !is.na(effects$mean), ]
    graphics::polygon(
      c(curve$time, rev(curve$time)), c(curve$low, rev(curve$high)),
      col = series_colours(classes, 0.35)[class], border = NA
    )
    graphics::lines(curve$time, curve$mean, col = series_colours(classes)[class], lwd = 3)
  }
  top_legend(classes, col = series_colours(classes), lwd = 3)
}
