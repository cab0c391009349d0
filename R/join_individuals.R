# Matches the individuals of all inputs, and assembles the study.

join_individuals <- function(genetics, tables, samples, curves, options) {
  if (isTRUE(attr(tables, "one_row_each"))) {
    # A phenotype called "time" is a trait.
    options[c("time", "condition")] <- list(NULL)
  }
  traits <- if (!is.null(tables$traits)) {
    as_trait_table(tables$traits, samples, curves, genetics$ids, options)
  }
  clinical <- Filter(Negate(is.null), list(tables$clinical, traits$clinical))
  clinical <- lapply(clinical, individual_matrix, options$id, "clinical", genetics$ids)
  covariates <- if (!is.null(tables$covariates)) {
    as_covariate_table(tables$covariates, options$id, genetics$ids)
  }

  known <- genetics$ids %||% unique(traits$samples$id %||% rownames(clinical[[1]]))
  if (is.null(genetics)) {
    check_no_summary_row(known)
  }
  source <- if (is.null(genetics)) "traits" else "genotypes"
  respell <- function(ids, arg) {
    position <- match_inputs(ids, known, "ids", c(arg, source))
    ifelse(is.na(position), ids, known[position])
  }
  if (!is.null(traits)) {
    traits$samples$id <- respell(traits$samples$id, "traits")
  }
  for (part in seq_along(clinical)) {
    rownames(clinical[[part]]) <- respell(rownames(clinical[[part]]), "clinical")
  }
  if (!is.null(covariates)) {
    rownames(covariates) <- respell(rownames(covariates), "covariates")
  }
  measured <- unique(c(traits$samples$id, unlist(lapply(clinical, rownames))))
  ids <- usable_individuals(known, measured, covariates, source)

  arranged <- if (!is.null(traits)) arrange_samples(traits, ids, options$replicates)
  new_study(
    ids = ids, cross_type = genetics$pedigree$type, unit = genetics$unit,
    markers = genetics$markers,
    genotypes = if (!is.null(genetics)) {
      subset_genotypes(
        genetics[c("regions", "calls", "pedigree")], match(ids, known), genetics$markers
      )
    },
    samples = arranged$samples, traits = arranged$traits,
    clinical = join_clinical(clinical, ids, colnames(arranged$traits)),
    covariates = if (!is.null(covariates)) {
      drop_redundant_covariates(covariates[match(ids, rownames(covariates)), , drop = FALSE])
    }
  )
}

# Without genotypes to match against, a spreadsheet's last row would pass for an individual.
check_no_summary_row <- function(ids) {
  summaries <- ids[tolower(ids) %in% c("total", "sum", "mean", "average")]
  if (length(summaries) > 0) {
    abort_input(
      "The row {some(summaries)} looks like a summary, not an individual.",
      i = "Remove it, or rename it if it is one."
    )
  }
}

new_study <- function(...) {
  structure(list(format_version = format_version, ..., genes = NULL), class = "qtlmech_study")
}

usable_individuals <- function(known, measured, covariates, source) {
  note_dropped(setdiff(measured, known), source)
  note_dropped(setdiff(known, measured), "traits")
  ids <- intersect(known, measured)
  if (!is.null(covariates)) {
    empty <- vapply(covariates, function(values) all(is.na(values)), NA)
    if (any(empty)) {
      abort_input("{.arg covariates} has no values for {some(names(covariates)[empty])}.")
    }
    complete <- rownames(covariates)[stats::complete.cases(covariates)]
    note_dropped(setdiff(ids, complete), "all covariates")
    ids <- intersect(ids, complete)
  }
  check_individuals(ids)
  ids
}

note_dropped <- function(ids, lacking) {
  if (length(ids) > 0) {
    note("Dropped {length(ids)} individual{?s} without {lacking}: {some(ids)}.")
  }
}

check_individuals <- function(ids) {
  if (length(ids) < 3) {
    abort_input("Only {length(ids)} individual{?s} {?is/are} left; a study needs at least 3.")
  }
}

join_clinical <- function(tables, ids, trait_names) {
  if (length(tables) == 0) {
    return(NULL)
  }
  clinical <- do.call(cbind, lapply(tables, function(values) {
    values[match(ids, rownames(values)), , drop = FALSE]
  }))
  check_unique(c(trait_names, colnames(clinical)), "trait name", "clinical")
  rownames(clinical) <- ids
  clinical
}
