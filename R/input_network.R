# Fits a network to the genes of a study.

as_expression_study <- function(study, network) {
  if (is_string(study)) {
    study <- read_table(study, "study", c(id = "id", id = "sample", id = "gene"))
  }
  if (is.matrix(study) || is.data.frame(study)) {
    study <- make_study(traits = genes_in_columns(study, unique(network$target)))
  }
  check_study(study)
  if (is.null(study$traits)) {
    abort_input("{.arg study} has no expression, only clinical traits.")
  }
  empty <- rowSums(!is.na(study$traits)) == 0
  if (any(empty)) {
    note("Dropped samples without any value: {some(study$samples$sample[empty])}.")
    study$traits <- study$traits[!empty, , drop = FALSE]
    study$samples <- keep_rows(study$samples, !empty)
  }
  study
}

genes_in_columns <- function(table, genes) {
  if (is.matrix(table)) {
    if (count_known(rownames(table), genes) > count_known(colnames(table), genes)) {
      table <- t(table)
    }
    rownames(table) <- rownames(table) %||% numbered("sample", nrow(table))
    colnames(table) <- colnames(table) %||% numbered("gene", ncol(table))
    return(table)
  }
  split <- split_row_names(as_table(table, "study"), c("id", "gene", "sample"), "study")
  if (count_known(split$names, genes) <= count_known(colnames(split$cells), genes)) {
    return(table)
  }
  t(`rownames<-`(number_matrix(split$cells, split$names, "study"), split$names))
}

varying_genes <- function(study) {
  values <- study$traits
  # The first two samples settle it for nearly every gene.
  varies <- (values[1, ] != values[min(2, nrow(values)), ]) %in% TRUE
  varies[!varies] <- apply(values[, !varies, drop = FALSE], 2, function(own) {
    length(unique(own[!is.na(own)])) > 1
  })
  if (!any(varies)) {
    abort_input("No gene of {.arg study} varies between samples.")
  }
  if (!all(varies)) {
    note("Left out {sum(!varies)} constant gene{?s}: {some(colnames(study$traits)[!varies])}.")
  }
  colnames(study$traits)[varies]
}

# Gives a regulator that the network spells in several ways the first of them.
with_one_spelling <- function(network, genes) {
  names <- sort(unique(network$regulator), method = "radix")
  row <- gene_rows(names, genes)
  key <- ifelse(is.na(row), tolower(names), paste0("\n", row))
  if (!anyDuplicated(key)) {
    return(network)
  }
  note("Merged regulators that have two spellings: {some(names[key %in% key[duplicated(key)]])}.")
  network$regulator <- names[match(key, key)][match(network$regulator, names)]
  distinct_edges(network)
}

# The network's edges to the given genes, under their names in the study.
measured_links <- function(network, study, genes, arg = "study") {
  traits <- colnames(study$traits)
  targets <- as_trait_names(network$target, genes_of_traits(study, traits))
  network$target <- traits[match_inputs(
    targets, traits, "genes", c("network", arg), tolower, in_part = TRUE
  )]
  keep_rows(
    network,
    network$target %in% genes & !duplicated(paste(network$regulator, network$target, sep = "\n"))
  )
}

# Those of the regulators that a factor model can fit, in sorted order.
usable_links <- function(network, study, genes) {
  if (is.null(network)) {
    return(data.frame(regulator = character(), target = character()))
  }
  network <- with_one_spelling(network, study$genes)
  links <- measured_links(network, study, genes)
  counts <- table(factor(links$regulator, unique(network$regulator)))
  small <- names(counts)[counts < fewest_targets]
  if (length(small) == length(counts)) {
    abort_input(
      "No regulator in {.arg network} has {fewest_targets} targets among the measured genes."
    )
  }
  if (length(small) > 0) {
    note("Dropped regulators with fewer than {fewest_targets} measured targets: {some(small)}.")
  }
  links <- keep_rows(links, !links$regulator %in% small)
  merge_twins(keep_rows(links, order(links$regulator, links$target, method = "radix")))
}

# One string for each regulator, the same for those with the same targets.
target_keys <- function(links, regulators) {
  vapply(split(links$target, factor(links$regulator, regulators)), function(targets) {
    paste(sort(targets, method = "radix"), collapse = "\n")
  }, "")
}

merge_twins <- function(links) {
  regulators <- unique(links$regulator)
  targets <- target_keys(links, regulators)
  merged <- stats::ave(
    regulators, match(targets, targets), FUN = function(twins) paste(twins, collapse = "+")
  )
  if (anyDuplicated(targets)) {
    warn_input(
      "Some regulators have the same measured targets, so their activities are not separable.",
      i = "Each such group is one factor: {some(unique(merged[duplicated(targets)]), 10)}."
    )
  }
  links <- keep_rows(links, links$regulator %in% regulators[!duplicated(targets)])
  links$regulator <- merged[match(links$regulator, regulators)]
  links
}
