#' Add traits to a study
#'
#' Adds derived values, such as the score of a pathway, so that they can be scanned and tested like
#' any trait. Samples that `values` lacks get `NA`.
#'
#' @inheritParams scan_eqtl
#' @param values A matrix whose row names are those of `study$traits`, or a table of `id`, the
#'   study's `condition` and `time` if it has them, and the new traits. If individuals have several
#'   samples and `values` has one row for each individual, they become clinical traits.
#' @return The study.
#' @examples
#' study <- example_study()
#' add_traits(study, cbind(module = rowMeans(study$traits[, 1:5])))
#' @export
add_traits <- function(study, values) {
  check_study(study)
  known <- c(study$samples$sample, study$ids)
  table <- split_row_names(as_table(values, "values"), c("sample", "id"), "values")
  table <- samples_in_rows(table, known, "values")
  described <- describe_samples(
    table$names, table$cells, list(time = "time", condition = "condition"), "values"
  )
  parts <- described$samples[intersect(c("id", names(study$samples)), names(described$samples))]
  names <- if (all(table$names %in% setdiff(known, study$ids))) table$names else sample_names(parts)
  check_unique(names, "sample", "values")
  cells <- drop_columns(table$cells, c(described$columns, find_column(table$cells, "id", "values")))
  if (length(colnames(cells)) == 0) {
    abort_input("{.arg values} has no named columns of traits.")
  }
  values <- number_matrix(cells, names, "values")
  check_unique(c(trait_names(study), colnames(values)), "trait name", "values")

  by_id <- count_known(names, study$ids) > count_known(names, study$samples$sample %||% character())
  part <- if (is.null(study$samples) || (by_id && anyDuplicated(study$samples$id))) {
    "clinical"
  } else {
    "traits"
  }
  rows <- if (part == "clinical") study$ids else study$samples[[if (by_id) "id" else "sample"]]
  with_notes({
    position <- match_inputs(names, rows, "samples", c("values", "study"))
    if (anyNA(position)) {
      note("Dropped rows that the study lacks: {some(names[is.na(position)])}.")
    }
    symbols <- colnames(values)[tolower(colnames(values)) %in% tolower(study$genes$symbol)]
    if (length(symbols) > 0) {
      note("These names now mean the added traits, so name the genes by id: {some(symbols)}.")
    }
    added <- values[match(seq_along(rows), position), , drop = FALSE]
    rownames(added) <- rownames(study[[part]]) %||% rows
    study[[part]] <- cbind(study[[part]], added)
    study
  })
}
