# From the chains' draws to a fit. Draws are numbered chain after chain. Only included effects are
# kept, each with its `draw` and its `row` in the table of effects.

new_cqtl <- function(study, data, settings, runs) {
  draws <- join_draws(runs, data)
  count <- nrow(draws$intercepts)
  effects <- effect_table(study, data, draws$included, count)
  sets <- credible_sets(effects, draws$included, count, data$directions, 0.95)
  effects$set <- sets$of_row
  others <- keep_rows(draws$included, is.na(effects$set[draws$included$row]))
  groups <- credible_sets(effects, others, count, data$directions, 0.5)
  groups$of_row[!is.na(effects$set)] <- NA
  fit <- structure(class = "qtlmech_cqtl", list(
    format_version = format_version, effects = effects, set_probabilities = sets$probabilities,
    likely_groups = groups, classes = class_labels(study),
    residual_cov = mean_covariance(draws$covariance, colnames(data$traits)),
    eqtl = eqtl_table(data, runs), n = apply(!is.na(data$traits), 2, sum), pairs = data$pairs,
    settings = settings, map = study$markers[c("chr", "pos")], cross_type = study$cross_type,
    draws = draws, means = scaled_means(data, runs, effects),
    design = data[c("terms", "factors", "scales", "covariates", "basis", "overlap")]
  ))
  fit$convergence <- convergence_table(fit)
  fit$fitted <- expected_traits(fit, data)[intersect(study$ids, data$ids), , drop = FALSE]
  fit
}

# What one unit on the sampler's scale is in the user's, for each term and for each effect.
term_units <- function(terms, scales) {
  unname(ifelse(is.na(terms$gene), 1, scales$spread[terms$gene]))
}

effect_units <- function(data) {
  outer(1 / term_units(data$terms, data$scales), data$scales$spread[colnames(data$traits)])
}

upper_cells <- function(size) {
  which(upper.tri(diag(size), diag = TRUE), arr.ind = TRUE)
}

# In the user's units.
join_draws <- function(runs, data) {
  joined <- function(part) unlist(lapply(runs, `[[`, part))
  by_draw <- function(values, names) {
    matrix(values, ncol = length(names), byrow = TRUE, dimnames = list(NULL, names))
  }
  traits <- colnames(data$traits)
  spread <- data$scales$spread
  cells <- upper_cells(length(traits))
  first <- traits[cells[, 1]]
  second <- traits[cells[, 2]]
  sizes <- joined("sizes")
  row <- joined("coefficients") + 1L
  list(
    included = data.frame(
      draw = rep(seq_along(sizes), sizes), row, value = joined("effects") * effect_units(data)[row]
    ),
    covariance = by_draw(
      joined("covariance") * spread[first] * spread[second],
      sprintf("residual_cov[%s,%s]", first, second)
    ),
    intercepts = by_draw(
      joined("intercepts") * spread[traits] + data$scales$centre[traits],
      sprintf("intercept[%s]", traits)
    )
  )
}

mean_covariance <- function(draws, traits) {
  cells <- upper_cells(length(traits))
  covariance <- matrix(0, length(traits), length(traits), dimnames = list(traits, traits))
  covariance[cells] <- covariance[cells[, 2:1, drop = FALSE]] <- colMeans(draws)
  covariance
}

mean_of_chains <- function(runs, part) {
  Reduce(`+`, lapply(runs, `[[`, part)) / length(runs)
}

# For predictions, on the sampler's scale, with both baselines on the traits' basis.
scaled_means <- function(data, runs, effects) {
  profiled <- data$basis[seq_len(nrow(data$eqtl_basis)), , drop = FALSE]
  change_of_basis <- least_squares(profiled, data$eqtl_basis)
  list(
    effects = effects$effect / effect_units(data), baseline = mean_of_chains(runs, "baseline"),
    eqtl_effects = mean_of_chains(runs, "eqtl_effects"),
    eqtl_baseline = change_of_basis %*% mean_of_chains(runs, "eqtl_baseline")
  )
}

effect_table <- function(study, data, included, count) {
  terms <- data$terms
  traits <- colnames(data$traits)
  place <- ifelse(
    is.na(terms$marker), data$pairs$marker[match(terms$gene, data$pairs$gene)], terms$marker
  )
  place <- match(place, study$markers$marker)
  rows <- nrow(terms) * length(traits)
  times <- tabulate(included$row, rows)
  sums <- replace(numeric(rows), times > 0, rowsum(included$value, included$row))
  bounds <- sparse_quantiles(included, times, count, c(0.025, 0.975))
  data.frame(
    trait = rep(traits, each = nrow(terms)), term = terms$term, marker = terms$marker,
    gene = terms$gene, pip = times / count, effect = sums / count, effect_lo = bounds[[1]],
    effect_hi = bounds[[2]], set = NA_integer_, contrast = terms$contrast,
    chr = study$markers$chr[place], pos = study$markers$pos[place]
  )
}

# quantile(type = 1) of each row's draws, which are 0 but for the `times` that it was included.
sparse_quantiles <- function(included, times, count, probabilities) {
  sorted <- included$value[order(included$row, included$value)]
  before <- cumsum(times) - times
  negative <- tabulate(included$row[included$value < 0], length(times))
  zeros <- count - times
  lapply(ceiling(probabilities * count), function(rank) {
    among_included <- ifelse(
      rank <= negative, rank, ifelse(rank > negative + zeros, rank - zeros, NA)
    )
    ifelse(is.na(among_included), 0, sorted[before + as.integer(among_included)])
  })
}

eqtl_table <- function(data, runs) {
  pairs <- data$terms[data$terms$term == "interaction", c("marker", "gene", "contrast")]
  unit <- term_units(pairs, data$scales)
  effect <- mean_of_chains(runs, "eqtl_effects")
  variance <- pmax(mean_of_chains(runs, "eqtl_squares") - effect^2, 0)
  data.frame(
    pairs, pip = pmin(mean_of_chains(runs, "eqtl_inclusion"), 1), effect = unit * effect,
    sd = unit * sqrt(variance), row.names = NULL
  )
}

term_labels <- function(effects) {
  marker <- paste0(effects$marker, ifelse(effects$contrast %in% "dominance", ".dominance", ""))
  ifelse(effects$term == "marker", marker, ifelse(
    effects$term == "expression", effects$gene, paste0(marker, ":", effects$gene)
  ))
}

# Draws by variables, for some rows of the table of effects. Markers may be named after genes, so
# the kind of term is part of the name.
effect_draws <- function(fit, rows) {
  included <- fit$draws$included
  effects <- fit$effects[rows, ]
  names <- sprintf("%s[%s,%s]", effects$term, effects$trait, term_labels(effects))
  draws <- matrix(0, nrow(fit$draws$intercepts), length(rows), dimnames = list(NULL, names))
  column <- replace(integer(nrow(fit$effects)), rows, seq_along(rows))[included$row]
  draws[cbind(included$draw, column)[column > 0, , drop = FALSE]] <- included$value[column > 0]
  draws
}

size_draws <- function(fit) {
  included <- fit$draws$included
  count <- nrow(fit$draws$intercepts)
  cell <- included$draw + count * ((included$row - 1L) %/% nrow(fit$design$terms))
  matrix(
    as.double(tabulate(cell, count * length(fit$n))), count,
    dimnames = list(NULL, sprintf("n_terms[%s]", names(fit$n)))
  )
}

# Each trait's residual variance and number of terms.
overall_draws <- function(fit) {
  cbind(fit$draws$covariance[, cumsum(seq_along(fit$n)), drop = FALSE], size_draws(fit))
}

# Rarer effects have too few draws for their R-hat to mean much.
least_monitored_pip <- 0.05

convergence_table <- function(fit) {
  diagnose <- function(draws) {
    apply(draws, 2, function(values) cpp_diagnose(matrix(values, ncol = fit$settings$chains)))
  }
  rows <- which(fit$effects$pip >= least_monitored_pip)
  blocks <- unname(split(rows, seq_along(rows) %/% 500))
  checks <- do.call(cbind, c(
    list(diagnose(overall_draws(fit))),
    lapply(blocks, function(rows) diagnose(effect_draws(fit, rows)))
  ))
  varied <- !is.na(checks[1, ])
  data.frame(
    variable = colnames(checks)[varied], rhat = checks[1, varied], ess = checks[2, varied],
    row.names = NULL
  )
}
