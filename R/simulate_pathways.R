#' Simulate loci that act through a network
#'
#' Simulates a cross for [fit_eqed()]. Each chromosome has one causal gene, whose variant changes
#' its protein but not its expression. The protein binds a transcription factor and changes its
#' activity. Each target has two such factors. Fifteen other factors, and random edges of both
#' kinds, hide these pathways.
#'
#' @param n_individuals,n_genes The size of the study. Genes lie evenly on 5 chromosomes.
#' @param n_targets How many of the genes respond to the pathways.
#' @return A study. Its element `truth` is a list of the `network`, the `ppi`, and the `causes`: for
#'   each `target` and causal `gene`, the `tf` between them.
#' @examples
#' set.seed(1)
#' study <- simulate_pathways()
#' head(study$truth$causes)
#' @export
simulate_pathways <- function(n_individuals = 100, n_genes = 300, n_targets = 30) {
  check_number(n_genes, min = 60, max = 1e5, whole = TRUE)
  check_number(n_targets, min = 1, max = n_genes - 25, whole = TRUE)
  study <- simulate_study(n_individuals, n_traits = n_genes, linked = 0)
  genes <- study$genes$gene
  study$genes$chr <- unique(study$markers$chr)[ceiling(seq_len(n_genes) * 5 / n_genes)]
  study$genes$start <- study$genes$end <- 100 * ((seq_len(n_genes) - 0.5) * 5 / n_genes) %% 1
  causal <- vapply(split(genes, study$genes$chr), sample, "", 1, USE.NAMES = FALSE)
  others <- sample(setdiff(genes, causal))
  pathways <- data.frame(gene = causal, tf = others[1:5])
  factors <- others[1:20]
  targets <- sort(others[20 + seq_len(n_targets)])
  pathway <- c(replicate(n_targets, sample.int(5, 2)))
  causes <- data.frame(target = rep(targets, each = 2), keep_rows(pathways, pathway))

  markers <- nearest_markers(study)[match(causal, genes)]
  activity <- 2 * study$genotypes$regions$A$probabilities[, 2, markers] - 1
  acting <- c(pathways$tf, causes$target)
  effects <- t(rowsum(t(0.6 * activity[, c(1:5, pathway)]), acting))
  study$traits[, colnames(effects)] <- study$traits[, colnames(effects)] + effects

  with_noise <- function(from, to, noise) {
    network_of(rbind(data.frame(from = from, to = to), noise), "network")
  }
  study$truth <- list(
    causes = causes,
    network = with_noise(causes$tf, causes$target, random_edges(factors, genes, n_genes)),
    ppi = with_noise(causal, pathways$tf, random_edges(genes, genes, n_genes))
  )
  study
}
