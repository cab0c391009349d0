count_eqtls <- function(study, method) {
  nrow(find_eqtls(run_scan(study, method, n_perm = 100)))
}

expect_locus <- function(eqtls, trait, chr, pos) {
  covers <- eqtls$trait == trait & eqtls$chr == chr & eqtls$ci_lo <= pos & pos <= eqtls$ci_hi
  expect_true(any(covers), label = paste(trait, "on chromosome", chr))
}

test_that("in the rapamycin time course, the default finds twice the eQTLs of its rivals", {
  study <- real_study("yeast-rapamycin2011", genes = "genes")
  found <- count_eqtls(study, "mptga_robust")
  expect_gte(found, 2 * count_eqtls(subset(study, times = 0), "lm"))
  expect_gte(found, 2 * count_eqtls(study, "mptga"))
})

test_that("241 time points of root angle give the known loci, and mptga equals gls()", {
  study <- real_study("arabidopsis-gravitropism2013", "traits")
  eqtls <- find_eqtls(run_scan(study, "mptga_robust", n_perm = 200))
  expect_locus(eqtls, "angle_rep1", "1", 62.3)
  expect_locus(eqtls, "angle_rep1", "4", 39.9)
  expect_locus(eqtls, "angle_rep2", "3", 15.1)

  skip_if_not_installed("nlme")
  study <- subset(study, ids = study$ids[1:30], traits = "angle_rep1")
  marker <- names(which(!is.na(colSums(study$genotypes$calls))))[30]
  data <- data.frame(
    study$samples, y = study$traits[, 1], g = study$genotypes$calls[study$samples$id, marker]
  )
  expect_close(run_scan(study, "mptga")$lod[marker, ], compare_gls(data)[["lod"]], 1e-4)
})

test_that("the yeast cross has about 3,800 eQTLs, among them its known cis ones", {
  study <- real_study("yeast-brem2005", genes = "genes")
  eqtls <- find_eqtls(run_scan(study, "lm", n_perm = 100, keep_lod = FALSE))
  expect_close(nrow(eqtls), 3800, 150)
  cis <- eqtls[eqtls$type == "cis", ]
  expect_locus(cis, "YCL018W", "3", 81832)
  expect_locus(cis, "YEL021W", "5", 109310)
  expect_locus(cis, "YBR158W", "2", 551299)
  expect_locus(cis, "YLR256W", "12", 659357)
})

test_that("the mouse F2 runs with its missing values, and maps HDL", {
  study <- real_study("mouse-bxh-liver2006", genes = "probes", clinical = "traits")
  expect_gt(count_eqtls(study, "lm"), 89)
  expect_locus(find_eqtls(run_scan(study, "lm", 100, traits = "HDL_Chol")), "HDL_Chol", "1", 62.5)
})

test_that("the yeast cross has its known hotspots, large and small", {
  study <- real_study("yeast-brem2005", genes = "genes")
  hotspots <- find_hotspots(run_scan(study, "lm", n_perm = 1000, keep_lod = FALSE))
  # Six from the data's source, then three small ones from Table 1 of Ye et al. (2009).
  known <- data.frame(
    chr = c(14, 2, 15, 3, 12, 8, 12, 13, 15),
    kb = c(450, 557, 170, 91, 650, 110, 1050, 50, 570)
  )
  for (row in seq_len(nrow(known))) {
    pos <- 1000 * known$kb[row]
    near <- hotspots$start - 1e4 <= pos & pos <= hotspots$end + 1e4
    expect_true(any(near & hotspots$chr == known$chr[row]), label = toString(known[row, ]))
  }
})

test_that("in two carbon sources, Pho4 and Hap1 link to their loci, and IRA2 interacts most", {
  study <- real_study("yeast-smith2008", genes = "genes")
  network <- real_table("yeast-smith2008", "yeastract_links")
  withr::local_seed(1)
  fit <- suppressMessages(fit_factors(study, network, restarts = 4))
  expect_gt(median(fit$stability, na.rm = TRUE), 0.8)
  eqtls <- find_eqtls(suppressMessages(scan_activities(fit)))
  expect_locus(eqtls, "Pho4", "13", 27644)
  expect_locus(eqtls, "Hap1", "12", 659357)
  scan <- scan_interactions(study, fit, n_perm = 0, traits = rownames(fit$weights))
  hotspots <- find_hotspots(scan, method = "binomial", lod = 6)
  largest <- head(hotspots[order(-hotspots$n_traits), ], 3)
  expect_true(any(largest$chr == "15" & largest$start <= 175000 & largest$end >= 175000))
})

test_that("NCA links Ye et al.'s regulators to their hotspots", {
  study <- real_study("yeast-brem2005", genes = "genes")
  binding <- real_table("yeast-annotation", "tf_binding")
  fit <- quiet_nca(study, binding[binding$source == "harbison2004_p001", 1:2])
  expect_equal(dim(fit$weights), c(3753, 168))
  withr::local_seed(1)
  scan <- scan_activities(fit, traits = c("HAP1", "LEU3", "ACE2", "BAS1", "HAP4", "YAP5"))
  hotspots <- data.frame(
    hotspot = scan$traits, chr = c(12, 3, 2, 13, 15, 12),
    start = 1000 * c(600, 60, 480, 40, 560, 1040), end = 1000 * c(680, 100, 580, 60, 580, 1060)
  )
  links <- find_eqtls(scan, hotspots = hotspots)
  expect_setequal(links$trait[which(links$trait == links$hotspot)], scan$traits)
})

test_that("NCA runs on the E. coli files as they are", {
  files <- file.path(real_folder("ecoli-nca"), c("expression.csv", "connectivity.csv"))
  fit <- quiet_nca(files[1], files[2], lambda = 0, trim = FALSE)
  expect_equal(dim(activities(fit)), c(23, 16))
  expression <- t(utils::read.csv(files[1], row.names = 1))
  pattern <- as.matrix(utils::read.csv(files[2], row.names = 1))
  oracle <- withr::with_seed(1, oracle_nca(expression, pattern, 0, 100))
  expect_lte(min(fit$convergence$objective), oracle$objective)
})

test_that("the validated genes of four yeast hotspots rank in the top three", {
  scan <- run_scan(real_study("yeast-brem2005", genes = "genes"), "lm", n_perm = 100)
  hotspots <- find_hotspots(scan)
  binding <- real_table("yeast-annotation", "tf_binding")
  withr::local_seed(1)
  genes <- suppressMessages(explain_hotspots(
    scan, hotspots[hotspots$chr %in% c(2, 5, 8, 12), ],
    binding[binding$source == "harbison2004_p001", 1:2], real_table("yeast-annotation", "ppi")[1:2]
  ))
  expect_true(all(c("AMN1", "URA3", "GPA1", "HAP1") %in% genes$symbol[genes$rank <= 3]))
})
