# Individuals without any expression data. If their expression is sampled, any gene can lend them
# extra variance, so a few outliers among them make a false effect of an arbitrary gene. Instead,
# their expression is predicted from their markers, and they get a residual covariance of their own.

# A smaller group cannot estimate a covariance, and has too little weight to do harm.
is_modelled_apart <- function(study, ids, clinical, genes, settings) {
  all_genes <- setdiff(colnames(study$traits), clinical)
  if (settings$unprofiled == "sample" || length(genes) == 0 || length(all_genes) < 10) {
    return(logical(length(ids)))
  }
  measured <- rowSums(!is.na(study$traits[, all_genes, drop = FALSE])) > 0
  unprofiled <- !ids %in% study$samples$id[measured]
  if (min(sum(unprofiled), sum(!unprofiled)) < max(20, 2 * length(clinical))) {
    return(logical(length(ids)))
  }
  note(
    "{sum(unprofiled)} individuals have no expression data. It is predicted for them,",
    "and they have a residual covariance of their own."
  )
  unprofiled
}

# By least squares in the profiled individuals, which come first.
with_predicted_expression <- function(data, missing) {
  expression <- data$expression
  unprofiled <- -seq_len(nrow(data$eqtl_basis))
  terms_of_gene <- split(data$factors[, 1], data$factors[, 2])
  for (gene in seq_len(ncol(expression))) {
    design <- cbind(data$basis, if (missing == "eqtl") data$genotypes[, terms_of_gene[[gene]]])
    seen <- !is.na(expression[, gene])
    weights <- least_squares(design[seen, , drop = FALSE], expression[seen, gene])
    expression[unprofiled, gene] <- design[unprofiled, , drop = FALSE] %*% weights
  }
  expression
}

# A column that those before it explain gets the weight 0.
least_squares <- function(design, values) {
  weights <- qr.coef(qr(design), values)
  replace(weights, is.na(weights), 0)
}
