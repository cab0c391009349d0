# The affinities of each genotype at a marker, by least squares with the activities held fixed.

# A fit's `expression`, `activities` and `links`, without factors that have no activity. `table`
# lists the links, gene by gene.
affinity_model <- function(fit) {
  values <- activities(fit)[, active_factors(fit), drop = FALSE]
  table <- fitted_links(fit)[c("regulator", "target", "weight")]
  table <- keep_rows(table, table$regulator %in% colnames(values))
  if (nrow(table) == 0) {
    abort_input("No factor of the fit has a target.")
  }
  table <- keep_rows(table, order(table$target, table$regulator, method = "radix"))
  genes <- unique(table$target)
  list(
    expression = fit$study$traits[, genes, drop = FALSE], activities = values,
    links = link_pattern(table, colnames(values), genes), table = table
  )
}

# A function of a marker's row and some genes, which gives the `weight` and `se` of their `links` as
# matrices of classes by links. With `by_founder`, the classes are the founders' alleles.
affinity_fitter <- function(study, model, by_founder, threads) {
  individual <- match(study$samples$id, study$ids)
  inputs <- lapply(study$genotypes$regions, function(region) {
    covariates <- c(sample_covariates(study), list(region$strata[individual]))
    c(model, list(
      covariates = covariate_basis(covariates, length(individual))[, -1, drop = FALSE],
      individuals = if (anyDuplicated(individual)) {
        match(individual, unique(individual)) - 1L
      } else {
        integer()
      }
    ))
  })
  links_of <- split(
    seq_len(nrow(model$table)), factor(model$table$target, colnames(model$expression))
  )
  execution <- new_execution(threads, "Estimating affinities", parent.frame())
  function(row, genes) {
    place <- locate_markers(study, row)
    classes <- place$region$probabilities[individual, , place$positions]
    colnames(classes) <- rownames(place$region$founders)
    if (by_founder) {
      classes <- classes %*% place$region$founders
    }
    fitted <- cpp_class_affinities(inputs[[place$name]], classes, genes - 1L, execution)
    c(fitted, list(classes = classes, links = unlist(links_of[genes], use.names = FALSE)))
  }
}

marker_row <- function(study, marker) {
  check_genotyped(study)
  check_string(marker)
  match(resolve_names(marker, study$markers$marker, "marker", "marker"), study$markers$marker)
}

affinities_by_genotype <- function(fit, marker) {
  row <- marker_row(fit$study, marker)
  model <- affinity_model(fit)
  fitted <- affinity_fitter(fit$study, model, FALSE, NULL)(row, seq_len(ncol(model$expression)))
  present <- colSums(fitted$classes) >= least_class_count
  link <- rep(fitted$links, each = sum(present))
  known <- function(values) replace(c(values[present, ]), is.nan(values[present, ]), NA)
  table <- data.frame(
    regulator = model$table$regulator[link], target = model$table$target[link],
    genotype = colnames(fitted$classes)[present], weight = known(fitted$weight),
    se = known(fitted$se)
  )
  keep_rows(table, order(table$regulator, method = "radix"))
}

# Each link's affinity in the `first` and `last` genotype, and the `z` of their difference. Among
# many founders, these are the two that differ most.
affinity_changes <- function(fitted, model) {
  weights <- fitted$weight
  links <- keep_rows(model$table, fitted$links)
  ends <- list(1, 2)
  if (nrow(weights) > 2) {
    strength <- t(weights) * ifelse(links$weight < 0, -1, 1)
    ends <- lapply(
      c(-1, 1), function(side) max.col(replace(side * strength, is.na(strength), -Inf), "first")
    )
  }
  at <- lapply(ends, cbind, seq_len(ncol(weights)))
  # A backcross sees only half of the way to the other founder.
  span <- if (max(fitted$classes[, -1]) < 0.75) 0.5 else 1
  change <- weights[at[[2]]] - weights[at[[1]]]
  links$first <- weights[at[[1]]]
  links$last <- links$first + span * change
  links$z <- change / sqrt(fitted$se[at[[1]]]^2 + fitted$se[at[[2]]]^2)
  links
}

# The `effect` of each peak of an affinity scan, and for a local one its `regulator`.
affinity_effects <- function(scan, peaks, threads) {
  model <- scan$settings$affinities
  local <- scan$method == "local_affinity"
  owner <- if (local) "target" else "regulator"
  fit_at <- affinity_fitter(scan$study, model, TRUE, threads)
  gene_of_link <- match(model$table$target, colnames(model$expression))
  genes_of <- split(gene_of_link, factor(model$table[[owner]], scan$traits))
  effect <- rep(NA_real_, nrow(peaks))
  regulator <- rep(NA_character_, nrow(peaks))
  for (here in split(seq_len(nrow(peaks)), peaks$row)) {
    genes <- unique(unlist(genes_of[peaks$trait[here]], use.names = FALSE))
    links <- affinity_changes(fit_at(peaks$row[here[1]], genes), model)
    links <- keep_rows(links, order(-abs(links$z), na.last = NA))
    change <- links$last - links$first
    traits <- scan$traits[peaks$trait[here]]
    if (local) {
      effect[here] <- change[match(traits, links$target)]
      regulator[here] <- links$regulator[match(traits, links$target)]
    } else {
      effect[here] <- sqrt(tapply(change^2, factor(links$regulator, traits), mean))
    }
  }
  list(effect = effect, df = peaks$df, regulator = if (local) regulator)
}
