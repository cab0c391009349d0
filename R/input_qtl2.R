# Genotypes and phenotypes from qtl2's objects.

genotypes_from_cross2 <- function(cross, options) {
  check_installed("qtl2", "to read a cross2 object")
  map <- cross$gmap %||% abort_input("The cross has no genetic map, which qtl2 needs.")
  if (options$step > 0) {
    positions <- sum(vapply(map, function(pos) diff(range(pos)), 0)) / options$step
    check_genotype_size(qtl2::n_ind_geno(cross), length(cross$alleles), ceiling(positions))
    map <- qtl2::insert_pseudomarkers(map, step = options$step)
  }
  options$unit <- "cM"
  options$step <- 0
  genotypes <- genotypes_from_qtl2(qtl2::calc_genoprob(cross, map), map, options)
  physical <- unlist(unname(cross$pmap))
  if (length(physical) > 0) {
    # qtl2 keeps physical maps in Mbp.
    bp <- physical * if (max(physical, na.rm = TRUE) > shortest_physical_map) 1 else 1e6
    genotypes$markers$bp <- interpolate_along(
      genotypes$markers, unname(bp[genotypes$markers$marker])
    )
  }
  genotypes
}

genotypes_from_qtl2 <- function(probabilities, markers, options) {
  if (options$step > 0) {
    abort_input(
      "{.arg step} cannot add positions to probabilities.",
      i = "Use {.fn qtl2::insert_pseudomarkers} before {.fn qtl2::calc_genoprob}."
    )
  }
  arrays <- lapply(stats::setNames(nm = names(probabilities)), function(chr) probabilities[[chr]])
  ids <- as_names(rownames(arrays[[1]]))
  check_unique(ids, "id", "genotypes")
  map <- as_marker_map(markers, options$unit)
  positions <- lapply(arrays, function(chr) dimnames(chr)[[3]])
  typed <- unlist(positions, use.names = FALSE)
  check_genotype_size(length(ids), ncol(arrays[[1]]), length(typed))
  row <- match_inputs(typed, map$marker, "markers", c("genotypes", "markers"))
  note_lone_markers(typed[is.na(row)], map$marker[!seq_len(nrow(map)) %in% row])

  is_x <- rep_len(attr(probabilities, "is_x_chr") %||% FALSE, length(arrays)) |
    names(arrays) %in% named_x_chromosomes(options$x_chr, list(chr = names(arrays)))
  on_x <- rep(is_x, lengths(positions))
  markers <- map[sort(row), ]
  markers$is_x <- on_x[order(row, na.last = NA)]
  regions <- lapply(region_rows(markers), function(rows) {
    x <- markers$is_x[rows[1]]
    joined <- bind_positions(arrays[is_x == x], order(row[on_x == x], na.last = NA))
    qtl2_region(joined, x, attributes(probabilities))
  })
  pedigree <- list(type = attr(probabilities, "crosstype") %||% "unknown")
  new_genotypes(ids, markers, attr(map, "unit"), regions, NULL, pedigree)
}

qtl2_region <- function(probabilities, is_x, attributes) {
  if (!is.finite(sum(probabilities))) {
    abort_input("The probabilities in {.arg genotypes} have missing or infinite values.")
  }
  labels <- colnames(probabilities)
  dimnames(probabilities) <- NULL
  if (isTRUE(attributes$alleleprobs)) {
    return(new_region(probabilities, class_founders("alleles", labels), is_dosage = TRUE))
  }
  if (is_x && identical(attributes$crosstype, "f2")) {
    return(
      new_region(probabilities, two_founders(x_classes$second_share, labels), x_classes$stratum)
    )
  }
  male <- is_x & endsWith(labels, "Y")
  new_region(
    probabilities, founders_in_labels(labels, attributes$alleles),
    if (any(male)) ifelse(male, "male", "female")
  )
}

# qtl2 names a class by the letters of its founders, with Y for a male's missing X.
founders_in_labels <- function(labels, alleles) {
  letters <- strsplit(labels, "")
  alleles <- alleles %||% setdiff(unlist(letters), "Y")
  copies <- t(vapply(letters, function(class) {
    tabulate(match(class, alleles), length(alleles))
  }, integer(length(alleles))))
  if (any(rowSums(copies) == 0)) {
    return(class_founders("unknown", labels))
  }
  structure(copies / rowSums(copies), dimnames = list(labels, NULL))
}

cross2_phenotypes <- function(cross) {
  tables <- Filter(Negate(is.null), list(cross$pheno, cross$covar))
  ids <- unique(unlist(lapply(tables, rownames)))
  columns <- lapply(tables, function(table) {
    as.data.frame(table, optional = TRUE)[match(ids, rownames(table)), , drop = FALSE]
  })
  structure(do.call(c, columns) %||% list(), row.names = ids %||% character(), class = "data.frame")
}
