#' Convert a study to an R/qtl cross
#'
#' The cross has the observed calls, without pseudomarkers; dosages and probabilities become their
#' nearest call. A map in bp is converted to cM at the rate estimated from the crossovers.
#'
#' @param study A study of a design that R/qtl knows.
#' @return A `cross`. Its phenotypes are the traits, clinical traits, covariates and `id`, with
#'   `sex` and `pgm` if it has an X. Where an individual has several samples, a trait has a column
#'   for each, named as in `trait:condition:time`.
#' @examples
#' cross <- as_cross(subset(example_study(), times = 0))
#' summary(qtl::scanone(qtl::calc.genoprob(cross), method = "hk"))
#' @export
as_cross <- function(study) {
  check_genotyped(study)
  genotypes <- study$genotypes
  if (is.null(genotypes$calls)) {
    genotypes <- with_likeliest_calls(genotypes, study$markers)
  }
  markers <- study$markers[match(colnames(genotypes$calls), study$markers$marker), ]
  rate <- cm_per_unit(genotypes$calls, markers, study$unit, study$cross_type)
  cross <- new_cross(genotypes$calls, markers, rate, genotypes$pedigree)
  pedigree <- as.list(cross$pheno[-1])
  columns <- c(
    as.data.frame(traits_by_individual(study), optional = TRUE),
    as.data.frame(study$clinical, optional = TRUE), study$covariates,
    between_individuals(study$samples, study$ids)
  )
  columns <- columns[!tolower(names(columns)) %in% names(pedigree)]
  cross$pheno <- list2DF(c(columns, list(id = study$ids), pedigree))
  cross
}

new_cross <- function(calls, markers, cm_per_unit, pedigree) {
  geno <- lapply(chromosome_rows(markers), function(rows) {
    map <- stats::setNames(markers$pos[rows] * cm_per_unit, markers$marker[rows])
    if (pedigree$type == "4way") {
      map <- rbind(map, map, deparse.level = 0)
    }
    data <- array(calls[, rows], c(nrow(calls), length(rows)), list(NULL, markers$marker[rows]))
    structure(list(data = data, map = map), class = if (markers$is_x[rows[1]]) "X" else "A")
  })
  pheno <- data.frame(id = seq_len(nrow(calls)))
  pheno$sex <- pedigree$sex
  pheno$pgm <- if (pedigree$type == "f2") pedigree$pgm
  cross <- structure(list(geno = geno, pheno = pheno), class = c(pedigree$type, "cross"))
  cross$cross <- pedigree$funnels
  attributes(cross) <- c(attributes(cross), pedigree$attributes)
  cross
}

with_likeliest_calls <- function(genotypes, markers) {
  type <- genotypes$pedigree$type
  regions <- genotypes$regions
  if (!type %in% c(two_class_types, "f2") || regions[[1]]$is_dosage) {
    abort_input(
      "R/qtl has no cross for these {some(type)} probabilities.",
      i = "Use {.fn as_scan1} to take results to qtl2."
    )
  }
  calls <- matrix(
    0L, length(regions[[1]]$strata), nrow(markers), dimnames = list(NULL, markers$marker)
  )
  rows <- region_rows(markers)
  for (name in names(regions)) {
    by_class <- aperm(regions[[name]]$probabilities, c(1, 3, 2))
    likeliest <- max.col(matrix(by_class, ncol = dim(by_class)[3]), "first")
    codes <- if (name == "A") 1:3 else if (type == "f2") x_classes$code else c(1, 2, 1, 2)
    calls[, rows[[name]]] <- as.integer(codes[likeliest])
  }
  if (!is.null(regions$X) && type %in% c("bc", "f2")) {
    genotypes$pedigree$sex <- 1 * (regions$X$strata == "male")
    genotypes$pedigree$pgm <- 1 * (regions$X$strata == "female, reverse")
  }
  genotypes$calls <- calls
  genotypes
}

traits_by_individual <- function(study) {
  samples <- study$samples
  if (is.null(samples) || !anyDuplicated(samples$id)) {
    return(study$traits[match(study$ids, samples$id), , drop = FALSE])
  }
  cell <- substring(samples$sample, nchar(samples$id) + 2)
  cells <- unique(cell[do.call(order, c(unname(samples[-(1:2)]), method = "radix"))])
  rows <- match(outer(study$ids, cells, paste, sep = ":"), samples$sample)
  names <- paste(rep(colnames(study$traits), each = length(cells)), cells, sep = ":")
  matrix(study$traits[rows, ], length(study$ids), dimnames = list(NULL, names))
}
