# Simulated traits. Values are samples by traits, with all individuals at the first time, then all
# at the second, and so on. `design` holds the genotypes and the arguments of simulate_study().

simulate_linked_traits <- function(design, n_traits, linked, cis, hotspot, driver) {
  markers <- design$markers
  centre <- ceiling(nrow(markers) / 2)
  home <- sort(sample.int(nrow(markers), n_traits, replace = TRUE))
  names <- numbered("gene", n_traits)
  gene <- sort(sample.int(n_traits, round(linked * n_traits)))
  driving <- ceiling(n_traits / 2)
  if (driver) {
    home[driving] <- centre
    gene <- sort(union(gene, driving))
  }
  is_cis <- stats::runif(length(gene)) < cis | (driver & gene == driving)
  clustered <- !is_cis & stats::runif(length(gene)) < hotspot
  marker <- ifelse(
    is_cis, home[gene], ifelse(clustered, centre, sample.int(nrow(markers), length(gene), TRUE))
  )
  effects <- design$effect * sample(c(-1, 1), length(gene), replace = TRUE)
  driven <- driver & clustered

  values <- simulate_residuals(design, n_traits)
  direct <- gene[!driven]
  values[, direct] <- values[, direct] + genetic_values(design, marker[!driven], effects[!driven])
  cause <- outer(values[, driving], sign(effects[driven]))
  values[, gene[driven]] <- values[, gene[driven]] + response_to(design, design$strength * cause)
  values <- values + mean_curves(design, n_traits)
  list(
    values = `colnames<-`(values, names),
    genes = data.frame(gene = names, chr = markers$chr[home], start = markers$pos[home]),
    truth = data.frame(
      trait = names[gene], chr = markers$chr[marker], pos = markers$pos[marker],
      marker = markers$marker[marker], effect = replace(effects, driven, NA),
      type = c("trans", "cis")[is_cis + 1], driver = c(NA, names[driving])[driven + 1]
    )
  )
}

# The first trait of a pair has a curve for each genotype. The second is autoregressive, with inputs
# from the genotype, the first trait, or both.
simulate_pairs <- function(design, count, relation, shared_trend) {
  marker <- sample.int(nrow(design$markers), count, replace = TRUE)
  effects <- function() design$effect * sample(c(-1, 1), count, replace = TRUE)
  first <- simulate_residuals(design, count) + genetic_values(design, marker, effects()) +
    mean_curves(design, count)
  second <- simulate_residuals(design, count)
  if (relation != "independent") {
    second <- second + response_to(design, design$strength * first)
  }
  if (!relation %in% c("causal", "reactive")) {
    direct <- genetic_values(replace(design, "constant", TRUE), marker, effects())
    second <- second + if (design$constant) direct else response_to(
      design, (1 - design$rho) * direct, direct
    )
  }
  trend <- shared_trend * mean_curves(design, count)
  names <- list(x = numbered("x", count), y = numbered("y", count))
  values <- if (endsWith(relation, "reactive")) cbind(second, first) else cbind(first, second)
  list(
    values = `colnames<-`(values + cbind(trend, trend), unlist(names, use.names = FALSE)),
    truth = data.frame(
      names, design$markers[marker, c("chr", "marker")], relation, row.names = NULL
    )
  )
}

# Each trait has about two regulators, whose activities are correlated through a common state.
simulate_regulated_traits <- function(design, n_traits, n_regulators, linked, interacting) {
  names <- list(numbered("gene", n_traits), numbered("TF", n_regulators))
  mapped <- sort(sample.int(n_regulators, round(linked * n_regulators)))
  marker <- sample.int(nrow(design$markers), length(mapped), replace = TRUE)
  activities <- sqrt(0.8) * simulate_residuals(design, n_regulators) + sqrt(0.2) * c(
    simulate_residuals(design, 1)
  )
  activities[, mapped] <- activities[, mapped] + genetic_values(
    design, marker, rep(design$effect, length(mapped))
  )

  first <- sample.int(n_regulators, n_traits, replace = TRUE)
  links <- matrix(
    stats::runif(n_traits * n_regulators) < 1 / n_regulators, n_traits, dimnames = names
  )
  links[cbind(seq_len(n_traits), first)] <- TRUE
  weights <- links * sample(c(-1, 1), length(links), TRUE) * stats::runif(length(links), 0.5, 1.5)
  values <- tcrossprod(activities, weights) + simulate_residuals(design, n_traits)
  gene <- sort(sample.int(n_traits, round(interacting * n_traits)))
  modifier <- sample.int(nrow(design$markers), length(gene), replace = TRUE)
  slopes <- genetic_values(
    replace(design, "constant", TRUE), modifier, rep(2 * design$effect, length(gene))
  )
  values[, gene] <- values[, gene] + slopes * scale(activities)[, first[gene]]

  known <- links & stats::runif(length(links)) > 0.3
  known[sample(which(!links), min(sum(links & !known), sum(!links)))] <- TRUE
  samples <- list(id = rownames(design$dosages))
  samples$time <- rep(design$times, each = length(samples$id))
  dimnames(activities) <- list(sample_names(samples), names[[2]])
  markers <- design$markers[c("chr", "marker")]
  list(values = values, truth = list(
    activities = activities, weights = weights, network = network_of(1 * known, "network"),
    qtls = data.frame(regulator = names[[2]][mapped], markers[marker, ], row.names = NULL),
    interactions = data.frame(
      trait = names[[1]][gene], regulator = names[[2]][first[gene]], markers[modifier, ],
      row.names = NULL
    )
  ))
}

# Applies next_value(last, step) along time, starting from `first`, and stacks the results.
along_time <- function(design, first, next_value) {
  steps <- seq_len(max(length(design$times) - 1, 0))
  series <- list(first)
  for (step in steps) {
    series[[step + 1]] <- next_value(series[[step]], step)
  }
  do.call(rbind, series)
}

carries <- function(design) {
  design$rho^(diff(design$times) / stats::median(diff(design$times)))
}

simulate_residuals <- function(design, count) {
  draw <- function() matrix(stats::rnorm(nrow(design$dosages) * count), nrow(design$dosages))
  if (is.null(design$times)) {
    return(draw())
  }
  carry <- carries(design)
  noise <- along_time(
    design, draw(), function(last, step) carry[step] * last + sqrt(1 - carry[step]^2) * draw()
  )
  offset <- along_time(design, draw(), function(last, step) last)
  sqrt(1 - design$individual) * noise + sqrt(design$individual) * offset
}

# What an input adds to an autoregressive trait, one time point later; `static` without time.
response_to <- function(design, input, static = input) {
  if (is.null(design$times)) {
    return(static)
  }
  individuals <- seq_len(nrow(design$dosages))
  carry <- carries(design)
  along_time(design, 0 * input[individuals, , drop = FALSE], function(last, step) {
    carry[step] * last + input[(step - 1) * length(individuals) + individuals, , drop = FALSE]
  })
}

genetic_values <- function(design, marker, effects) {
  times <- max(length(design$times), 1)
  shapes <- if (times == 1 || design$constant) 1 else random_curves(design, length(marker))
  individuals <- rep(seq_len(nrow(design$dosages)), times)
  design$dosages[individuals, marker, drop = FALSE] * shapes * rep(
    effects, each = length(individuals)
  )
}

mean_curves <- function(design, count) {
  if (is.null(design$times)) {
    matrix(0, nrow(design$dosages), count)
  } else {
    random_curves(design, count)
  }
}

# Cubic curves that reach 1 where they are furthest from 0, the same for all individuals.
random_curves <- function(design, count) {
  times <- design$times
  basis <- curve_basis(times, min(3, length(times) - 1))
  curves <- basis %*% matrix(stats::rnorm(ncol(basis) * count), ncol(basis))
  extreme <- cbind(max.col(t(abs(curves)), "first"), seq_len(count))
  curves <- curves / rep(curves[extreme], each = length(times))
  curves[rep(seq_along(times), each = nrow(design$dosages)), , drop = FALSE]
}
