# A gene may go by its trait, its id or its symbol.

# A gene's name in results: that of its trait, or else its id.
gene_names <- function(genes) {
  as.character(ifelse(is.na(genes$trait), genes$gene, genes$trait))
}

# The gene id and symbol of each trait, or NA.
genes_of_traits <- function(study, traits) {
  genes <- study$genes
  row <- match(traits, genes$trait)
  data.frame(trait = traits, gene = genes$gene[row] %||% NA, symbol = genes$symbol[row] %||% NA)
}

# The row of each name in a table of genes, by trait, or else by id or unambiguous symbol.
gene_rows <- function(names, genes) {
  row <- match(names, genes$trait, incomparables = NA)
  for (column in c("gene", "symbol")) {
    row[is.na(row)] <- match(
      tolower(names[is.na(row)]), only_unique(tolower(genes[[column]])), incomparables = NA
    )
  }
  row
}

# Replaces gene ids and symbols by the names of their traits.
as_trait_names <- function(names, known) {
  row <- gene_rows(names, known)
  replace(names, !is.na(row), as.character(known$trait[row[!is.na(row)]]))
}

symbols_of <- function(names, genes) {
  as.character(genes$symbol)[gene_rows(names, genes)]
}

# Symbols where there are any, for plots and sentences.
gene_labels <- function(names, genes) {
  symbols <- symbols_of(names, genes)
  replace(symbols, is.na(symbols), names[is.na(symbols)])
}

# A function that gives genes their names in the study, whether they come by trait, id or symbol.
# Genes that the study lacks keep one of their spellings among `names`.
gene_speller <- function(traits, genes, names) {
  own <- gene_names(genes)
  aliases <- list(traits, genes$gene, genes$symbol)
  meanings <- list(traits, own, own)
  names <- sort(unique(names), method = "radix")
  spelt <- rep(NA_character_, length(names))
  for (key in list(identity, tolower, loose_name)) {
    for (kind in seq_along(aliases)) {
      open <- is.na(spelt)
      spelt[open] <- meanings[[kind]][match(key(names[open]), only_unique(key(aliases[[kind]])))]
    }
  }
  shared <- is.na(spelt) & tolower(names) %in% tolower(genes$symbol)
  spelt[is.na(spelt)] <- names[match(tolower(names[is.na(spelt)]), tolower(names))]
  function(x, arg) {
    at <- match(x, names)
    if (any(shared[at])) {
      ambiguous <- x[shared[at]][1]
      abort_shared_symbol(ambiguous, genes$gene[tolower(genes$symbol) %in% tolower(ambiguous)], arg)
    }
    spelt[at]
  }
}
