# Where under a hotspot its cause lies, from all its traits together.

# For each hotspot that has trans traits: its `name`, their `peaks`, the `rows` of its markers and
# of the `best`, and its `genes` with their `lod_drop`.
locate_hotspots <- function(scan, hotspots, peaks) {
  markers <- scan$study$markers
  places <- lapply(seq_len(nrow(hotspots)), function(row) {
    own <- keep_rows(peaks, in_hotspot(markers, hotspots[row, ], peaks$row))
    if (nrow(own) > 0) locate_hotspot(scan, hotspots[row, ], own)
  })
  empty <- lengths(places) == 0
  if (any(empty)) {
    note("No trait links in trans to hotspot {some(hotspots$hotspot[empty], 10)}.")
  }
  places[!empty]
}

locate_hotspot <- function(scan, hotspot, peaks) {
  study <- scan$study
  markers <- study$markers
  # Bins have arbitrary edges, so the joint interval may reach somewhat beyond them.
  reach <- 2 * default_bin(study)
  distance <- pmax(hotspot$start - markers$pos, markers$pos - hotspot$end)
  near <- which(markers$chr == hotspot$chr & distance <= reach)
  rows <- with_flanks(markers, near)
  lods <- joint_lods(scan, scan$traits[peaks$trait], rows)
  inside <- rows[in_hotspot(markers, hotspot, rows)]
  supported <- near[lods[match(near, rows)] >= max(lods[match(inside, rows)]) - 2]
  spanned <- with_flanks(markers, c(inside, supported))
  lods <- lods[match(spanned, rows)]

  pos <- positions_like_genes(study)[spanned]
  names <- union(
    genes_between(study, hotspot$chr, min(pos), max(pos))[[1]],
    genes_under_hotspots(study, hotspot, default_gene_window(study))[[1]]
  )
  genes <- keep_rows(study$genes, match(sort(names, method = "radix"), gene_names(study$genes)))
  best <- gene_lods(genes, cummax(pos), lods)
  top <- spanned[lods == max(lods)]
  list(
    name = hotspot$hotspot, peaks = peaks, rows = spanned,
    best = c(
      intersect(match(hotspot$marker, markers$marker), spanned), top[ceiling(length(top) / 2)]
    )[1],
    genes = data.frame(
      gene = gene_names(genes), symbol = genes$symbol, chr = genes$chr,
      pos = (genes$start + genes$end) / 2, lod_drop = pmax(max(lods) - best, 0),
      span = if (all(genes$end > genes$start)) genes$end - genes$start else rep(1, nrow(genes))
    )
  )
}

# The highest LOD along each gene. Between two markers it is the likelihood that changes linearly,
# as it does when one crossover separates them.
gene_lods <- function(genes, pos, lods) {
  likelihoods <- 10^pmax(lods - max(lods), -300)
  between <- function(at) {
    if (pos[1] == pos[length(pos)]) return(rep(1, length(at)))
    stats::approx(pos, likelihoods, at, rule = 2, ties = max)$y
  }
  within <- vapply(seq_len(nrow(genes)), function(gene) {
    max(likelihoods[pos >= genes$start[gene] & pos <= genes$end[gene]], 0)
  }, 0)
  max(lods) + log10(pmax(between(genes$start), between(genes$end), within))
}

# The run of rows that holds `rows`, and one more on each side within the chromosome.
with_flanks <- function(markers, rows) {
  own <- which(markers$chr == markers$chr[rows[1]])
  own[own >= min(rows) - 1 & own <= max(rows) + 1]
}

# Wilks' LOD of the traits' leading principal components. A sum of the traits' own LODs would count
# their shared noise many times.
joint_lods <- function(scan, traits, rows) {
  model <- joint_model(scan, sort(traits, method = "radix"), rows)
  count <- max(1, min(20, (nrow(model$features) - ncol(model$covariates)) %/% 10))
  decomposition <- svd(model$features, nu = min(count, dim(model$features)), nv = 0)
  kept <- decomposition$d[seq_len(ncol(decomposition$u))] > 1e-8 * decomposition$d[1]
  components <- decomposition$u[, kept, drop = FALSE]
  apply(model$designs, 3, function(design) {
    left <- qr.resid(qr(cbind(model$covariates, design)), components)
    -nrow(left) / 2 * log10(max(det(crossprod(left)), 1e-12))
  })
}

# By individual: the `covariates`, the `designs` of some markers, and as `features` the standardised
# traits, or the terms of their curves, less the covariates. A missing value counts as the mean.
joint_model <- function(scan, traits, rows) {
  data <- trait_data(scan$study, scan$settings, traits)
  place <- locate_markers(scan$study, rows)
  covariates <- null_covariates(place$region, place$name == "X", data)
  coding <- coding_matrix(place$region, scan$settings$coding, data$individuals)

  sampled <- data$rows >= 0
  values <- data$values[data$rows[sampled] + 1, data$columns + 1, drop = FALSE]
  time <- data$time_index[sampled] + 1
  values <- centred(remove_sample_means(values, data.frame(time = data$times[time])))
  values[is.na(values)] <- 0
  values <- in_units_of(values, sqrt(colSums(values^2)))
  features <- do.call(rbind, lapply(seq_len(nrow(data$basis)), function(term) {
    rowsum(values * data$basis[term, time], col(sampled)[sampled])
  }))
  features <- matrix(features, nrow(covariates))
  list(
    covariates = covariates, features = features - covariates %*% crossprod(covariates, features),
    designs = marker_designs(place$region, place$positions, data$individuals, coding)
  )
}
