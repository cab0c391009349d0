planted <- function(seed = 1, ...) {
  withr::local_seed(seed)
  study <- simulate_hotspots(n_genes = 900, n_chr = 3, effect = 2.5, ...)
  c(study$truth, list(study = study, scan = scan_eqtl(study, n_perm = 40)))
}

quiet_explanation <- function(scan, ..., seed = 1) {
  withr::local_seed(seed)
  suppressMessages(explain_hotspots(scan, ...))
}

explain_planted <- function(case, ...) {
  quiet_explanation(case$scan, network = case$network, ppi = case$ppi, ...)
}

test_that("the combined rank beats each line of evidence, with and without a cis effect", {
  for (cis in 0:1) {
    ranks <- do.call(rbind, lapply(1:8, function(seed) {
      case <- planted(seed, cis = cis)
      genes <- explain_planted(case)
      lines <- with(genes, data.frame(score, -lod_drop, cis_lod, n_causal, current, specificity))
      lines[is.na(lines)] <- -Inf
      sapply(
        lines, function(x) ave(-x, genes$hotspot, FUN = rank)
      )[genes$gene %in% case$causes$gene, ]
    }))
    expect_gt(nrow(ranks), 20)
    expect_equal(unname(which.min(colMeans(ranks))), 1)
  }
})

test_that("an unmeasured regulator without a cis eQTL comes first, and is its own mediator", {
  case <- planted(cis = 0, routes = c(itself = 1))
  case$scan <- withr::with_seed(
    1,
    scan_eqtl(subset(case$study, traits = setdiff(colnames(case$study$traits), case$causes$gene)))
  )
  genes <- explain_planted(case)
  best <- genes[genes$rank == 1, ]
  expect_equal(best$gene, case$causes$gene)
  expect_true(all(is.na(best$cis_lod), mapply(grepl, best$gene, best$mediators)))
  expect_match(best$evidence, "^Lies .*was not measured; is itself a regulator.*[.]$")
  expect_close(tapply(genes$score, genes$hotspot, sum), rep(1, 3), 1e-12)
  expect_named(genes[1:10], c(
    "hotspot", "gene", "symbol", "rank", "score", "cis_lod", "n_causal", "current", "mediators",
    "evidence"
  ))
})

test_that("the joint LOD and the pooled mediation equal their oracles", {
  tables <- toy_tables(n = 60, traits = 4, classes = 3)
  covariates <- toy_covariates(tables)
  scan <- run_scan(toy_study(tables, covariates = covariates), "lm")
  y <- as.matrix(tables$traits[-1])
  g <- factor(tables$genotypes[, 5])
  wilks <- summary(manova(y ~ age + batch + g, covariates), test = "Wilks")$stats["g", "Wilks"]
  expect_equal(qtlmech:::joint_lods(scan, scan$traits, 5), -30 * log10(wilks))

  null <- residuals(lm(y ~ age + batch, covariates))
  left <- residuals(lm(y ~ age + batch + g, covariates))
  effects <- null - left
  partial <- cor(left[, 1:3], left[, 4])[, 1] * sign(crossprod(effects[, 1:3], effects[, 4]))[, 1]
  found <- qtlmech:::pooled_mediation(scan, 5, scan$traits, "g4")
  expect_equal(found[1:3] / found[["g4"]], partial)
})

test_that("its counts, LODs and currents are those of the single methods", {
  case <- planted(cis = 1)
  hotspots <- find_hotspots(case$scan)[1, ]
  genes <- explain_planted(case, hotspots = hotspots)
  measured <- genes[!is.na(genes$cis_lod), ]
  causal <- find_causal_genes(case$scan, hotspots, measured$gene)
  expect_equal(measured$n_causal, causal$n_causal[match(measured$gene, causal$gene)])
  expect_equal(measured$cis_lod[1], max(case$scan$lod[, measured$gene[1]]))

  loci <- unique(find_loci(case$scan, hotspots = hotspots)[c("target", "p")])
  eqed <- suppressMessages(fit_eqed(case$study, merge(loci, genes["gene"]), case$network, case$ppi))
  nca <- quiet_nca(case$study$traits, case$network)
  expect_equal(quiet_explanation(case$scan, hotspots, activities = nca, eqed = eqed), genes)
  expect_equal(sum(genes$current, na.rm = TRUE), 1)
})

test_that("threads, the order of genes and allele labels change nothing", {
  case <- planted()
  hotspots <- find_hotspots(case$scan)
  genes <- explain_planted(case, hotspots = hotspots, threads = 1)
  expect_identical(explain_planted(case, hotspots = hotspots, threads = 2), genes)
  study <- case$study
  calls <- 2 - qtl::pull.geno(as_cross(study))
  rownames(calls) <- study$ids
  turned <- quiet_study(
    calls, 10 * study$traits[112:1, rev(colnames(study$traits))], study$markers[1:3],
    study$genes[900:1, 1:4]
  )
  case$scan <- withr::with_seed(1, scan_eqtl(turned, n_perm = 0))
  lod <- min(find_eqtls(planted()$scan)$lod) - 1e-6
  expect_equal(explain_planted(case, hotspots = hotspots, lod = lod), genes, tolerance = 1e-4)
})

test_that("it finds the driver of a time course from expression alone", {
  study <- example_study()
  genes <- quiet_explanation(run_scan(study, "mptga_robust", 100))
  expect_equal(genes$symbol[genes$rank == 1], "SIM50")
  expect_gt(genes$score[1], 2 * genes$score[2])
  expect_true(all(is.na(genes$current), is.na(genes$mediators)))
  withr::local_pdf(NULL)
  expect_identical(plot_hotspot(genes), genes)
  expect_refusal(plot_hotspot(genes, 9), "unknown hotspot")
  expect_refusal(plot_hotspot(genes[1:3]), "all its columns")
})

test_that("no hotspot gives no rows, and inputs that cannot work are named", {
  case <- planted()
  genes <- quiet_explanation(case$scan)
  expect_identical(explain_planted(case, hotspots = find_hotspots(case$scan)[0, ]), genes[0, ])
  expect_message(
    expect_equal(nrow(explain_hotspots(case$scan, data.frame(chr = 1, start = 900, end = 990))), 0),
    "No trait links in trans"
  )
  expect_refusal(explain_hotspots(case$scan, ppi = case$ppi), "needs a `network`")
  expect_refusal(explain_hotspots(case$scan, activities = case$scan), "`activities` must come")
  expect_refusal(explain_hotspots(case$scan, eqed = case$scan), "`eqed` must come")
  expect_refusal(explain_hotspots(run_scan(toy_study(), "lm")), "Without gene positions")
  activities <- scan_activities(quiet_nca(case$study, case$network), 0)
  expect_refusal(explain_hotspots(activities), "must be one of expression")
  case$scan$study$genes <- case$study$genes[seq(1, 900, 12), ]
  expect_warning(quiet_explanation(case$scan), "places only 75 genes")
})

test_that("one regulator is enough, and a marker far from its hotspot is not used", {
  case <- planted(cis = 1)
  hotspots <- find_hotspots(case$scan)[1, ]
  network <- case$network[case$network$regulator == case$causes$tf[1], ]
  expect_equal(unique(quiet_explanation(case$scan, hotspots, network)$mediators), case$causes$tf[1])
  own <- case$study$markers[case$study$markers$chr == hotspots$chr, ]
  hotspots$marker <- own$marker[which.max(abs(own$pos - hotspots$start))]
  expect_equal(quiet_explanation(case$scan, hotspots), quiet_explanation(case$scan, hotspots[1:4]))
})
