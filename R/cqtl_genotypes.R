# Genotypes as the terms of a clinical QTL model, and what the sampler needs to draw unknown ones.

check_two_founders <- function(study) {
  founders <- max(vapply(study$genotypes$regions, function(region) ncol(region$founders), 0L))
  if (founders > 2) {
    abort_input(
      "The clinical QTL model is for crosses of two founders, and this one has {founders}.",
      i = "Build the study from SNP dosages or two-allele probabilities instead."
    )
  }
}

# Classes by contrasts. On the X, each sex and cross direction has two classes of its own.
class_codes <- function(region, cross_type) {
  share <- unname(region$founders[, 2])
  centred <- share - stats::ave(share, region$class_strata)
  if (length(share) == 3 && length(unique(region$class_strata)) == 1) {
    return(cbind(additive = 2 * centred, dominance = (centred == 0) - 0.5))
  }
  cbind(additive = if (cross_type == "f2") 2 * centred else sign(centred))
}

# For each contrast, the value of each of R/qtl's codes: individuals by codes.
call_codes <- function(study, name, individuals) {
  region <- study$genotypes$regions[[name]]
  codes <- class_codes(region, study$cross_type)
  classes <- matrix(seq_len(nrow(codes)), length(individuals), nrow(codes), byrow = TRUE)
  if (has_x_codes(name, study$genotypes$pedigree)) {
    code <- x_classes$code[match(rownames(region$founders), x_classes$label)]
    wanted <- outer(region$strata[individuals], 1:2, paste)
    classes <- matrix(match(wanted, paste(region$class_strata, code)), ncol = 2)
  }
  lapply(asplit(codes, 2), function(values) array(values[classes], dim(classes)))
}

# The X of sib-mated lines follows another chain than the two that the sampler knows.
has_sampled_calls <- function(study, name) {
  types <- setdiff(c(two_class_types, "f2"), if (name == "X") "risib")
  !is.null(study$genotypes$calls) && !study$genotypes$regions[[name]]$is_dosage &&
    study$cross_type %in% types
}

# The calls at some rows of the map, with the one call of a marker that does not segregate filled
# in. The attribute `constant` marks those.
calls_at <- function(study, rows, individuals) {
  calls <- study$genotypes$calls
  calls <- calls[, match(study$markers$marker[rows], colnames(calls)), drop = FALSE]
  constant <- fully_known_calls(constant_calls(calls), study$genotypes$pedigree)
  calls[, !is.na(constant)] <- rep(constant[!is.na(constant)], each = nrow(calls))
  structure(calls[individuals, , drop = FALSE], constant = !is.na(constant))
}

# The expected `values` of the markers' terms, and each term's `marker` and `contrast`. A marker's
# terms are adjacent, and those of the X come last.
genotype_terms <- function(study, markers, individuals) {
  parts <- Map(function(name, rows) {
    region <- study$genotypes$regions[[name]]
    codes <- class_codes(region, study$cross_type)
    used <- which(study$markers$marker[rows] %in% markers)
    values <- marker_designs(region, used, individuals, codes)
    if (length(used) > 0 && has_sampled_calls(study, name)) {
      # The probabilities that a cross carries allow for errors, but calls are kept as they are.
      calls <- fully_known_calls(calls_at(study, rows[used], individuals), study$genotypes$pedigree)
      known <- which(!is.na(calls), arr.ind = TRUE)
      own_codes <- call_codes(study, name, individuals)
      for (contrast in seq_along(own_codes)) {
        values[cbind(known[, 1], rep(contrast, nrow(known)), known[, 2])] <-
          own_codes[[contrast]][cbind(known[, 1], calls[known])]
      }
    }
    list(
      values = matrix(values, length(individuals)),
      marker = rep(study$markers$marker[rows[used]], each = ncol(codes)),
      contrast = rep(colnames(codes), length(used))
    )
  }, names(region_rows(study$markers)), region_rows(study$markers))
  joined <- function(part, join) do.call(join, unname(lapply(parts, `[[`, part)))
  list(
    values = joined("values", cbind), marker = joined("marker", c), contrast = joined("contrast", c)
  )
}

# The chromosomes on which a marker of the model has unknown calls, as src/core/cqtl/gaps.h wants
# them. Markers outside the model stay, for what they say about their neighbours.
uncertain_chromosomes <- function(study, term_markers, individuals) {
  markers <- study$markers
  first_terms <- match(markers$marker, term_markers, nomatch = 0L) - 1L
  informative <- is_typed(study) | first_terms >= 0
  rate <- NULL
  chromosomes <- list()
  for (rows in chromosome_rows(markers)) {
    name <- region_names(markers, rows[1])
    if (all(first_terms[rows] < 0) || !has_sampled_calls(study, name)) next
    rows <- rows[informative[rows]]
    calls <- calls_at(study, rows, individuals)
    rows <- rows[!attr(calls, "constant")]
    calls <- calls[, !attr(calls, "constant"), drop = FALSE]
    if (!anyNA(fully_known_calls(calls[, first_terms[rows] >= 0], study$genotypes$pedigree))) next
    rate <- rate %||% map_rate(study)
    codes <- unname(call_codes(study, name, individuals))
    chromosomes[[length(chromosomes) + 1]] <- list(
      allowed = allowed_classes(calls, ncol(codes[[1]])), first_terms = first_terms[rows],
      positions = decay_positions(rate * markers$pos[rows], study$cross_type), codes = codes
    )
  }
  chromosomes
}

map_rate <- function(study) {
  typed <- study$markers[is_typed(study), ]
  cm_per_unit(
    study$genotypes$calls[, typed$marker, drop = FALSE], typed, study$unit, study$cross_type
  )
}

# A bit for each class. R/qtl's codes 4 and 5 are "not BB" and "not AA".
allowed_classes <- function(calls, classes) {
  allowed <- array((if (classes == 3) c(1L, 2L, 4L, 3L, 6L) else 1:2)[calls], dim(calls))
  replace(allowed, is.na(allowed), as.integer(2^classes - 1))
}

# Positions between which the correlation of alleles is exp(-distance).
decay_positions <- function(centimorgans, cross_type) {
  r <- after_inbreeding(qtl::mf.h(diff(centimorgans)), cross_type)
  cumsum(c(0, -log(pmax(1 - 2 * r, 1e-12))))
}
