# The design of Mutshinda et al. (2012). With 25 genes and 3 traits, the effects are those of its
# Table 1; other sizes keep their relative places.

simulate_clinical_traits <- function(design, n_genes, n_clinical, residual_cor) {
  markers <- design$markers
  count <- nrow(design$dosages)
  home <- ceiling(seq_len(n_genes) * nrow(markers) / n_genes)
  names <- numbered("gene", n_genes)
  genotypes <- 2 * design$dosages[, home, drop = FALSE] - 1
  expression <- 0.5 * genotypes + stats::rnorm(length(genotypes))

  traits <- numbered("trait", n_clinical)
  like <- (seq_len(n_clinical) - 1) %% 3 + 1
  shared <- ceiling(24 * n_genes / 25)
  # Traits after the third repeat the pattern, one gene further on each time.
  shift <- (seq_len(n_clinical) - 1) %/% 3
  own <- (ceiling(c(14, 4, 18)[like] * n_genes / 25) + shift - 1) %% n_genes + 1
  interacts <- like == 2
  terms <- expression[, own, drop = FALSE]
  terms[, interacts] <- terms[, interacts] * genotypes[, own[interacts]]
  residuals <- sqrt(1 - residual_cor) * matrix(stats::rnorm(count * n_clinical), count) +
    sqrt(residual_cor) * stats::rnorm(count)
  clinical <- design$effect * (genotypes[, shared] + terms) +
    residuals * rep(sqrt(c(139, 124, 128))[like], each = count)

  row <- home[c(rep(shared, n_clinical), own)]
  term <- c(rep("marker", n_clinical), ifelse(interacts, "interaction", "expression"))
  truth <- data.frame(
    trait = traits, term = term, marker = replace(markers$marker[row], term == "expression", NA),
    gene = c(rep(NA, n_clinical), names[own]), effect = design$effect, chr = markers$chr[row],
    pos = markers$pos[row]
  )
  list(
    values = structure(expression, dimnames = list(NULL, names)),
    clinical = structure(clinical, dimnames = list(rownames(design$dosages), traits)),
    genes = data.frame(gene = names, chr = markers$chr[home], start = markers$pos[home]),
    truth = keep_rows(truth, order(truth$trait))
  )
}
