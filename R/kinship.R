# Kinship matrices, and their eigendecompositions for the engine.

# NULL, "loco", "overall", or a list of matrices: one unnamed, or one for each chromosome.
as_kinship <- function(kinship, study) {
  if (is.null(kinship) || identical(kinship, "none")) {
    return(NULL)
  }
  check_size(length(study$ids), "related", "Related individuals", "Scan without {.arg kinship}.")
  chromosomes <- unique(study$markers$chr)
  if (!is.list(kinship) && is.null(dim(kinship))) {
    return(named_kinship(kinship, chromosomes))
  }
  if (!is.list(kinship) || is.data.frame(kinship)) {
    return(list(kinship_matrix(kinship, study$ids)))
  }
  position <- match_names(chromosomes, rlang::names2(kinship), chromosome_key)
  if (anyNA(position)) {
    abort_input("{.arg kinship} has no matrix for chromosome {some(chromosomes[is.na(position)])}.")
  }
  stats::setNames(lapply(kinship[position], kinship_matrix, study$ids), chromosomes)
}

named_kinship <- function(kinship, chromosomes) {
  kinship <- choose_one(kinship, c("none", "loco", "overall"))
  if (kinship == "loco" && length(chromosomes) == 1) {
    abort_input("{.val loco} needs at least two chromosomes.", i = "Use {.val overall}.")
  }
  if (kinship != "none") kinship
}

kinship_matrix <- function(kinship, ids) {
  table <- split_row_names(as_table(kinship, "kinship"), "id", "kinship")
  check_unique(table$names, "id", "kinship")
  values <- number_matrix(table$cells, table$names, "kinship")
  rows <- match_names(ids, table$names)
  columns <- if (is.null(colnames(values))) rows else match_names(ids, colnames(values))
  if (anyNA(c(rows, columns)) || nrow(values) != ncol(values)) {
    abort_input(
      "{.arg kinship} must be square, with a row and a column for each individual.",
      i = if (anyNA(rows + columns)) "It lacks {some(ids[is.na(rows + columns)])}."
    )
  }
  values <- unname(values[rows, columns])
  if (anyNA(values) || !isSymmetric(values, tol = 1e-6)) {
    abort_input("{.arg kinship} must be symmetric, without missing values.")
  }
  values
}

# Each chromosome's sum, over its markers, of the chance that two individuals' alleles share a
# founder.
shared_alleles <- function(study, individuals) {
  lapply(chromosome_rows(study$markers), function(rows) {
    place <- locate_markers(study, rows)
    alleles <- marker_designs(place$region, place$positions, individuals, place$region$founders)
    tcrossprod(matrix(alleles, length(individuals)))
  })
}

kinship_spectra <- function(study, kinship, individuals) {
  if (!is.character(kinship)) {
    return(lapply(kinship, function(matrix) kinship_spectrum(matrix[individuals, individuals])))
  }
  shared <- shared_alleles(study, individuals)
  total <- Reduce(`+`, shared)
  markers <- nrow(study$markers)
  if (kinship == "overall") {
    return(list(kinship_spectrum(total / markers)))
  }
  Map(function(own, count) kinship_spectrum((total - own) / (markers - count)),
      shared, lengths(chromosome_rows(study$markers)))
}

kinship_spectrum <- function(kinship) {
  spectrum <- eigen(kinship, symmetric = TRUE)
  values <- spectrum$values
  # Rounding a matrix to a few decimals can leave slightly negative eigenvalues.
  if (max(values) <= 0 || min(values) < -0.01 * mean(abs(values))) {
    abort_input("{.arg kinship} is not positive semi-definite, so it cannot be a covariance.")
  }
  # The scale changes no LOD. This one is qtl2's for inbred lines, and suits the search for h.
  list(values = 2 * pmax(values, 0) / mean(values), vectors = spectrum$vectors)
}

spectra_of <- function(spectra, chromosomes) {
  if (is.null(names(spectra))) {
    return(list(spectra = spectra, spectrum_of_chromosome = integer(length(chromosomes))))
  }
  list(spectra = spectra[chromosomes], spectrum_of_chromosome = seq_along(chromosomes) - 1L)
}
