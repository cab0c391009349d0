# Groups of one trait's correlated terms, of which at least one has an effect.

least_set_correlation <- 0.5

# The set of each row of `effects`, or NA, and the probability that each set holds an effect.
credible_sets <- function(effects, included, count, directions, coverage) {
  of_row <- rep(NA_integer_, nrow(effects))
  probabilities <- numeric()
  terms <- ncol(directions)
  by_trait <- split(seq_len(nrow(included)), (included$row - 1L) %/% terms)
  for (own in by_trait) {
    rows <- (included$row[own[1]] - 1L) %/% terms * terms + seq_len(terms)
    draws <- split(included$draw[own], structure(
      included$row[own] - rows[1] + 1L, levels = as.character(seq_len(terms)), class = "factor"
    ))
    for (set in sets_of_trait(draws, count, directions, coverage)) {
      probabilities <- c(probabilities, coverage_of(draws[set], count))
      of_row[rows[set]] <- length(probabilities)
    }
  }
  list(of_row = of_row, probabilities = probabilities)
}

coverage_of <- function(draws, count) {
  mean(tabulate(unlist(draws, use.names = FALSE), count) > 0)
}

# `draws` lists, for each term, the draws that include it. The likeliest terms start sets first.
sets_of_trait <- function(draws, count, directions, coverage) {
  times <- lengths(draws, use.names = FALSE)
  seeds <- utils::head(order(-times), max(sum(times > 0.05 * count), min(sum(times > 0), 100)))
  closeness <- abs(crossprod(directions, directions[, seeds, drop = FALSE]))
  free <- rep(TRUE, length(draws))
  sets <- list()
  for (at in seq_along(seeds)) {
    near <- which(free & closeness[, at] >= least_set_correlation)
    if (!free[seeds[at]] || sum(times[near]) < coverage * count) next
    set <- near[grow_set(
      match(seeds[at], near), draws[near], count, directions[, near, drop = FALSE], coverage
    )]
    if (length(set) > 0) {
      sets <- c(sets, list(set))
      free[set] <- FALSE
    }
  }
  sets
}

# Adds the term that covers most further draws, among those close to all members, until the set is
# credible; or gives up. Terms that are tied with a member come with it.
grow_set <- function(seed, draws, count, directions, coverage) {
  term <- rep(seq_along(draws), lengths(draws))
  draw <- unlist(draws, use.names = FALSE)
  covered <- logical(count)
  members <- integer()
  eligible <- rep(TRUE, length(draws))
  best <- seed
  repeat {
    closeness <- abs(c(crossprod(directions, directions[, best])))
    joining <- union(best, which(closeness > 1 - 1e-9))
    members <- c(members, joining)
    covered[unlist(draws[joining], use.names = FALSE)] <- TRUE
    if (mean(covered) >= coverage) {
      return(members)
    }
    eligible <- eligible & closeness >= least_set_correlation
    open <- eligible[term] & !covered[draw]
    term <- term[open]
    draw <- draw[open]
    if (sum(covered) + length(draw) < coverage * count) {
      return(integer())
    }
    best <- which.max(tabulate(term, length(draws)))
  }
}
