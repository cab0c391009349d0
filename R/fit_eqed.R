#' Rank the candidate genes of loci by their paths to the target
#'
#' eQED (Suthram et al. 2008) treats the interaction network as an electric circuit. A locus injects
#' the current `-log10(p)` through its candidates, and the target is the ground. An edge conducts
#' better the more its genes correlate with the target. Protein interactions conduct both ways,
#' transcription factors only towards their targets, and the last step must be transcriptional.
#' `vignette("pathways", package = "qtlmech")` shows the whole analysis.
#'
#' @section Scores:
#' The paper ranks candidates by the `current` that leaves them. That favours genes with many edges
#' of any kind, and in yeast it does no better than counting edges. The default is `influence`: how
#' often a short random search upstream meets the candidate, if it starts at the target or at a gene
#' that correlates with it. It is the same for `"multi"` and `"single"`, and does not depend on
#' other loci or targets. `vignette("figures", package = "qtlmech")` compares all scores on
#' knockouts.
#'
#' Influence favours transcription factors with many targets, as knockout data do. `specificity`
#' divides that out, and so gives a chance to a gene that acts from further upstream, but it is
#' noisy for one target. No score is a probability or a test.
#'
#' @section Baselines:
#' * `"walk"` (Tu et al. 2006): the share of self-avoiding walks back from the target that meet the
#'   locus at this candidate.
#' * `"path"`: 1 over the length of the shortest path to the target.
#' * `"degree"`: the candidate's number of edges, whatever the target.
#'
#' @section Special cases:
#' * A candidate without a path to the target gets `NA`, as do all those of a target that has no
#'   transcription factor. `"degree"` only needs the candidate to be in a network.
#' * A target among its own candidates gets `NA`, and the others are ranked without it. The network
#'   cannot speak for a cis effect, which is then often the better explanation.
#' * Self-loops and edges of weight 0 are dropped, and a repeated edge counts once. A negative or
#'   missing weight is an error. Signs are not used.
#' * Correlations are those of the values that [scan_eqtl()] scans, less their covariates, over the
#'   individuals that have both genes. An unmeasured or constant gene gets the median.
#'
#' @inheritParams scan_eqtl
#' @param loci A table from [find_loci()], or your own with a row for each `target`, `locus` and
#'   candidate `gene`, and its `p`. Without `locus` each target has one, and without `p` each
#'   injects 1. If the rows of a locus differ in `p`, the smallest counts.
#' @param network The targets of transcription factors, in any form that [as_network()] takes.
#'   Weights, if it has them, multiply the conductances.
#' @param ppi Protein interactions, likewise. Their weights must be on the scale of `network`'s,
#'   which are 1 by default.
#' @param method `"multi"` solves one circuit per target, with all its loci, and `"single"` one per
#'   locus. The others are baselines.
#' @param regulatory Genes to which protein interactions are limited, at both ends.
#' @param score What ranks the candidates of a circuit; see Scores.
#' @param n_walks The number of walks per target, for `"walk"`.
#' @param threads The number of threads. By default the option `qtlmech.threads`, or all cores.
#'   Under a `future::plan()`, the targets are also split among its workers.
#'
#' @return A `qtlmech_eqed` fit, for [find_pathways()], [find_directions()] and
#'   [its methods][eqed-methods]. `as.data.frame()` gives a row for each candidate:
#' \describe{
#'   \item{`target`, `locus`, `gene`}{Genes go by the name of their trait, or else by their id.}
#'   \item{`score`, `share`, `rank`}{The score, its share of the locus's total, and its rank there.
#'     Ties share the better rank. If all scores are 0, there are no shares or ranks.}
#'   \item{`current`, `influence`}{For circuits, whichever ranks. The current includes what passes
#'     through the gene from other candidates.}
#'   \item{`specificity`}{For circuits, the influence over that on an average target.}
#'   \item{`p`, `symbol`}{Of the locus, and of the gene.}
#' }
#' @references Suthram et al. (2008). eQED: an efficient method for interpreting eQTL associations
#'   using protein networks. *Molecular Systems Biology* 4, 162.
#' @examples
#' set.seed(1)
#' study <- simulate_pathways()
#' loci <- find_loci(scan_eqtl(study, threads = 2))
#' fit <- fit_eqed(study, loci, study$truth$network, study$truth$ppi, threads = 2)
#' fit
#' head(as.data.frame(fit))
#' @export
fit_eqed <- function(study, loci, network, ppi = NULL,
                     method = c("multi", "single", "walk", "path", "degree"), regulatory = NULL,
                     score = c("influence", "current", "specificity"), n_walks = 10000,
                     threads = NULL) {
  check_study(study)
  if (is.null(study$traits)) {
    abort_input("{.arg study} has no expression, only clinical traits.")
  }
  method <- choose_one(method, eqed_methods)
  score <- choose_one(score, c("influence", "current", "specificity"))
  check_number(n_walks, min = 1, max = 1e9, whole = TRUE)
  count_threads(threads)
  if (!is.null(regulatory)) {
    check_selection(regulatory, "regulatory")
    regulatory <- as_names(regulatory)
  }
  with_notes({
    loci <- as_loci(loci)
    network <- network_of(network, "network")
    ppi <- if (!is.null(ppi)) network_of(ppi, "ppi")
    spell <- gene_speller(trait_names(study), study$genes, c(
      network$regulator, network$target, ppi$regulator, ppi$target, regulatory,
      unique(loci$target), unique(loci$gene)
    ))
    interactome <- new_interactome(pooled_edges(network, ppi, regulatory, spell), study)
    loci <- distinct_candidates(loci, spell)
    check_loci_names(loci, c(interactome$genes, trait_names(study), gene_names(study$genes)))
    check_regulator_names(spell(unique(network$regulator), "network"), interactome, loci, study)
    scored <- if (method == "degree") {
      list(scores = list(score = degrees_of(loci, interactome)))
    } else {
      score_candidates(loci, interactome, method, score, n_walks, threads)
    }
    fit <- structure(
      list(
        format_version = format_version, method = method,
        score = if (method %in% circuit_methods) score,
        candidates = rank_candidates(loci, scored$scores, study$genes), flows = scored$flows,
        interactome = interactome, genes = study$genes[c("gene", "symbol", "trait")]
      ),
      class = "qtlmech_eqed"
    )
    note_unscored(fit)
    fit
  })
}

# The core knows all but the last, in this order.
eqed_methods <- c("multi", "single", "walk", "path", "degree")
circuit_methods <- c("multi", "single")

check_loci_names <- function(loci, known) {
  for (column in c("target", "gene")[nrow(loci) > 0]) {
    match_inputs(
      unique(loci[[column]]), unique(known), paste0(column, "s"), c("loci", "study"), identity,
      in_part = TRUE
    )
  }
  check_size(length(unique(loci$target)), "targets", "The targets", "Fit them in parts.")
}

# Regulators that are spelt unlike any gene cut off every path.
check_regulator_names <- function(regulators, interactome, loci, study) {
  reached <- interactome$genes[c(interactome$to, interactome$from[!interactome$directed]) + 1]
  if (!any(regulators %in% c(reached, loci$gene, trait_names(study), gene_names(study$genes)))) {
    abort_input(
      "No regulator of {.arg network} is a gene of {.arg study}, {.arg loci} or {.arg ppi}.",
      i = "It has {some(regulators)}. Name regulators by their gene's id or symbol."
    )
  }
}

degrees_of <- function(loci, interactome) {
  degrees <- tabulate(c(interactome$from, interactome$to) + 1L, length(interactome$genes))
  replace(as.double(degrees[match(loci$gene, interactome$genes)]), loci$gene == loci$target, NA)
}

# The `scores` of each row of `loci`, and for circuits the `flows` through each edge.
score_candidates <- function(loci, interactome, method, score, n_walks, threads) {
  candidates <- core_candidates(loci, interactome)
  unit <- current_unit(candidates)
  candidates$current <- candidates$current / unit
  settings <- list(
    method = match(method, eqed_methods) - 1L, walks = n_walks,
    seed = if (method == "walk") sample.int(.Machine$integer.max, 1) else 0L
  )
  target <- data.table::rleid(candidates$target)
  chunks <- map_chunks(max(target, 0), function(targets) {
    list(
      interactome = interactome[names(interactome) != "genes"], settings = settings,
      candidates = keep_rows(candidates[names(candidates) != "row"], target %in% targets)
    )
  }, score_chunk, threads, "Scoring candidates")
  chunks <- lapply(chunks, solved)
  gathered <- function(name) {
    values <- unlist(lapply(chunks, `[[`, name))
    replace(rep(NA_real_, nrow(loci)), candidates$row[!is.na(values)], values[!is.na(values)])
  }
  values <- gathered("values")
  if (!method %in% circuit_methods) {
    return(list(scores = list(score = if (method == "path") 1 / values else values)))
  }
  live <- !is.na(values[candidates$row]) & candidates$current > 0
  circuits <- length(unique(candidates[[if (method == "multi") "target" else "locus"]][live]))
  scores <- list(current = unit * values, influence = gathered("influences"))
  general <- cpp_general_influences(interactome, new_execution(1, "Scoring candidates"))
  general <- general[match(loci$gene, interactome$genes)]
  scores$specificity <- scores$influence / replace(general, general == 0, NA)
  list(
    scores = c(list(score = scores[[score]]), scores),
    flows = pool_flows(lapply(chunks, `[[`, "flows"), unit, circuits)
  )
}

score_chunk <- function(inputs, execution) {
  cpp_score_candidates(inputs$interactome, inputs$candidates, inputs$settings, execution)
}

# No target's loci inject more than this. As a power of 2, it changes no digit of any current.
current_unit <- function(candidates) {
  first <- !duplicated(candidates$locus)
  2^ceiling(log2(max(rowsum(candidates$current[first], candidates$target[first]), 1)))
}

# The parts of each power sum add up exactly, so they meet only after the chunks have.
pool_flows <- function(flows, unit, circuits) {
  pooled <- function(name, combine) Reduce(combine, lapply(flows, `[[`, name))
  parts <- pooled("power_sums", `+`)
  list(
    least = unit * pooled("least", pmin), most = unit * pooled("most", pmax), circuits = circuits,
    power_sums = unit^(1:3) * matrix(parts[, 3, ] + parts[, 2, ] + parts[, 1, ], 3)
  )
}

# Scores that agree to within the solver's precision share a rank.
rank_candidates <- function(loci, scores, genes) {
  locus <- locus_numbers(loci)
  score <- scores$score
  total <- rowsum(score, locus, na.rm = TRUE)[locus]
  share <- score / replace(total, total == 0, NA)
  sorted <- order(locus, -score)
  previous <- c(Inf, utils::head(score[sorted], -1))
  tied <- duplicated(locus) & previous - score[sorted] <= 1e-7 * previous
  first_of_tie <- cummax(seq_along(locus) * !tied %in% TRUE)
  rank <- replace(locus, sorted, first_of_tie - match(locus, locus) + 1L)
  table <- list2DF(c(
    loci[c("target", "locus", "gene")],
    list(score = score, share = share, rank = replace(rank, is.na(share), NA)), scores[-1],
    list(p = loci$p, symbol = symbols_of(loci$gene, genes))
  ))
  keep_rows(table, order(locus, table$rank))
}

note_unscored <- function(fit) {
  table <- fit$candidates
  locus <- locus_numbers(table)
  unscored <- max(locus, 0) - length(unique(locus[!is.na(table$score)]))
  if (unscored > 0) {
    note(
      "No candidate has a path to the target at {with_commas(unscored)} of",
      "{with_commas(max(locus))} loci. A target needs a transcription factor in {.arg network}."
    )
  }
  own <- unique(table$target[table$target == table$gene])
  if (length(own) > 0) {
    note(
      "A target among its own candidates is not scored, though it may be the cause: {some(own)}."
    )
  }
}
