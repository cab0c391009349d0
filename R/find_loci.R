#' List the candidate genes of each eQTL
#'
#' Pairs each trait with the genes that lie at its loci, measured or not, for [fit_eqed()].
#'
#' `"interval"` takes the genes that overlap the interval of each eQTL of [find_eqtls()].
#' `"marker"` is the rule of Suthram et al. (2008): adjacent markers with the same genotypes are one
#' locus, a gene belongs to its nearest marker, and a locus counts for a trait at a pointwise `p`.
#' At the paper's 0.05 most such loci are chance, and one eQTL gives many.
#'
#' With `hotspots`, those are the only loci. The targets of one are the traits that link to it in
#' trans, or with `"marker"`, all that reach `p` there.
#'
#' @inheritParams find_hotspots
#' @param method The rule; see Details.
#' @param fdr,lod For `"interval"`: which eQTLs count, as in [find_eqtls()].
#' @param p For `"marker"`: the largest pointwise p-value.
#' @param window How far a gene may lie from its marker, or outside a hotspot, in the unit of the
#'   gene positions. If that is cM, the default is 2.5.
#' @param hotspots A table from [find_hotspots()], or your own of `chr`, `start` and `end`, and
#'   optionally the names in `hotspot`.
#' @return A data frame with a row for each `target`, `locus` and candidate `gene`, with the
#'   pointwise `p` of the locus. A locus is named after its marker or hotspot, and a gene after its
#'   trait if it has one.
#' @examples
#' set.seed(1)
#' scan <- scan_temporal(example_study(), threads = 2)
#' head(find_loci(scan))
#' head(find_loci(scan, hotspots = find_hotspots(scan)))
#' @export
find_loci <- function(scan, method = c("interval", "marker"), fdr = 0.05, p = 0.05, window = 10000,
                      hotspots = NULL, lod = NULL, threads = NULL) {
  check_scan(scan)
  method <- choose_one(method, c("interval", "marker"))
  check_number(p, max = 1)
  check_number(window)
  if (if (method == "interval") !missing(p) else !missing(fdr)) {
    warn_input(
      "The rule {.val interval} selects by {.arg fdr} alone, and {.val marker} by {.arg p}."
    )
  }
  study <- scan$study
  positions_like_genes(study) %||% abort_input(
    "Without gene positions in the unit of the map, loci have no candidates.",
    i = "Give {.arg genes} to {.fn make_study}, or your own table of loci to {.fn fit_eqed}."
  )
  if (missing(window)) {
    window <- default_gene_window(study)
  }
  fdr <- if (!missing(fdr) || is.null(lod)) fdr
  if (!is.null(hotspots)) {
    hotspots <- as_hotspots(hotspots, study$markers)
    links <- if (method == "marker") {
      linked_markers(scan, which(!is.na(hotspot_of_markers(study$markers, hotspots))), p, threads)
    } else {
      trans_peaks(scan, select_peaks(scan, fdr, lod))
    }
    hotspot_loci(scan, links, hotspots, window)
  } else if (method == "marker") {
    marker_loci(scan, p, window, threads)
  } else {
    interval_loci(scan, select_peaks(scan, fdr, lod))
  }
}

interval_loci <- function(scan, peaks) {
  markers <- scan$study$markers
  pos <- positions_like_genes(scan$study)
  genes <- genes_between(
    scan$study, markers$chr[peaks$row], pos[peaks$first_row], pos[peaks$last_row]
  )
  loci_table(scan, peaks, markers$marker[peaks$row], genes)
}

marker_loci <- function(scan, p, window, threads) {
  study <- scan$study
  first_twin <- first_identical_markers(study)
  genes <- split(gene_names(study$genes), first_twin[nearest_markers(study, window)])
  rows <- as.integer(names(genes))
  links <- linked_markers(scan, rows, p, threads)
  loci_table(scan, links, study$markers$marker[links$row], genes[match(links$row, rows)])
}

hotspot_loci <- function(scan, links, hotspots, window) {
  links <- keep_rows(links, order(-links$lod))
  inside <- lapply(seq_len(nrow(hotspots)), function(row) {
    linked <- which(in_hotspot(scan$study$markers, hotspots[row, ], links$row))
    linked[!duplicated(links$trait[linked])]
  })
  hotspot <- rep(seq_along(inside), lengths(inside))
  loci_table(
    scan, keep_rows(links, unlist(inside)), as_names(hotspots$hotspot)[hotspot],
    genes_under_hotspots(scan$study, hotspots, window)[hotspot]
  )
}

hotspot_of_markers <- function(markers, hotspots) {
  hotspot_of(data.frame(row = seq_len(nrow(markers))), hotspots, markers)
}

# `links` has the trait, marker row and LOD of each locus, and `genes` lists its candidates.
loci_table <- function(scan, links, names, genes) {
  check_candidate_count(sum(as.double(lengths(genes))))
  p <- pmax(exp(pointwise_log_p(scan, links)), .Machine$double.xmin)
  targets <- scan$traits[links$trait]
  sorted <- order(targets, p, names, method = "radix")
  link <- rep(sorted, lengths(genes)[sorted])
  data.frame(
    target = targets[link], locus = names[link],
    gene = as.character(unlist(genes[sorted], use.names = FALSE)), p = p[link]
  )
}

check_candidate_count <- function(count) {
  check_size(count, "candidates", "The candidates", "Use a stricter threshold, or fewer traits.")
}

# Every trait and marker among `rows` with a pointwise p-value of at most `p`.
linked_markers <- function(scan, rows, p, threads) {
  traits <- seq_along(scan$traits)
  blocks <- split(traits, ceiling(traits / max(1, 4e6 %/% nrow(scan$study$markers))))
  found <- 0
  links <- lapply(blocks, function(block) {
    lods <- if (is.null(scan$lod)) {
      scan_again(scan, scan$traits[block], keep_lod = TRUE, threads)$lod[rows, , drop = FALSE]
    } else {
      scan$lod[rows, block, drop = FALSE]
    }
    cells <- which(lods > lods_short_of(scan, block, rows, p), arr.ind = TRUE, useNames = FALSE)
    links <- data.frame(trait = block[cells[, 2]], row = rows[cells[, 1]], lod = lods[cells])
    check_candidate_count(found <<- found + nrow(links))
    keep_rows(links, pointwise_log_p(scan, links) <= log(p))
  })
  list2DF(do.call(Map, c(list(c), unname(links))))
}

# For each marker and trait, a LOD a little short of `p`, below which no p-value need be computed.
lods_short_of <- function(scan, traits, rows, p) {
  regions <- region_names(scan$study$markers, rows)
  cells <- expand.grid(row = rows[!duplicated(regions)], trait = traits)
  short <- numeric(nrow(cells))
  for (step in 2^(6:-4)) {
    cells$lod <- short + step
    further <- which(suppressWarnings(pointwise_log_p(scan, cells)) > log(p))
    short[further] <- cells$lod[further]
  }
  matrix(short, ncol = length(traits))[match(regions, unique(regions)), , drop = FALSE]
}
