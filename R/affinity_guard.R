# Beside a strong eQTL, the few recombinants are outliers in both expression and activity, and bend
# the slope of their genotype class. Permutations cannot show that, since they remove the eQTL. So
# significance comes from a second model, which has the QTLs of genes and activities in its null.

# QTLs count from the first LOD, and with their flanks from the second, up to this many markers.
guarding_lod <- 3
flanked_lod <- 8
most_guards <- 6
# Many founders take many columns for each marker, and so get fewer markers.
most_guard_columns <- 12

# The plain model's scan, with the second model's `lod_adjusted` and permutations.
guarded_scan <- function(study, settings, traits, n_perm, keep_lod, threads) {
  scan <- new_scan(study, settings, traits, 0, keep_lod, threads)
  guards <- strong_eqtls(study, settings$affinities, settings$coding, threads)
  settings$affinities <- with_guards(settings$affinities, guards, study, settings$coding)
  adjusted <- without_notes(new_scan(study, settings, scan$traits, n_perm, FALSE, threads))

  lods <- adjusted$peaks$lod[same_peaks(scan$peaks, adjusted$peaks, study$markers)]
  scan$peaks$lod_adjusted <- replace(lods, is.na(lods), 0)
  scan$regions <- Map(function(plain, region) {
    region$permuted_traits <- region$traits
    fitted <- c("n", "observations", "null_rank", "dimension")
    region$traits[fitted] <- plain$traits[fitted]
    region
  }, scan$regions, adjusted$regions)
  scan[c("n_perm", "shuffles")] <- adjusted[c("n_perm", "shuffles")]
  scan$permuted_settings <- settings
  scan$peaks$q <- peak_q_values(scan)
  scan
}

# The `gene` and `row` of the strongest QTLs of each gene, and of its regulators' activities.
strong_eqtls <- function(study, model, coding, threads) {
  study$traits <- cbind(model$expression, model$activities)
  colnames(study$traits) <- seq_len(ncol(study$traits))
  settings <- list(method = "lm", coding = coding, temporal = FALSE)
  scan <- without_notes(run_engine(study, settings, colnames(study$traits), FALSE, threads))
  peaks <- scan$peaks
  genes <- seq_len(ncol(model$expression))
  sources <- data.frame(
    gene = c(genes, rep(genes, lengths(model$links$of_gene))),
    trait = c(genes, length(genes) + 1L + unlist(model$links$of_gene))
  )
  peaks <- keep_rows(peaks, peaks$lod >= guarding_lod)
  # The variant lies between markers, so a strong one needs those on either side too.
  strong <- keep_rows(peaks, peaks$lod >= flanked_lod)
  peaks <- merge(sources, data.frame(
    trait = c(peaks$trait, strong$trait, strong$trait),
    row = c(peaks$row, strong$first_row, strong$last_row),
    lod = c(peaks$lod, rep(strong$lod / 2, 2))
  ))
  peaks <- unique(peaks[order(peaks$gene, -peaks$lod, peaks$row), c("gene", "row")])
  most <- min(most_guards, max(most_guard_columns %/% scan$regions[[1]]$contrasts, 1))
  keep_rows(peaks, sequence(rle(peaks$gene)$lengths) <= most)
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
  model$activities <- cbind(model$activities, do.call(cbind, designs), deparse.level = 0)
  model
}
