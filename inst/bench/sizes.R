# Seconds for every exported function on a small study, on the papers' size, on ten times their
# genes, and on other designs. Each runs in a process of its own. Linux only.
# Run from the package's folder: Rscript inst/bench/sizes.R [design ...]
source("inst/bench/helpers.R")

designs <- list(
  small = list(n_individuals = 50, n_markers = 100, n_traits = 200, n_regulators = 5),
  usual = list(),
  genes_x10 = list(n_traits = 60000, n_regulators = 100),
  f2 = list(cross_type = "f2"),
  founders_8 = list(founders = 8, n_individuals = 200, n_markers = 1000, n_traits = 2000),
  times_200 = list(times = 1:200, n_chr = 2, n_traits = 200, n_regulators = 5),
  missing = list(missing = 0.05, missing_genotypes = 0.05)
)

# Genes follow a network, whose regulators' QTLs make hotspots.
design_tables <- function(n_individuals = 112, n_markers = 3000, n_traits = 6000, n_regulators = 50,
                          founders = 2, n_chr = 16, ...) {
  set.seed(1)
  study <- simulate_study(
    n_individuals, n_markers, n_traits, n_chr = n_chr, chr_length = 300,
    n_regulators = n_regulators,
    linked = 0.3, effect = 2.5, ...
  )
  genes <- colnames(study$traits)
  home <- study$markers[sort(sample.int(n_markers, n_traits, TRUE)), ]
  list(
    genotypes = if (founders == 2) dosages_of(study) else founder_probabilities(study, founders),
    traits = data.frame(study$samples[-1], study$traits),
    markers = study$markers[c("marker", "chr", "pos")],
    genes = data.frame(gene = genes, chr = home$chr, start = home$pos),
    clinical = data.frame(
      id = study$ids,
      study$traits[match(study$ids, study$samples$id), 1:3] + rnorm(3 * n_individuals)
    ) |>
      setNames(c("id", "weight", "length", "yield")),
    network = study$truth$network,
    ppi = data.frame(
      a = sample(c(genes, study$truth$network$regulator), 5 * n_traits, TRUE),
      b = sample(genes, 5 * n_traits, TRUE)
    )
  )
}

# Splits each of two alleles among several founders, anew at each crossover, and blurs the result.
founder_probabilities <- function(study, founders) {
  dosages <- dosages_of(study)
  founder <- t(apply(dosages, 1, function(alleles) {
    runs <- rle(alleles)
    rep(2 * sample.int(founders / 2, length(runs$values), TRUE) - runs$values, runs$lengths)
  }))
  chromosomes <- factor(study$markers$chr, unique(study$markers$chr))
  arrays <- lapply(split(seq_len(ncol(dosages)), chromosomes), function(columns) {
    weights <- aperm(outer(founder[, columns], seq_len(founders), "=="), c(1, 3, 2))
    weights <- weights + runif(length(weights), 0, 0.01)
    dimnames(weights) <- list(
      study$ids, strrep(LETTERS[seq_len(founders)], 2), colnames(dosages)[columns]
    )
    sweep(weights, c(1, 3), apply(weights, c(1, 3), sum), "/")
  })
  structure(
    arrays, class = c("calc_genoprob", "list"), crosstype = "riself8",
    alleles = LETTERS[seq_len(founders)], is_x_chr = vapply(arrays, function(x) FALSE, NA)
  )
}

# Each step may use the results of those before it, under their names. Steps that are meant to take
# minutes get fewer permutations, traits or iterations, the same in every design.
steps <- alist(
  study = make_study(genotypes, traits, markers, genes, clinical),
  subset = subset(study, chr = 1:8),
  as_cross = if (is.matrix(genotypes)) as_cross(study),
  scan = if (is.null(traits$time)) scan_eqtl(study) else scan_temporal(study),
  eqtls = find_eqtls(scan),
  all_peaks = as.data.frame(scan),
  fit_effects = fit_effects(study, eqtls$trait[1], eqtls$marker[1]),
  to_qtl = list(
    as_scanone(scan, eqtls$trait[1]), as_scanoneperm(scan), as_scan1(scan, eqtls$trait[1]),
    as_scan1perm(scan)
  ),
  plot_scan = plot(scan),
  found_hotspots = find_hotspots(scan),
  hotspots = if (nrow(found_hotspots) > 0) {
    found_hotspots
  } else {
    find_hotspots(scan, method = "poisson")
  },
  find_causal_genes = find_causal_genes(scan, hotspots),
  test_causality = test_causality(study, eqtls$trait, rev(eqtls$trait), eqtls$marker),
  test_enrichment = test_enrichment(find_eqtls(scan, hotspots = hotspots), network),
  as_network = as_network(ppi),
  trim_network = trim_network(network, study),
  nca = fit_nca(study, network),
  summary_nca = summary(nca),
  coef_at_marker = coef(nca, hotspots$marker[1]),
  add_traits = add_traits(study, activities(nca)),
  scan_activities = scan_activities(nca),
  global_affinities = scan_affinities(
    nca, "global", n_perm = 16, traits = colnames(nca$weights)[1:5]
  ),
  local_affinities = scan_affinities(
    nca, "local", n_perm = 16, traits = rownames(nca$weights)[1:150]
  ),
  fit_factors = fit_factors(study, network, restarts = 2, iterations = 30),
  scan_interactions = scan_interactions(study, "weight", n_perm = 5),
  loci = find_loci(scan, hotspots = hotspots),
  eqed = fit_eqed(study, loci[loci$target %in% head(unique(loci$target), 200), ], network, ppi),
  find_directions = find_directions(eqed),
  find_pathways = find_pathways(eqed, summary(eqed)$target[1]),
  fit_cqtl = if (is.matrix(genotypes)) {
    fit_cqtl(study, head(eqtls[!duplicated(eqtls$trait), ], 100), iterations = 2000)
  },
  explanation = explain_hotspots(scan, hotspots, activities = nca, eqed = eqed),
  plot_hotspot = plot_hotspot(explanation)
)

measure <- function(path, steps) {
  source("inst/bench/helpers.R", local = TRUE)
  grDevices::pdf(NULL)
  results <- list2env(readRDS(path))
  seconds <- mapply(names(steps), steps, FUN = function(name, step) {
    tryCatch(
      seconds_of(function() assign(name, suppressWarnings(eval(step, results)), results)),
      error = function(error) {
        message(name, ": ", conditionMessage(error))
        NA
      }
    )
  })
  c(seconds, peak_megabytes = peak_megabytes())
}

chosen <- commandArgs(trailingOnly = TRUE)
path <- tempfile()
print(round(digits = 2, sapply(designs[if (length(chosen) > 0) chosen else TRUE], function(design) {
  saveRDS(do.call(design_tables, design), path, compress = FALSE)
  callr::r(measure, list(path, steps), show = TRUE)
})))
