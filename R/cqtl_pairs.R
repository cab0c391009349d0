# Which markers, genes and pairs enter a clinical QTL model. All are sorted, so that the order of
# the input does not decide which random numbers fall where.

choose_terms <- function(study, pairs, markers, clinical, threads) {
  pairs <- if (is.null(pairs)) {
    default_pairs(study, setdiff(colnames(study$traits), clinical), threads)
  } else {
    given_pairs(study, pairs)
  }
  known <- study$markers$marker
  if (identical(markers, "all") || (is.null(markers) && nrow(pairs) == 0)) {
    markers <- known[is_typed(study)]
    if (nrow(pairs) == 0) note("There is no marker-gene pair, so only markers enter.")
  } else if (!is.null(markers)) {
    markers <- resolve_names(markers, known, "marker", "markers")
  }
  markers <- known[known %in% c(markers, pairs$marker)]

  explained <- pairs$gene %in% c(clinical, colnames(study$clinical))
  if (any(explained)) {
    note(
      "{some(unique(pairs$gene[explained]))} in {.arg pairs} is no gene; its marker enters alone."
    )
  }
  pairs <- unique(pairs[!explained, ])
  sorted <- order(match(pairs$marker, known), pairs$gene, method = "radix")
  list(markers = markers, pairs = keep_rows(pairs, sorted))
}

# Without calls, markers cannot be told from pseudomarkers.
is_typed <- function(study) {
  study$markers$marker %in% (colnames(study$genotypes$calls) %||% study$markers$marker)
}

given_pairs <- function(study, pairs) {
  if (is.data.frame(pairs) && nrow(pairs) == 0) {
    return(data.frame(marker = character(), gene = character()))
  }
  pairs <- as_frame(pairs, "pairs")
  markers <- as_names(required_column(pairs, "marker", "pairs"))
  genes <- as_names(required_column(pairs, c("gene", "trait"), "pairs"))
  check_names(markers, "marker", "pairs")
  check_names(genes, "gene", "pairs")
  known <- c(trait_names(study), study$genes$gene, study$genes$symbol)
  unknown <- genes[!loose_name(genes) %in% loose_name(known[!is.na(known)])]
  if (length(unknown) > 0) {
    abort_input(
      "{.arg pairs} names an unknown gene: {some(unique(unknown))}.",
      i = if (!is.null(study$traits)) "Known are {some(colnames(study$traits))}."
    )
  }
  genes <- resolve_traits(genes, trait_names(study), study$genes, "pairs", distinct = FALSE)
  data.frame(
    marker = resolve_names(markers, study$markers$marker, "marker", "pairs", distinct = FALSE),
    gene = genes
  )
}

default_pairs <- function(study, genes, threads) {
  genes <- as.character(genes)
  rows <- if (is.null(positions_like_genes(study))) {
    rep(NA_integer_, length(genes))
  } else {
    nearest_markers(study, usable = is_typed(study))[match(genes, study$genes$trait)]
  }
  if (length(genes) > 0) {
    expression <- study$traits[, genes, drop = FALSE]
    check_measured(expression)
    rows[is_constant(expression)] <- 0
  }
  if (anyNA(rows)) {
    note("Paired {sum(is.na(rows))} gene{?s} without a place on the map with the best marker.")
    rows[is.na(rows)] <- best_markers(study, genes[is.na(rows)], threads)
  }
  if (any(rows == 0)) {
    note(
      "Left out genes that are constant or that no marker can predict: {some(genes[rows == 0])}."
    )
  }
  bare <- setdiff(study$markers$chr, study$markers$chr[rows])
  if (length(bare) > 0 && any(rows > 0)) {
    note("No gene is paired on chromosome {some(bare)}; {.arg markers} adds markers without one.")
  }
  data.frame(marker = study$markers$marker[rows], gene = genes[rows > 0])
}

# Rows of the map, or 0 for a gene whose LOD is 0 everywhere.
best_markers <- function(study, genes, threads) {
  scan <- suppressMessages(suppressWarnings(
    scan_eqtl(study, traits = genes, n_perm = 0, keep_lod = FALSE, threads = threads)
  ))
  peaks <- select_peaks(scan, fdr = NULL, lod = 0)
  rows <- peaks$row[match(genes, scan$traits[peaks$trait])]
  replace(rows, is.na(rows), 0)
}
