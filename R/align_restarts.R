# Makes one fit of several restarts, whose factors differ in scale and sign, and if free, in order.
#
# `runs` has activities (samples x factors x restarts), and weights and inclusion
# probabilities, with a factors-by-genes matrix in each column.

new_activities <- function(method, study, links, names, runs, convergence) {
  factors <- names[[1]]
  versions <- lapply(seq_len(nrow(convergence)), unit_factors, runs)
  versions <- lapply(
    versions, match_free_factors, versions[[1]], which(!factors %in% links$regulator)
  )
  stacked <- function(part) simplify2array(lapply(versions, `[[`, part), except = NULL)
  activities <- stacked("activities")
  dimnames(activities) <- list(rownames(study$traits), factors, NULL)

  correlations <- lapply(
    factors, function(factor) crossprod(activities[, factor, ]) / (nrow(activities) - 1)
  )
  # Factors by restarts. The leading eigenvector says which restarts point the same way.
  signs <- do.call(rbind, lapply(correlations, function(correlation) {
    ifelse(eigen(correlation, symmetric = TRUE)$vectors[, 1] < 0, -1, 1)
  }))
  weights <- rowMeans(stacked("weights") * rep(signs, each = length(names[[2]])), dims = 2)
  inclusion <- rowMeans(stacked("inclusion"), dims = 2)
  dimnames(weights) <- dimnames(inclusion) <- rev(names)
  direction <- factor_directions(weights, links)
  activities <- activities * rep(signs * direction, each = nrow(activities))

  stability <- vapply(correlations, function(r) min(stats::median(abs(r[lower.tri(r)])), 1), 0)
  # A factor that most restarts shrink to nothing has no activity.
  vanished <- vapply(correlations, function(r) mean(diag(r) == 0) > 0.5, NA)
  activities[, vanished, ] <- stability[vanished] <- NA
  structure(
    list(
      format_version = format_version, method = method, restarts = activities,
      weights = weights * rep(direction, each = nrow(weights)), inclusion = inclusion,
      links = links,
      stability = stats::setNames(stability, factors), convergence = convergence, study = study
    ),
    class = "qtlmech_activities"
  )
}

# One restart, with a column per factor. Activities have unit variance, or are zero if next to
# nothing is left of the spread of 1 that the prior gave them.
unit_factors <- function(restart, runs) {
  count <- ncol(runs$activities)
  activities <- scale(matrix(runs$activities[, , restart], ncol = count), scale = FALSE)
  spreads <- sqrt(colSums(activities^2) / (nrow(activities) - 1))
  spreads[spreads < 0.05] <- 0
  list(
    activities = activities * rep(ifelse(spreads > 0, 1 / spreads, 0), each = nrow(activities)),
    weights = t(matrix(runs$weights[, restart], count) * spreads),
    inclusion = t(matrix(runs$inclusion[, restart], count))
  )
}

# Reorders a restart's free factors to pair them with the reference's, best pairs first.
match_free_factors <- function(version, reference, free) {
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
