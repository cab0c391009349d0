# What expression says about the genes under a hotspot. Each figure is ranked among other genes,
# which makes it a p-value that allows for the study's size and hidden factors.

# Enough to tell the best mediator in a thousand.
background_genes <- 2000

# The `cis_lods` of all placed traits, 0 without a peak, and some `traits` from all over the study.
expression_background <- function(scan) {
  type <- cis_or_trans(scan, scan$peaks)
  cis <- scan$peaks$lod[type %in% "cis"]
  traits <- sort(scan$traits, method = "radix")
  list(
    cis_lods = c(cis, numeric(length(unique(scan$peaks$trait[!is.na(type)])) - length(cis))),
    traits = evenly_chosen(traits, background_genes)
  )
}

evenly_chosen <- function(names, count) {
  names[unique(ceiling(seq_len(count) * length(names) / count))]
}

# The share of the background that is at least as large. Ties count half.
rank_p <- function(values, background) {
  background <- sort(background)
  below <- findInterval(values, background) + findInterval(values, background, left.open = TRUE)
  (length(background) - below / 2 + 0.5) / (length(background) + 1)
}

expression_evidence <- function(scan, place, background, threads) {
  genes <- place$genes$gene
  targets <- sort(scan$traits[place$peaks$trait], method = "radix")
  scanned <- intersect(genes, scan$traits)
  own <- match(genes, scanned)
  lods <- if (length(scanned) > 0) {
    apply(scan_lods(scan, scanned)[place$rows, , drop = FALSE], 2, max)
  }
  cis_lod <- as.double(lods)[own]

  others <- setdiff(background$traits, c(scanned, targets))
  # Lags tell a cause from a bystander better than any correlation, but cost more for each gene.
  lagged <- scan$settings$temporal
  if (lagged) {
    others <- evenly_chosen(others, background_genes / 10)
  }
  pairs <- pairs_of(c(scanned, others[lagged]), targets, scan$study$markers$marker[place$best])
  settings <- causality_settings(forward_models, coding = scan$settings$coding, threads = threads)
  calls <- tally_calls(pairs, fit_pairs(scan$study, pairs, settings), settings$models)
  mediation <- if (lagged) {
    stats::setNames((calls$n_causal + calls$n_partial / 2) / calls$n_tested, calls$trait)
  } else {
    # A gene that is one of the traits would mostly predict itself.
    traits <- union(c(scanned, others), targets)
    replace(pooled_mediation(scan, place$best, traits, targets), targets, NA)
  }
  data.frame(
    cis_lod = cis_lod, cis_p = rank_p(cis_lod, background$cis_lods),
    keep_rows(calls[c("n_causal", "n_partial", "n_tested")], match(genes, calls$trait)),
    mediation_p = rank_p(unname(mediation[scanned])[own], mediation[others])
  )
}

# The causality test's question, asked of all targets at once: does a trait predict them once the
# genotype is known? This is its partial correlation with their sum, weighted by the marker's
# effects. It is positive if it agrees with the marker's own effect on the trait.
pooled_mediation <- function(scan, row, traits, targets) {
  model <- joint_model(scan, traits, row)
  residuals <- qr.resid(qr(cbind(model$covariates, model$designs[, , 1])), model$features)
  effects <- model$features - residuals
  columns <- match(targets, traits)
  weights <- svd(effects[, columns, drop = FALSE], nu = 0, nv = 1)$v
  along <- function(values) c(crossprod(values, values[, columns, drop = FALSE] %*% weights))
  stats::setNames(along(residuals) / sqrt(colSums(residuals^2)) * sign(along(effects)), traits)
}
