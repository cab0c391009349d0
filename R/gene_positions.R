# Where genes lie on the map, and which lie at a place.

# The markers' positions in the unit of the genes' positions, or NULL if the map lacks that unit.
positions_like_genes <- function(study) {
  if (is.null(study$markers) || all(is.na(study$genes$end))) {
    return(NULL)
  }
  markers <- study$markers
  # Beside a physical map, small gene positions could be in Mb as well as in cM.
  pos <- if (all(is.na(markers$bp))) markers$pos else interpolate_along(markers, markers$bp)
  is_bp <- function(positions) max(positions, na.rm = TRUE) > shortest_physical_map
  if (is_bp(study$genes$end) == is_bp(pos)) pos
}

# For each stretch, the genes that overlap it, in the order of the genome.
genes_between <- function(study, chr, start, end, window = 0) {
  genes <- keep_rows(study$genes, order(study$genes$start))
  names <- gene_names(genes)
  on_chromosome <- split(seq_along(names), factor(genes$chr, unique(study$markers$chr)))
  unname(Map(function(rows, low, high) {
    names[rows[which(genes$end[rows] >= low & genes$start[rows] <= high)]]
  }, on_chromosome[chr], pmin(start, end) - window, pmax(start, end) + window))
}

# For each row of a table from as_hotspots(), whose bounds are in the unit of the map.
genes_under_hotspots <- function(study, hotspots, window) {
  pos <- positions_like_genes(study)
  like_genes <- function(bounds) {
    if (identical(pos, study$markers$pos)) {
      return(bounds)
    }
    vapply(seq_along(bounds), function(at) {
      rows <- which(study$markers$chr == hotspots$chr[at])
      places <- data.frame(chr = hotspots$chr[at], pos = c(bounds[at], study$markers$pos[rows]))
      interpolate_along(places, c(NA, pos[rows]))[1]
    }, 0)
  }
  genes_between(study, hotspots$chr, like_genes(hotspots$start), like_genes(hotspots$end), window)
}

# The row of each gene's nearest marker, or NA if that is further than `window` from the gene.
nearest_markers <- function(study, window = Inf, usable = TRUE) {
  genes <- study$genes
  pos <- replace(positions_like_genes(study), !usable, NA)
  nearest <- rep(NA_integer_, nrow(genes))
  for (rows in chromosome_rows(study$markers)) {
    own <- which(genes$chr == study$markers$chr[rows[1]])
    rows <- rows[order(pos[rows], na.last = NA)]
    borders <- (pos[rows[-1]] + pos[utils::head(rows, -1)]) / 2
    nearest[own] <- rows[findInterval((genes$start[own] + genes$end[own]) / 2, borders) + 1]
  }
  distance <- pmax(genes$start - pos[nearest], pos[nearest] - genes$end)
  replace(nearest, which(distance > window), NA)
}

# For each marker, the row at which its run of adjacent markers with the same genotypes starts.
first_identical_markers <- function(study) {
  starts <- !duplicated(study$markers$chr)
  rows <- region_rows(study$markers)
  for (region in names(rows)) {
    values <- study$genotypes$regions[[region]]$probabilities
    changes <- vapply(seq_along(rows[[region]]), function(at) {
      any(values[, , at] != values[, , max(at - 1, 1)])
    }, NA)
    starts[rows[[region]][changes]] <- TRUE
  }
  which(starts)[cumsum(starts)]
}

# How far outside a hotspot, or from its marker, a gene still counts: 10 kb or 2.5 cM.
default_gene_window <- function(study) {
  if (max(positions_like_genes(study), na.rm = TRUE) > shortest_physical_map) 10000 else 2.5
}

genes_of_peaks <- function(scan, peaks) {
  lapply(scan$study$genes, `[`, match(scan$traits[peaks$trait], scan$study$genes$trait))
}

default_cis_window <- function(study) {
  sum(chromosome_lengths(study$markers, positions_like_genes(study)), na.rm = TRUE) / 500
}

cis_or_trans <- function(scan, peaks, window = NULL) {
  markers <- scan$study$markers
  pos <- positions_like_genes(scan$study)
  if (is.null(pos)) {
    return(rep(NA_character_, nrow(peaks)))
  }
  window <- window %||% default_cis_window(scan$study)
  gene <- genes_of_peaks(scan, peaks)
  chr <- markers$chr[peaks$row]
  near <- gene$end >= pmin(pos[peaks$first_row], pos[peaks$last_row], pos[peaks$row] - window) &
    gene$start <= pmax(pos[peaks$first_row], pos[peaks$last_row], pos[peaks$row] + window)
  # A chromosome that only the map has could be one that only the genes have, under another name.
  unknown <- is.na(gene$start) | (!gene$chr %in% markers$chr & !chr %in% scan$study$genes$chr)
  replace(c("trans", "cis")[(gene$chr == chr & near) + 1], unknown, NA)
}
