#' Scan for variants that change promoter affinities
#'
#' Asks whether genes respond to their regulators' activities with other slopes in each genotype
#' (Ye et al. 2009). The activities stay as fitted. A variant that changes an activity itself is
#' found by [scan_activities()].
#'
#' A gene's null model has the genotype, the covariates, the activities of all its regulators, and
#' the square of each activity under test. Without the squares, a curved response to an activity
#' that links to the marker would pass for a change of affinity. A gene is skipped if the null model
#' fits it exactly, or if the test would leave it fewer than 5 degrees of freedom.
#'
#' LODs of different genes or regulators have different degrees of freedom, and cannot be compared.
#' Peaks are therefore ranked, and the false discovery rate is estimated, by their p-values. A local
#' p-value is that of the F test. A global one is from the gamma distribution with the mean and
#' variance of the regulator's permuted LODs, and is `NA` without permutations. With several samples
#' of an individual, a local `p` is too small, but `q` and `p_genome` hold.
#'
#' Next to a strong eQTL, recombinants can feign a change of slope. The permutations, and the peaks'
#' `lod_adjusted`, therefore come from a null model that also has up to six markers: those of the
#' QTLs of the gene and of its regulators. `q` and `p_genome` rest on the lower of the two LODs.
#'
#' @inheritParams scan_eqtl
#' @param fit A fit from [fit_nca()] or [fit_factors()], to a study with genotypes.
#' @param scope `"global"` tests each regulator on all its targets at once, and sums their LODs. A
#'   change that scales all its affinities alike is part of the activity, and is not found.
#'   `"local"` tests each gene for all its regulators at once, at its cis markers. Its LOD is 0
#'   elsewhere. If no gene has a position, all markers are tested.
#' @param test `"joint"` leaves the genotype and the squares out of the null model, so that a plain
#'   shift in expression counts too. This is closest to the paper, and calls most eQTLs.
#' @param traits Names of regulators, or for a local scan of genes. By default, all.
#' @param cis_window Cis markers are those this close to a gene, and its nearest one. The unit and
#'   default are as in [find_eqtls()].
#' @return A `qtlmech_scan`, whose traits are regulators or genes. For it, the `effect` of
#'   [find_eqtls()] is a change of affinity from the first homozygous class to the last, in an
#'   additive model. In a global scan it is the root mean square over targets.
#'   In a local scan it is that of the gene's most clearly changed `regulator`.
#' @seealso `coef(fit, marker = )` in [activities()], for the affinities of each genotype.
#' @examples
#' set.seed(1)
#' study <- simulate_study(n_traits = 100, n_regulators = 4, interacting = 0.05)
#' fit <- fit_nca(study, study$truth$network, threads = 2)
#' find_eqtls(scan_affinities(fit, "local", n_perm = 50, threads = 2))
#' study$truth$interactions
#' @export
scan_affinities <- function(fit, scope = c("global", "local"), test = c("affinity", "joint"),
                            n_perm = 1000, traits = NULL, coding = "genotypic", cis_window = NULL,
                            keep_lod = NULL, threads = NULL) {
  check_fit(fit)
  check_genotyped(fit$study)
  scope <- choose_one(scope, c("global", "local"))
  check_number(n_perm, whole = TRUE)
  check_number(cis_window, optional = TRUE)
  model <- affinity_model(fit)
  model$joint <- choose_one(test, c("affinity", "joint")) == "joint"
  with_notes({
    if (scope == "global") {
      study <- activity_study(fit)
    } else {
      study <- keep_traits(fit$study, colnames(model$expression))
      study["clinical"] <- list(NULL)
      model$cis_rows <- cis_rows(study, cis_window)
    }
    settings <- list(
      method = paste0(scope, "_affinity"), coding = choose_one(coding, codings), temporal = FALSE,
      affinities = model
    )
    run_scan <- if (model$joint) new_scan else guarded_scan
    run_scan(study, settings, traits, n_perm, keep_lod, threads)
  })
}

tests_affinities <- function(settings) {
  !is.null(settings$affinities)
}

# Each trait's first and last cis marker, as rows of the map. NULL if no gene has a position.
cis_rows <- function(study, window) {
  pos <- positions_like_genes(study)
  if (is.null(pos)) {
    note("Genes have no positions on the map, so each is tested at all markers.")
    return(NULL)
  }
  window <- window %||% default_cis_window(study)
  genes <- study$genes[match(colnames(study$traits), study$genes$trait), ]
  rows <- mapply(function(own, start, end) {
    distance <- pmax(start - pos[own], pos[own] - end)
    if (all(is.na(distance))) {
      return(c(NA_integer_, NA))
    }
    range(own[which(distance <= max(window, min(distance, na.rm = TRUE)))])
  }, chromosome_rows(study$markers)[genes$chr], genes$start, genes$end, USE.NAMES = FALSE)
  t(rows)
}

# As interaction_data(), with the activities as modifiers and all genes in `values`.
affinity_data <- function(study, traits, settings) {
  model <- settings$affinities
  study$traits <- model$expression
  size <- dim(model$activities)
  data <- interaction_data(
    study, colnames(study$traits), array(model$activities, c(size[1], 1, size[2], 1))
  )
  local <- settings$method == "local_affinity"
  data$columns <- match(traits, colnames(if (local) model$expression else model$activities)) - 1L
  sizes <- if (local) {
    lengths(model$links$of_gene)
  } else {
    tabulate(unlist(model$links$of_gene) + 1, size[2])
  }
  c(data, model[c("links", "joint")], list(affinities_tested = sizes[data$columns + 1]))
}

# Genes by 2: where a region's tested markers start and end, counting from 0.
tested_markers <- function(model, rows) {
  limits <- model$cis_rows %||% matrix(range(rows), ncol(model$expression), 2, byrow = TRUE)
  ranges <- cbind(match(limits[, 1], rows) - 1L, match(limits[, 2], rows))
  replace(ranges, is.na(ranges), 0L)
}

report_untested <- function(scan, untested) {
  if (scan$method == "global_affinity") {
    note(
      "{length(untested)} regulator{?s} ha{?s/ve} LOD 0, as no target leaves anything to test:",
      "{some(untested)}."
    )
  } else {
    note(
      "{length(untested)} gene{?s} ha{?s/ve} LOD 0, for lack of a position on the map or of",
      "anything left to test: {some(untested)}."
    )
  }
}
