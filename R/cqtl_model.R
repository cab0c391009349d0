# From a study to the numbers of a clinical QTL model. Terms are numbered with the genotypes first,
# then the genes, then their products, as in src/core/cqtl/model.h.

# A row for each individual, sorted by id: its position in the study, values and covariates.
individual_values <- function(study, traits, markers) {
  data <- static_data(study, traits)
  on_x <- any(study$markers$is_x[study$markers$marker %in% markers])
  list(
    individuals = data$individuals,
    values = data$values[c(data$rows) + 1, data$columns + 1, drop = FALSE],
    covariates = c(data$covariates, if (on_x) {
      list("sex and cross direction" = study$genotypes$regions$X$strata[data$individuals])
    })
  )
}

cqtl_data <- function(study, chosen, clinical, settings) {
  genes <- unique(chosen$pairs$gene)
  check_model_size(study, chosen, clinical)
  data <- individual_values(study, c(clinical, genes), chosen$markers)
  check_clinical_values(data$values[, clinical, drop = FALSE])
  ids <- study$ids[data$individuals]
  rows <- which(rowSums(!is.na(data$values[, clinical, drop = FALSE])) > 0)
  note_dropped(ids[-rows], "any of the clinical traits")
  apart <- is_modelled_apart(study, ids[rows], clinical, genes, settings)
  rows <- rows[order(apart)]
  values <- data$values[rows, , drop = FALSE]
  covariates <- lapply(data$covariates, `[`, rows)
  basis <- scaled_basis(covariates, seq_along(rows))
  check_not_collinear(values[, clinical, drop = FALSE], basis)
  check_expression(values[, genes, drop = FALSE])

  scales <- value_scales(values, settings$standardize)
  values <- scale(values, scales$centre, scales$spread)
  genotypes <- genotype_terms(study, chosen$markers, data$individuals[rows])
  data <- c(chosen, term_table(genotypes, genes, chosen$pairs), list(
    ids = ids[rows], covariates = covariates, basis = basis, scales = scales,
    eqtl_basis = scaled_basis(covariates, seq_len(sum(!apart))),
    traits = values[, clinical, drop = FALSE], genotypes = genotypes$values,
    expression = values[, genes, drop = FALSE],
    chromosomes = uncertain_chromosomes(study, genotypes$marker, data$individuals[rows])
  ))
  if (any(apart)) {
    data$expression <- with_predicted_expression(data, settings$missing)
  }
  c(data, first_design(data))
}

# Orthogonal columns with a mean square of 1, for the covariates of some rows.
scaled_basis <- function(covariates, rows) {
  sqrt(length(rows)) * covariate_basis(lapply(covariates, `[`, rows), length(rows))
}

check_model_size <- function(study, chosen, clinical) {
  contrasts <- ncol(class_codes(study$genotypes$regions[[1]], study$cross_type))
  genes <- unique(chosen$pairs$gene)
  terms <- contrasts * (length(chosen$markers) + nrow(chosen$pairs)) + length(genes)
  check_size(
    as.double(terms) * (length(study$ids) + 10 * length(clinical)), "term_values",
    "Terms x (individuals + 10 x traits)", "Choose fewer {.arg pairs} or {.arg markers}."
  )
}

value_scales <- function(values, standardize) {
  centre <- colMeans(values, na.rm = TRUE)
  squares <- colSums(centred(values)^2, na.rm = TRUE)
  spread <- sqrt(squares / (colSums(!is.na(values)) - 1))
  # Squares and products of such numbers leave the range of a double.
  extreme <- names(centre)[!abs(log10(spread)) < if (standardize) 100 else 10]
  if (length(extreme) > 0) {
    abort_input(
      "The values of {some(extreme)} are too large or too small.", i = "Change their unit."
    )
  }
  if (standardize) {
    return(list(centre = centre, spread = spread))
  }
  distant <- names(centre)[abs(centre) > 100]
  if (length(distant) > 0) {
    warn_input(
      "The mean of {some(distant)} is far outside the published prior of an intercept, N(0, 100).",
      i = "Centre it, or use {.code standardize = TRUE}."
    )
  }
  list(centre = 0 * centre, spread = spread^0)
}

# The `terms`, and for each product the two terms that are its `factors`.
term_table <- function(genotypes, genes, pairs) {
  own_terms <- split(seq_along(genotypes$marker), genotypes$marker)[pairs$marker]
  genotype <- as.integer(unlist(own_terms))
  gene <- rep(match(pairs$gene, genes), lengths(own_terms))
  counts <- c(
    marker = length(genotypes$marker), expression = length(genes), interaction = length(gene)
  )
  of_genotype <- c(seq_len(counts[1]), rep(NA, counts[2]), genotype)
  list(
    terms = data.frame(
      term = rep(names(counts), counts), marker = genotypes$marker[of_genotype],
      gene = c(rep(NA_character_, counts[1]), genes, genes[gene]),
      contrast = genotypes$contrast[of_genotype]
    ),
    factors = cbind(genotype, expression = counts[[1]] + gene)
  )
}

with_products <- function(predictors, factors) {
  cbind(
    predictors, predictors[, factors[, 1], drop = FALSE] * predictors[, factors[, 2], drop = FALSE]
  )
}

with_column_means <- function(values) {
  missing <- which(is.na(values), arr.ind = TRUE)
  replace(values, missing, colMeans(values, na.rm = TRUE)[missing[, 2]])
}

# The terms at a first guess of the missing values: their `overlap` with the covariates, and the
# `directions` of the rest. A term that does not vary beyond the covariates has none.
first_design <- function(data) {
  predictors <- unname(cbind(data$genotypes, with_column_means(data$expression)))
  design <- with_products(predictors, data$factors)
  overlap <- crossprod(data$basis, design) / nrow(design)
  rest <- design - data$basis %*% overlap
  squares <- colSums(rest^2)
  varies <- squares > 1e-20 * colSums(design^2)
  # With a constant genotype, a product would be a copy of the expression.
  products <- ncol(predictors) + seq_len(nrow(data$factors))
  varies[products] <- varies[products] & !is_constant(data$genotypes)[data$factors[, 1]]
  list(
    predictors = predictors, overlap = overlap, varies = varies,
    directions = in_units_of(rest, sqrt(squares) * varies)
  )
}

# All that a chain needs, with indices from 0.
cqtl_model <- function(data, settings) {
  lacking <- is.na(data$traits)
  incomplete <- which(rowSums(lacking) > 0)
  patterns <- paste(
    incomplete > nrow(data$eqtl_basis),
    vapply(incomplete, function(row) toString(which(lacking[row, ])), "")
  )
  c(data[c("predictors", "overlap", "varies", "chromosomes")], list(
    traits = with_column_means(data$traits), covariates = data$basis,
    eqtl_covariates = data$eqtl_basis, pairs = data$factors - 1L,
    missing_traits = lapply(split(incomplete, match(patterns, patterns)), function(rows) {
      list(traits = which(lacking[rows[1], ]) - 1L, individuals = rows - 1L)
    }),
    missing_expression = lapply(seq_len(ncol(data$expression)), function(gene) {
      which(is.na(data$expression[, gene])) - 1L
    }),
    prior_odds = settings$prior_inclusion / (1 - settings$prior_inclusion),
    eqtl_prior_odds = if (settings$missing == "eqtl") 1 else 0
  ))
}
