# How a study stores genotypes.
#
# `genotypes` has the observed `calls` in R/qtl's codes, the `pedigree` that gives them meaning, and
# `regions`: "A" for the autosomes and "X" for an X chromosome, which has classes of its own.
# A region holds:
#   probabilities  individuals x classes x markers
#   founders       classes x founders: the share of each class's alleles from each founder
#   class_strata   the sex and cross direction in which each class occurs
#   strata         that of each individual
#   is_dosage      whether the two classes only stand for the ends of a dosage

new_region <- function(probabilities, founders, class_strata = NULL, is_dosage = FALSE) {
  classes <- dim(probabilities)[2]
  class_strata <- class_strata %||% rep("all", classes)
  likeliest <- max.col(matrix(probabilities[, , 1], ncol = classes), "first")
  list(
    probabilities = probabilities, founders = founders, class_strata = class_strata,
    strata = class_strata[likeliest], is_dosage = is_dosage
  )
}

new_genotypes <- function(ids, markers, unit, regions, calls, pedigree) {
  rownames(markers) <- NULL
  attr(markers, "unit") <- NULL
  list(
    ids = ids, markers = markers, unit = unit, regions = regions, calls = calls, pedigree = pedigree
  )
}

# Which markers each region holds.
region_rows <- function(markers) {
  split(seq_len(nrow(markers)), ifelse(markers$is_x, "X", "A"))
}

region_names <- function(markers, rows) {
  c("A", "X")[markers$is_x[rows] + 1]
}

# The `region` that holds some rows of the map, its `name`, and their `positions` in it.
locate_markers <- function(study, rows) {
  name <- region_names(study$markers, rows[1])
  list(
    name = name, region = study$genotypes$regions[[name]],
    positions = match(rows, which(study$markers$is_x == (name == "X")))
  )
}

check_genotype_size <- function(individuals, classes, markers) {
  advice <- "Thin the map, or raise {.arg step}, which is in the unit of the map."
  check_size(markers, "markers", "Markers and pseudomarkers", advice)
  check_size(
    as.double(individuals) * classes * markers, "genotype_values", "Genotype probabilities", advice
  )
}

two_founders <- function(second_share, labels) {
  matrix(c(1 - second_share, second_share), ncol = 2, dimnames = list(labels, NULL))
}

# The founders of R/qtl's classes, by index: their labels vary from cross to cross.
class_founders <- function(type, labels) {
  if (type == "4way") {
    return(matrix(
      c(1, 0, 1, 0, 0, 1, 0, 1, 1, 1, 0, 0, 0, 0, 1, 1) / 2, 4, dimnames = list(labels, NULL)
    ))
  }
  if (length(labels) == 3) {
    return(two_founders(c(0, 0.5, 1), labels))
  }
  if (type %in% c("bc", "bcsft")) {
    return(two_founders(c(0, 0.5), labels))
  }
  structure(diag(length(labels)), dimnames = list(labels, NULL))
}

x_classes <- data.frame(
  label = c("AA", "AB", "BA", "BB", "AY", "BY"),
  second_share = c(0, 0.5, 0.5, 1, 0, 1),
  stratum = rep(c("female", "female, reverse", "male"), each = 2),
  code = c(1, 2, 2, 1, 1, 2)
)

# From the probabilities of R/qtl's two X codes to those of the classes that they stand for.
x_region <- function(probabilities, pedigree) {
  reverse <- pedigree$type == "f2" & (pedigree$pgm %||% 0) == 1
  male <- rep_len(pedigree$sex %||% 0, nrow(probabilities)) == 1
  strata <- ifelse(male, "male", ifelse(reverse, "female, reverse", "female"))
  classes <- x_classes[x_classes$stratum %in% strata, ]
  possible <- c(outer(strata, classes$stratum, "=="))
  expanded <- probabilities[, classes$code, , drop = FALSE] * possible
  new_region(expanded, two_founders(classes$second_share, classes$label), classes$stratum)
}

has_x_codes <- function(region_name, pedigree) {
  region_name == "X" && pedigree$type %in% c("bc", "f2")
}

region_of <- function(probabilities, name, pedigree) {
  if (has_x_codes(name, pedigree)) {
    return(x_region(probabilities, pedigree))
  }
  labels <- pedigree$labels
  if (length(labels) != ncol(probabilities)) {
    labels <- colnames(probabilities)
  }
  class_strata <- if (name == "X" && pedigree$type == "4way") {
    four_way_strata(probabilities, pedigree)
  }
  new_region(unname(probabilities), class_founders(pedigree$type, labels), class_strata)
}

# On the X of a four-way cross, R/qtl's first two classes are the females and the others the males.
four_way_strata <- function(probabilities, pedigree) {
  looks_male <- rowMeans(probabilities[, 3:4, , drop = FALSE]) > 0.25
  if (all(looks_male == (pedigree$sex == 1))) rep(c("female", "male"), each = 2)
}

subset_genotypes <- function(genotypes, individuals, markers, kept = TRUE) {
  kept <- rep_len(kept, nrow(markers))
  if (all(kept) && identical(individuals, seq_along(genotypes$regions[[1]]$strata))) {
    return(genotypes)
  }
  rows <- Filter(function(rows) any(kept[rows]), region_rows(markers))
  genotypes$regions <- Map(function(region, rows) {
    region$probabilities <- region$probabilities[individuals, , kept[rows], drop = FALSE]
    region$strata <- region$strata[individuals]
    region
  }, genotypes$regions[names(rows)], rows)
  if (!is.null(genotypes$calls)) {
    typed <- colnames(genotypes$calls) %in% markers$marker[kept]
    genotypes$calls <- genotypes$calls[individuals, typed, drop = FALSE]
  }
  for (name in intersect(c("sex", "pgm"), names(genotypes$pedigree))) {
    genotypes$pedigree[[name]] <- genotypes$pedigree[[name]][individuals]
  }
  genotypes$pedigree$funnels <- genotypes$pedigree$funnels[individuals, , drop = FALSE]
  genotypes
}

codings <- c("genotypic", "additive", "dominant", "recessive")

# The classes-by-contrasts matrix that turns class probabilities into a marker's design.
coding_matrix <- function(region, coding, individuals) {
  founders <- region$founders
  occurs <- region$class_strata %in% region$strata[individuals]
  if (coding %in% c("dominant", "recessive") && (region$is_dosage || ncol(founders) > 2)) {
    abort_input(
      "The {coding} coding needs genotype classes from two founders.",
      i = "With dosages or more founders, use {.val genotypic} or {.val additive}."
    )
  }
  if (coding == "genotypic" || sum(occurs) == 2) {
    return(diag(nrow(founders))[, occurs & duplicated(region$class_strata), drop = FALSE])
  }
  switch(coding,
    additive = founders[, -1, drop = FALSE],
    dominant = 1 * (founders[, 2, drop = FALSE] > 0),
    recessive = 1 * (founders[, 2, drop = FALSE] == 1)
  )
}

# Individuals x contrasts x markers.
marker_designs <- function(region, markers, individuals, coding) {
  by_class <- aperm(region$probabilities[individuals, , markers, drop = FALSE], c(1, 3, 2))
  coded <- matrix(by_class, ncol = nrow(coding)) %*% coding
  aperm(array(coded, c(length(individuals), length(markers), ncol(coding))), c(1, 3, 2))
}
