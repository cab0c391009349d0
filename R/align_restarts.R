# Makes one fit of several restarts, whose factors differ in sign, and if free, in order.
#
# Each of the `versions` has `activities` of unit variance, or zero. Those that the fit rests on,
# which are all or the `best`, also have genes-by-factors `weights` and perhaps `inclusion`.

new_activities <- function(method, study, links, names, versions, convergence, best = NULL) {
  factors <- names[[1]]
  pooled <- best %||% seq_along(versions)
  versions <- lapply(
    versions, match_free_factors, versions[[1]], which(!factors %in% links$regulator)
  )
  stacked <- function(part, restarts = pooled) {
    simplify2array(lapply(versions[restarts], `[[`, part), except = NULL)
  }
  activities <- stacked("activities", TRUE)
  dimnames(activities) <- list(rownames(study$traits), factors, NULL)

  correlations <- lapply(
    factors, function(factor) crossprod(activities[, factor, ]) / (nrow(activities) - 1)
  )
  # Factors by restarts. The leading eigenvector says which restarts point the same way.
  signs <- do.call(rbind, lapply(correlations, function(correlation) {
    ifelse(eigen(correlation, symmetric = TRUE)$vectors[, 1] < 0, -1, 1)
  }))
  mean_of <- function(values) `dimnames<-`(mean_of_slices(values), rev(names))
  weights <- mean_of(stacked("weights") * rep(signs[, pooled], each = length(names[[2]])))
  direction <- factor_directions(weights, links)
  activities <- activities * rep(signs * direction, each = nrow(activities))

  stability <- vapply(correlations, function(r) min(stats::median(abs(r[lower.tri(r)])), 1), 0)
  # A factor that most restarts shrink to nothing has no activity.
  vanished <- vapply(correlations, function(r) mean(diag(r)[pooled] == 0) > 0.5, NA)
  activities[, vanished, ] <- stability[vanished] <- NA
  structure(
    list(
      format_version = format_version, method = method, restarts = activities, best = best,
      weights = weights * rep(direction, each = nrow(weights)),
      inclusion = if (!is.null(versions[[1]]$inclusion)) mean_of(stacked("inclusion")),
      links = links, stability = stats::setNames(stability, factors), convergence = convergence,
      study = study
    ),
    class = "qtlmech_activities"
  )
}

mean_of_slices <- function(values) {
  size <- dim(values)
  dim(values) <- c(size[1] * size[2], size[3])
  matrix(if (size[3] == 1) values else rowMeans(values), size[1])
}

# Reorders a restart's free factors to pair them with the reference's, best pairs first.
match_free_factors <- function(version, reference, free) {
  if (length(free) == 0) {
    return(version)
  }
  order <- seq_len(ncol(version$activities))
  likeness <- abs(crossprod(reference$activities, version$activities))[free, free, drop = FALSE]
  for (pair in seq_along(free)) {
    best <- arrayInd(which.max(likeness), dim(likeness))
    order[free[best[1]]] <- free[best[2]]
    likeness[best[1], ] <- likeness[, best[2]] <- -1
  }
  lapply(version, function(part) part[, order, drop = FALSE])
}

# 1 or -1, so that weights agree with the network's signs, or else sum to a positive number.
factor_directions <- function(weights, links) {
  linked <- weights[cbind(links$target, links$regulator)]
  by_factor <- function(values) {
    tapply(values, factor(links$regulator, colnames(weights)), sum, na.rm = TRUE, default = 0)
  }
  votes <- cbind(by_factor(linked * (links$sign %||% 0)), by_factor(linked), colSums(weights), 1)
  sign(votes[cbind(seq_len(nrow(votes)), max.col(votes != 0, "first"))])
}

report_doubts <- function(fit, remedy = NULL) {
  unfinished <- sum(!fit$convergence$converged)
  if (unfinished > 0) {
    warn_input(
      "{unfinished} of {nrow(fit$convergence)} restarts did not converge.",
      i = remedy %||% "Raise {.arg iterations}."
    )
  }
  vanished <- names(fit$stability)[!has_activity(fit)]
  if (length(vanished) > 0) {
    warn_input(
      "The data show no activity of {some(vanished, 10)}.",
      i = "Such a factor is {.code NA}, and is not scanned."
    )
  }
  unstable <- names(which(fit$stability < least_stability))
  if (length(unstable) > 0) {
    note(
      "Restarts disagree on {length(unstable)} factor{?s},",
      "which should not be interpreted: {some(unstable)}."
    )
  }
}
