#' Rank the genes behind each hotspot
#'
#' Weighs all that the other methods say about every gene under a hotspot, whether or not it was
#' measured or has a cis eQTL, and names the regulators through which the hotspot acts.
#'
#' @section Evidence:
#' A gene's `score` is the product of three factors, as a share of the hotspot's total.
#'
#' * **Position.** The hotspot's trans traits, taken together, place it more sharply than any one of
#'   them. A gene loses by how far their joint LOD has fallen where it lies.
#' * **Expression.** Half of all causal genes are taken to act through their expression. Such a gene
#'   should have a strong cis eQTL, and predict the hotspot's traits once the genotype is known. The
#'   other half have a changed protein, so a gene without these signs loses less than half.
#' * **Network.** A gene gains if it is itself one of the hotspot's `mediators`, or if its paths
#'   lead to the hotspot's traits more than to others. A gene outside the networks neither gains nor
#'   loses.
#'
#' The score is a ranking, and assumes that the hotspot has one cause, which is in the study's
#' `genes`. `vignette("methods", package = "qtlmech")` gives the formulas.
#'
#' @inheritParams find_causal_genes
#' @inheritParams fit_eqed
#' @param scan A scan from [scan_eqtl()] or [scan_temporal()], of a study with gene positions. Its
#'   `genes` should list all annotated genes, not only the measured ones.
#' @param network The targets of transcription factors, in any form that [as_network()] takes. With
#'   it, activities are fitted by [fit_nca()] and paths by [fit_eqed()].
#' @param activities A fit from [fit_nca()] or [fit_factors()], to use instead.
#' @param eqed A fit from [fit_eqed()], to use instead. Its loci should cover the hotspots, as those
#'   of `find_loci(scan, hotspots = )` do.
#' @return A data frame with a row for each `hotspot` and `gene`, best first:
#' \describe{
#'   \item{`symbol`, `rank`, `score`}{The scores of a hotspot sum to 1. Ties share the better rank.}
#'   \item{`cis_lod`}{The gene's own highest LOD within the hotspot. `NA` if it was not scanned.}
#'   \item{`n_causal`, `n_partial`, `n_tested`}{As in [find_causal_genes()].}
#'   \item{`current`}{The gene's mean share of the current from the hotspot to a trait.}
#'   \item{`mediators`}{The stable regulators whose activity or affinities link to the hotspot at 5%
#'     FDR, with at least 5 linked targets. The same for all its genes; `NA` if there are none.}
#'   \item{`evidence`}{The case for the gene, in one sentence.}
#'   \item{`chr`, `pos`}{The middle of the gene.}
#'   \item{`lod_drop`}{How far the joint LOD lies below its peak there.}
#'   \item{`specificity`}{The gene's mean influence on the hotspot's traits, over that on any gene.}
#' }
#' @seealso [plot_hotspot()]
#' @examples
#' set.seed(1)
#' study <- simulate_hotspots(n_genes = 600, n_chr = 2)
#' scan <- scan_eqtl(study, threads = 2)
#' truth <- study$truth
#' genes <- explain_hotspots(scan, network = truth$network, ppi = truth$ppi, threads = 2)
#' genes[genes$rank == 1, c("hotspot", "gene", "score", "mediators", "evidence")]
#' truth$causes
#' @export
explain_hotspots <- function(scan, hotspots = find_hotspots(scan, fdr, lod = lod), network = NULL,
                             ppi = NULL, activities = NULL, eqed = NULL, fdr = 0.05, lod = NULL,
                             threads = NULL) {
  check_explainable(scan)
  if (!is.null(ppi) && is.null(network) && is.null(eqed)) {
    abort_input("{.arg ppi} needs a {.arg network} too: a path's last step is transcriptional.")
  }
  fdr <- if (!missing(fdr) || is.null(lod)) fdr
  with_notes({
    peaks <- select_peaks(scan, fdr, lod)
    hotspots <- as_hotspots(hotspots, scan$study$markers)
    places <- locate_hotspots(scan, hotspots, trans_peaks(scan, peaks))
    check_gene_density(scan$study, places)
    places <- Filter(function(place) nrow(place$genes) > 0, places)
    if (length(places) == 0) {
      no_explanation(hotspots)
    } else {
      network <- if (!is.null(network)) network_of(network, "network")
      mediators <- find_mediators(scan$study, places, network, activities, threads)
      paths <- trace_hotspots(scan, places, network, ppi, eqed, threads)
      background <- expression_background(scan)
      do.call(rbind, Map(function(place, mediators, paths) {
        genes <- cbind(place$genes, expression_evidence(scan, place, background, threads), paths)
        explanation(
          place, cbind(genes, mediator_evidence(genes$gene, mediators)), mediators, scan$study
        )
      }, places, mediators, paths))
    }
  })
}

check_explainable <- function(scan) {
  check_scan(scan)
  of_activities <- !is.null(scan$peaks$stability)
  if (of_activities || scan$method == "interaction" || tests_affinities(scan$settings)) {
    abort_input(
      "{.arg scan} must be one of expression, from {.fn scan_eqtl} or {.fn scan_temporal}."
    )
  }
  if (is.null(positions_like_genes(scan$study))) {
    abort_input(
      "Without gene positions in the unit of the map, a hotspot has no genes to rank.",
      i = "Give {.arg genes} to {.fn make_study}, or use {.fn find_causal_genes}."
    )
  }
}

# Even the smallest genomes that can be crossed have more base pairs and genes than this.
smallest_genome <- c(bp = 5e6, genes = 4000)

check_gene_density <- function(study, places) {
  placed <- study$genes[!is.na(study$genes$start), ]
  counts <- vapply(places, function(place) nrow(place$genes), 0L)
  signs <- c(
    sum(tapply(placed$end, placed$chr, max)) > smallest_genome[["bp"]] &&
      nrow(placed) < smallest_genome[["genes"]],
    mean(colnames(study$traits) %in% placed$trait) < 0.5, stats::median(counts) == 0
  )
  if (length(places) > 0 && any(signs, na.rm = TRUE)) {
    warn_input(
      "{.arg genes} places only {with_commas(nrow(placed))} {cli::qty(nrow(placed))}gene{?s}.",
      i = "The true gene may be missing. Give {.fn make_study} all genes, measured or not."
    )
  }
  bare <- unlist(lapply(places[counts == 0], `[[`, "name"))
  if (length(bare) > 0) {
    note("No gene lies under hotspot {some(bare, 10)}.")
  }
}

# The constants below were set on simulate_hotspots(), not on any real hotspot.

# How much likelier a p-value is for a causal gene, whose p-values follow Beta(shape, 1).
evidence_of_p <- function(p, shape) {
  shape * p^(shape - 1)
}

# The likelihood ratio 10^-drop, averaged over doubt about how well the model fits.
evidence_of_drop <- function(drop) {
  (1 + drop * log(10) / 3)^-3
}

gene_scores <- function(genes) {
  if_known <- function(ratio) replace(ratio, is.na(ratio), 1)
  by_expression <- if_known(evidence_of_p(genes$cis_p, 0.3)) *
    if_known(evidence_of_p(genes$mediation_p, 0.5))
  # A longer gene has more room for a coding variant, but its span overstates that.
  by_protein <- sqrt(genes$span / mean(genes$span))
  # The 1 is the chance that the networks do not know the route.
  by_network <- (1 + if_known(genes$specificity)^1.5) * (1 + if_known(genes$as_mediator))
  weight <- evidence_of_drop(genes$lod_drop) * (by_expression + by_protein) * by_network
  weight / sum(weight)
}

explanation <- function(place, genes, mediators, study) {
  score <- gene_scores(genes)
  table <- data.frame(
    hotspot = place$name, gene = genes$gene, symbol = genes$symbol,
    rank = rank(-signif(score, 10), ties.method = "min"), score = score, cis_lod = genes$cis_lod,
    n_causal = genes$n_causal, current = genes$current,
    mediators = if (any(mediators$linked)) {
      toString(mediators$regulator[mediators$linked])
    } else {
      NA_character_
    },
    evidence = describe_evidence(
      genes, gene_labels(mediators$regulator[mediators$linked], study$genes)
    ),
    genes[c("n_partial", "n_tested", "chr", "pos", "lod_drop", "specificity")]
  )
  keep_rows(table, order(table$rank, table$pos))
}

no_explanation <- function(hotspots) {
  data.frame(
    hotspot = hotspots$hotspot[0], gene = character(), symbol = character(), rank = integer(),
    score = numeric(), cis_lod = numeric(), n_causal = integer(), current = numeric(),
    mediators = character(), evidence = character(), n_partial = integer(), n_tested = integer(),
    chr = character(), pos = numeric(), lod_drop = numeric(), specificity = numeric()
  )
}

describe_evidence <- function(genes, mediators) {
  clause <- function(applies, ...) ifelse(applies %in% TRUE, paste0("; ", ...), "")
  paste0(
    ifelse(
      genes$lod_drop < 0.05, "Lies at the peak",
      sprintf("Lies %.1f LOD below the peak", genes$lod_drop)
    ),
    clause(is.na(genes$cis_lod), "was not measured"),
    clause(genes$cis_lod < 3, "has no clear cis eQTL"),
    clause(genes$cis_lod >= 3, sprintf("has a cis eQTL (LOD %.1f)", genes$cis_lod)),
    clause(genes$mediation_p < 0.05, "predicts the traits beyond the genotype"),
    clause(genes$n_causal > 0, "is called causal for ", genes$n_causal, " of ", genes$n_tested),
    clause(genes$as_mediator > 1, "is itself a regulator that links here"),
    clause(
      genes$specificity >= 2,
      sprintf("reaches the traits %.1f times more than usual", genes$specificity)
    ),
    if (length(mediators) > 0) {
      paste("; the hotspot acts through", toString(utils::head(mediators, 3)))
    },
    "."
  )
}
