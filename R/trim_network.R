#' Trim a network until its activities are identifiable
#'
#' Network component analysis has one solution, up to scale, only if the network meets the
#' conditions of Liao et al. (2003). Every regulator needs a target of its own, and must still have
#' one when any other regulator is removed with all its targets. Every gene needs fewer regulators
#' than there are samples.
#'
#' A regulator that is left without a target of its own is dropped, those with the fewest targets
#' first. One whose targets are all shared with a larger regulator is the usual case. Of two with
#' the same targets, the first by name stays, and its activity then stands for both. [fit_nca()]
#' trims by itself.
#'
#' @param network The known targets of regulators, in any form that [as_network()] takes.
#' @param genes The measured genes, as names or as a study. Other targets are dropped first.
#' @param n_samples The number of samples.
#' @return The edges that remain, as from [as_network()]. A message says what was dropped, and the
#'   attribute `dropped` lists each `name`, its `type` (`"regulator"` or `"gene"`) and the `reason`.
#' @references Liao et al. (2003). Network component analysis: reconstruction of regulatory signals
#'   in biological systems. *PNAS* 100, 15522.
#' @examples
#' network <- list(HAP1 = c("CYC1", "CYB2", "ERG11"), HAP4 = c("CYC1", "COX4"), ROX1 = "ERG11")
#' trimmed <- trim_network(network)
#' trimmed
#' attr(trimmed, "dropped")
#' @export
trim_network <- function(network, genes = NULL, n_samples = Inf) {
  if (!identical(n_samples, Inf)) {
    check_number(n_samples, min = 2, whole = TRUE)
  }
  with_notes({
    study <- if (inherits(genes, "qtlmech_study")) {
      as_expression_study(genes, NULL)
    } else if (!is.null(genes)) {
      check_selection(genes, "genes")
      list(traits = matrix(0, 0, length(genes), dimnames = list(NULL, as_names(genes))))
    }
    network <- with_one_spelling(network_of(network, "network"), study$genes)
    links <- if (is.null(study)) {
      network
    } else {
      measured_links(network, study, colnames(study$traits), "genes")
    }
    trimmed <- identifiable_links(links, unique(network$regulator), n_samples)
    report_trimming(trimmed)
    trimmed
  })
}

# `n_samples` is one number, or one for each gene, by name.
identifiable_links <- function(links, regulators, n_samples) {
  check_size(length(unique(links$regulator)), "regulators", "The regulators", "Use fewer.")
  dropped <- dropped_names(setdiff(regulators, links$regulator), "regulator", unmeasured_reason)
  repeat {
    hidden <- unidentifiable_regulators(links)
    links <- keep_rows(links, !links$regulator %in% hidden$name)
    counts <- c(table(links$target))
    limits <- if (rlang::is_named(n_samples)) n_samples[names(counts)] else n_samples
    crowded <- names(counts)[counts >= limits]
    emptied <- setdiff(links$regulator, links$regulator[!links$target %in% crowded])
    links <- keep_rows(links, !links$target %in% crowded)
    dropped <- rbind(
      dropped, hidden, dropped_names(crowded, "gene", "as many regulators as samples"),
      dropped_names(emptied, "regulator", "no target left")
    )
    if (length(crowded) == 0) {
      return(structure(links, dropped = dropped))
    }
  }
}

dropped_names <- function(names, type, reason) {
  data.frame(
    name = as.character(names), type = rep_len(type, length(names)),
    reason = rep_len(reason, length(names))
  )
}

unmeasured_reason <- "no measured target"
twin_reason <- "the same targets as "

unidentifiable_regulators <- function(links) {
  regulators <- sort(unique(links$regulator), method = "radix")
  regulators <- regulators[order(-tabulate(match(links$regulator, regulators), length(regulators)))]
  pattern <- link_pattern(links, regulators, unique(links$target))
  found <- cpp_find_unidentifiable(pattern, new_execution(1, "Checking the network"))
  names <- regulators[found$regulator + 1]
  hidden_by <- c(NA, regulators)[found$hidden_by + 2]
  reasons <- ifelse(
    is.na(hidden_by), "no target of its own",
    paste("no target of its own outside those of", hidden_by)
  )
  keys <- target_keys(links, regulators)
  twins <- regulators[match(keys[names], keys)]
  dropped_names(names, "regulator", ifelse(twins != names, paste0(twin_reason, twins), reasons))
}

# The links as the C++ core takes them, gene by gene.
link_pattern <- function(links, regulators, genes) {
  list(regulators = length(regulators), of_gene = unname(
    split(match(links$regulator, regulators) - 1L, factor(links$target, genes))
  ))
}

describe_dropped <- function(dropped, shown = 3) {
  listed <- utils::head(paste0(dropped$name, " (", dropped$reason, ")"), shown)
  paste0(toString(listed), if (nrow(dropped) > shown) paste(" and", nrow(dropped) - shown, "more"))
}

report_trimming <- function(links) {
  dropped <- attr(links, "dropped")
  if (nrow(links) == 0) {
    abort_input(
      "Nothing is left of {.arg network} once it is trimmed to what can be identified.",
      x = if (nrow(dropped) > 0) "Dropped: {describe_dropped(dropped)}.",
      i = "It needs measured targets, each with fewer regulators than there are samples."
    )
  }
  for (own in split(dropped, dropped$type)) {
    note("Dropped {nrow(own)} {own$type[1]}{if (nrow(own) > 1) 's'}: {describe_dropped(own)}.")
  }
  twins <- keep_rows(dropped, startsWith(dropped$reason, twin_reason))
  if (nrow(twins) > 0) {
    note(
      "Regulators with the same targets are not separable, so one that stays stands for both:",
      "{describe_dropped(twins, 10)}."
    )
  }
  lone <- names(which(table(links$regulator) == 1))
  if (length(lone) > 0) {
    note("With only one target, an activity is just that gene's expression: {some(lone, 10)}.")
  }
}
