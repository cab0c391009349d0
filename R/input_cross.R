# Genotypes and phenotypes from an R/qtl cross.

genotypes_from_cross <- function(cross, options) {
  pedigree <- cross_pedigree(cross, options$cross_type)
  ids <- cross_ids(cross, options$id)
  class(cross)[1] <- pedigree$type
  cross <- with_x_classes(cross, options$x_chr)
  map <- with_unit(map_from_list(lapply(cross$geno, `[[`, "map")), options$unit)
  map$is_x <- map$chr %in% x_chromosomes_of(cross)
  if (any(map$is_x) && pedigree$type %in% c("bc", "f2", "4way")) {
    pedigree <- c(pedigree, sexes_in(cross$pheno, ids, "genotypes"))
  }
  calls <- do.call(cbind, lapply(unname(cross$geno), `[[`, "data"))
  dimnames(calls) <- list(ids, map_from_list(lapply(cross$geno, marker_order))$marker)
  calls <- calls[, map$marker, drop = FALSE]
  storage.mode(calls) <- "integer"

  unit <- attr(map, "unit")
  has_probabilities <- vapply(cross$geno, function(chr) NROW(chr$prob) == nrow(calls), NA)
  # Probabilities from a physical map treat all markers as unlinked.
  if (!all(has_probabilities) || options$step > 0 || unit == "bp") {
    return(genotypes_from_calls(calls, map, unit, pedigree, options$step))
  }
  carried <- cross_probabilities(cross)
  regions <- Map(region_of, carried$probabilities, names(carried$probabilities), list(pedigree))
  new_genotypes(rownames(calls), carried$markers, unit, regions, calls, pedigree)
}

marker_order <- function(chr) {
  stats::setNames(seq_len(ncol(chr$data)), colnames(chr$data))
}

cross_pedigree <- function(cross, cross_type) {
  type <- class(cross)[1]
  if (!is.null(cross_type) && cross_type != type) {
    if (!all(c(type, cross_type) %in% two_class_types)) {
      abort_input("{.arg cross_type} is {some(cross_type)}, but the cross is {some(type)}.")
    }
    type <- cross_type
  }
  kept <- intersect(c("alleles", "scheme"), names(attributes(cross)))
  pedigree <- list(type = type, attributes = attributes(cross)[kept])
  # The order in which the founders of each multi-parent line were crossed.
  pedigree$funnels <- cross[["cross"]]
  if (type %in% c(two_class_types, "f2", "4way")) {
    pedigree$labels <- qtl::getgenonames(type, "A", cross.attr = attributes(cross))
  }
  pedigree
}

cross_ids <- function(cross, id) {
  ids <- optional_column(cross$pheno, id, "genotypes") %||% qtl::getid(cross)
  if (is.null(ids) && id != "id") {
    abort_input("The cross has no phenotype {some(id)} to name its individuals.")
  }
  if (is.null(ids)) {
    note("The cross has no phenotype {.field id}, so its individuals are named by row number.")
  }
  ids <- as_names(ids %||% seq_len(nrow(cross$pheno)))
  check_unique(ids, "id", "genotypes")
  ids
}

x_chromosomes_of <- function(cross) {
  names(Filter(function(chr) inherits(chr, "X"), cross$geno))
}

with_x_classes <- function(cross, x_chr) {
  own <- x_chromosomes_of(cross)
  wanted <- named_x_chromosomes(x_chr, list(chr = names(cross$geno))) %||% own
  if (class(cross)[1] == "haploid" && length(wanted) > 0) {
    warn_input(
      "Chromosome {some(wanted)} is marked as an X chromosome, but the cross is haploid.",
      i = "It is scanned as an autosome. {.fn qtl::read.cross} marks any chromosome called X."
    )
    wanted <- NULL
  }
  for (name in c(setdiff(own, wanted), setdiff(wanted, own))) {
    if (class(cross)[1] == "f2" && name %in% wanted) {
      abort_input(
        "Chromosome {some(name)} of the cross is coded as an autosome.",
        i = "Call it X in the file given to {.fn qtl::read.cross}, which then recodes it."
      )
    }
    class(cross$geno[[name]]) <- if (name %in% wanted) "X" else "A"
    cross$geno[[name]]$prob <- NULL
  }
  cross
}

cross_phenotypes <- function(cross, id) {
  phenotypes <- cross$pheno
  rownames(phenotypes) <- cross_ids(cross, id)
  drop_columns(phenotypes, which(tolower(names(phenotypes)) %in% tolower(c("id", id))))
}
