gene_columns <- c("gene", "geneid", "gene_id", "ensembl_gene_id", "id")

with_genes <- function(study, genes) {
  if (is.null(genes)) {
    return(study)
  }
  study$genes <- as_gene_table(genes, colnames(study$traits), study$markers)
  if (is.null(study$markers)) {
    return(study)
  }
  if (!any(!is.na(study$genes$chr) & !is.na(study$genes$end))) {
    note("{.arg genes} has no {.field chr} and {.field start}, so no eQTL is called cis or trans.")
  } else if (is.null(positions_like_genes(study))) {
    warn_input(
      "Genes and markers are not in the same unit, so eQTLs cannot be called cis or trans.",
      i = "Give genes in bp, and {.arg markers} a column {.field pos} or {.field bp} in bp."
    )
  } else if (study$unit == "cM" && is.null(study$markers$bp)) {
    note("Gene positions are taken to be in the unit of the map.")
  }
  study
}

# A data frame of gene, symbol, chr, start, end and trait (NA for a gene that was not measured).
as_gene_table <- function(genes, traits, markers) {
  table <- split_row_names(as_frame(genes, "genes"), gene_columns, "genes")
  check_unique(table$names, "gene", "genes")
  text <- function(candidates) {
    values <- as_names(optional_column(table$cells, candidates, "genes") %||% NA)
    replace(values, values %in% "", NA)
  }
  position <- function(candidates) {
    values <- optional_column(table$cells, candidates, "genes")
    number_column(values, candidates[1], table$names, "genes") %||% NA_real_
  }
  start <- position(c("start", "left", "s1", "pos", "position", "start_position"))
  end <- position(c("end", "right", "s2", "stop", "end_position"))
  genes <- data.frame(
    gene = table$names, symbol = text(c("symbol", "name")), chr = text(chromosome_columns),
    start = pmin(start, end, na.rm = TRUE), end = pmax(start, end, na.rm = TRUE)
  )
  genes$trait <- traits_of_genes(genes, traits)
  if (!is.null(markers)) {
    genes$chr <- as_on_map(genes$chr, unique(markers$chr))
  }
  genes <- genes[order(genes$gene, method = "radix"), ]
  rownames(genes) <- NULL
  genes
}

traits_of_genes <- function(genes, traits) {
  if (length(traits) == 0) {
    return(NA_character_)
  }
  row <- match_names(traits, genes$gene)
  symbols <- only_unique(tolower(genes$symbol))
  symbols[row[!is.na(row)]] <- NA
  row[is.na(row)] <- match(tolower(traits[is.na(row)]), symbols)
  # This stops if few match, with each trait standing under its gene's id.
  match_inputs(
    ifelse(is.na(row), traits, genes$gene[row]), genes$gene, "names", c("traits", "genes")
  )
  if (anyNA(row)) {
    note("{sum(is.na(row))} trait{?s} {?is/are} not in {.arg genes}: {some(traits[is.na(row)])}.")
  }
  traits[match(seq_len(nrow(genes)), row)]
}

as_on_map <- function(labels, chromosomes) {
  placed <- !is.na(labels)
  if (!any(placed)) {
    return(labels)
  }
  labels[placed] <- unify_chromosomes(labels[placed])
  spellings <- sort_chromosomes(unique(labels[placed]))
  position <- match_inputs(
    spellings, chromosomes, "chromosomes", c("genes", "markers"), chromosome_key
  )
  if (anyNA(position)) {
    note("Some genes are on chromosomes that the map lacks: {some(spellings[is.na(position)])}.")
  }
  ifelse(is.na(position), spellings, chromosomes[position])[match(labels, spellings)]
}
