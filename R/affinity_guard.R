# Beside a strong eQTL, the few recombinants are outliers in both expression and activity, and bend
# the slope of their genotype class. Permutations cannot show that, since they remove the eQTL. So
# each peak must also hold with the genes' own eQTLs in the null model.

# A gene's eQTLs count from this LOD, and at most this many.
guarding_lod <- 4
most_guards <- 3

# Adds `lod_adjusted` to the peaks, and takes the q-values from the lower of the two LODs.
guard_against_eqtls <- function(scan, study, threads) {
  settings <- scan$settings
  guards <- strong_eqtls(study, settings$affinities, settings$coding, threads)
  scan$peaks$lod_adjusted <- scan$peaks$lod
  if (nrow(guards) == 0 || nrow(scan$peaks) == 0) {
    return(scan)
  }
  settings$affinities <- with_guards(settings$affinities, guards, study, settings$coding)
  again <- run_engine(scan$study, settings, scan$traits, FALSE, threads)$peaks
  adjusted <- again$lod[same_peaks(scan$peaks, again, study$markers)]
  scan$peaks$lod_adjusted <- replace(adjusted, is.na(adjusted), 0)
  if (scan$n_perm > 0) {
    scan$peaks$q <- peak_q_values(scan)
  }
  scan
}

# The `gene` and `row` of the strongest eQTLs of each gene, and of what the fit leaves of it.
strong_eqtls <- function(study, model, coding, threads) {
  links <- model$table
  fitted <- rowsum(
    t(model$activities)[links$regulator, , drop = FALSE] * links$weight, links$target
  )
  genes <- colnames(model$expression)
  study$traits <- cbind(model$expression, model$expression - t(fitted[genes, , drop = FALSE]))
  colnames(study$traits) <- seq_len(ncol(study$traits))
  settings <- list(method = "lm", coding = coding, temporal = FALSE)
  peaks <- without_notes(run_engine(study, settings, colnames(study$traits), FALSE, threads))$peaks
  peaks <- keep_rows(peaks, peaks$lod >= guarding_lod)
  peaks$gene <- (peaks$trait - 1) %% length(genes) + 1
  peaks <- unique(peaks[order(peaks$gene, -peaks$lod, peaks$row), c("gene", "row")])
  keep_rows(peaks, sequence(rle(peaks$gene)$lengths) <= most_guards)
}

# The markers' designs follow the activities, as further regulators that are never tested.
with_guards <- function(model, guards, study, coding) {
  rows <- unique(guards$row)
  individual <- match(study$samples$id, study$ids)
  designs <- lapply(
    rows, function(row) marker_modifier(study, row, coding)[individual, , drop = FALSE]
  )
  widths <- vapply(designs, ncol, 0L)
  columns <- split(ncol(model$activities) + seq_len(sum(widths)) - 1L, rep(seq_along(rows), widths))
  added <- split(
    columns[match(guards$row, rows)], factor(guards$gene, seq_len(ncol(model$expression)))
  )
  model$links$of_gene <- Map(
    function(own, more) c(own, unlist(more, use.names = FALSE)), model$links$of_gene, added
  )
  model$activities <- cbind(model$activities, do.call(cbind, designs))
  model
}
