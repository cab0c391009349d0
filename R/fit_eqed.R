#' Rank the candidate genes of loci by their paths to the target
#'
#' DOC
#' @export
fit_eqed <- function(study, loci, network, ppi = NULL,
                     method = c("multi", "single", "walk", "path", "degree"), regulatory = NULL,
                     n_walks = 10000, threads = NULL) {
  check_study(study)
  if (is.null(study$traits)) {
    abort_input("{.arg study} has no expression, only clinical traits.")
  }
  method <- choose_one(method, eqed_methods)
  check_number(n_walks, min = 1, max = 1e9, whole = TRUE)
  count_threads(threads)
  if (!is.null(regulatory)) {
    check_selection(regulatory, "regulatory")
    regulatory <- as_names(regulatory)
  }
  loci <- as_loci(loci)
  with_notes({
    network <- network_of(network, "network")
    ppi <- if (!is.null(ppi)) network_of(ppi, "ppi")
    spell <- gene_speller(study, c(
      network$regulator, network$target, ppi$regulator, ppi$target, regulatory,
      unique(loci$target), unique(loci$gene)
    ))
    interactome <- new_interactome(pooled_edges(network, ppi, regulatory, spell), study)
    loci <- distinct_candidates(loci, spell)
    check_loci_names(loci, c(interactome$genes, trait_names(study), gene_names(study$genes)))
    scored <- if (method == "degree") {
      list(scores = list(score = degrees_of(loci, interactome)))
    } else {
      score_candidates(loci, interactome, method, n_walks, threads)
    }
    fit <- structure(
      list(
        format_version = format_version, method = method,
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

degrees_of <- function(loci, interactome) {
  degrees <- tabulate(c(interactome$from, interactome$to) + 1L, length(interactome$genes))
  replace(as.double(degrees[match(loci$gene, interactome$genes)]), loci$gene == loci$target, NA)
}

# The `scores` of each row of `loci`, and for circuits the `flows` through each edge.
score_candidates <- function(loci, interactome, method, n_walks, threads) {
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
  list(
    scores = list(score = unit * values, current = unit * values),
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

symbols_of <- function(names, genes) {
  as.character(genes$symbol)[match(names, gene_names(genes))]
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
    note("A target among its own candidates is not scored, though it may be the cause: {some(own)}.")
  }
}
