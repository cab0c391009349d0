expected_currents <- function(inputs, circuit) {
  loci <- inputs$loci
  unsplit(lapply(split(loci, circuit), function(own) {
    edges <- oracle_circuit(inputs, own)
    reaching <- names(oracle_steps(edges, own$target[1], TRUE))
    leaving <- vapply(own$gene, function(gene) {
      sum(pmax(edges$current[edges$from == gene], 0), pmax(-edges$current[edges$to == gene], 0))
    }, 0)
    unname(replace(leaving, !own$gene %in% reaching, NA))
  }), circuit)
}

test_that("both models give quadprog's currents, with weights and missing values", {
  for (seed in 1:3) {
    inputs <- toy_eqed(seed, missing = c(0, 0.1, 0)[seed])
    if (seed == 3) {
      inputs$network$weight <- seq(0.1, 7, length.out = nrow(inputs$network))
      inputs$ppi$weight <- 30:1
    }
    loci <- inputs$loci
    for (method in c("multi", "single")) {
      found <- by_candidate(eqed_table(inputs, method = method, score = "current"), loci)
      circuit <- paste(loci$target, if (method == "single") loci$locus)
      expect_equal(found$score, expected_currents(inputs, circuit), tolerance = 1e-6)
    }
  }
})

test_that("influence and specificity equal a dense solve", {
  inputs <- toy_eqed()
  table <- eqed_table(inputs)
  all_edges <- data.frame(
    from = c(inputs$network$tf, inputs$ppi$a), to = c(inputs$network$target, inputs$ppi$b),
    directed = seq_len(nrow(inputs$network) + 30) <= nrow(inputs$network), conductance = 1
  )
  for (own in split(table, table$target)) {
    target <- own$target[1]
    edges <- oracle_edges(inputs, target)
    r <- oracle_correlations(inputs, target)
    starts <- r^2 * (names(r) %in% setdiff(edges$to[edges$directed], target))
    own <- own[!is.na(own$score), ]
    visits <- oracle_visits(edges, replace(starts, target, sum(starts)))[own$gene]
    general <- oracle_visits(all_edges, 0 * r + names(r) %in% inputs$network$target)[own$gene]
    expect_equal(own$influence, unname(visits))
    expect_equal(own$specificity, unname(visits / general))
  }
  expect_identical(table$score, table$influence)
  expect_identical(eqed_table(inputs, method = "single")$score, table$score)
  specific <- eqed_table(inputs, score = "specificity")
  expect_identical(specific$score, specific$specificity)
})

test_that("the baselines equal their definitions, and ties share a rank", {
  inputs <- toy_eqed()
  loci <- inputs$loci
  steps <- mapply(function(target, gene) {
    oracle_steps(oracle_edges(inputs, target), target, TRUE)[gene]
  }, loci$target, loci$gene)
  paths <- by_candidate(eqed_table(inputs, method = "path"), loci)
  expect_equal(paths$score, unname(1 / steps))
  within_locus <- function(f) ave(paths$score, loci$target, loci$locus, FUN = f)
  expect_equal(paths$rank, within_locus(function(x) rank(-x, "keep", "min")))
  expect_equal(paths$share, within_locus(function(x) x / sum(x, na.rm = TRUE)))
  degrees <- table(unlist(c(inputs$network, inputs$ppi)))
  expect_equal(
    by_candidate(eqed_table(inputs, method = "degree"), loci)$score, as.double(degrees[loci$gene])
  )
})

test_that("walks meet each locus as often as enumeration says", {
  inputs <- toy_eqed()
  inputs$ppi <- inputs$ppi[1:12, ]
  withr::local_seed(1)
  table <- eqed_table(inputs, method = "walk", n_walks = 40000)
  for (own in split(table, paste(table$target, table$locus))) {
    target <- own$target[1]
    r <- oracle_correlations(inputs, target)
    chances <- oracle_walk(oracle_edges(inputs, target), r, target, own$gene)
    expect_identical(is.na(own$score) & chances > 0, logical(4))
    expect_close(replace(own$score, is.na(own$score), 0), chances, 0.01)
  }
})

test_that("planted causes are found, and are not once the network is relabelled", {
  withr::local_seed(1)
  study <- simulate_pathways()
  truth <- study$truth
  inputs <- list(
    study = study, loci = find_loci(scan_eqtl(study)), network = truth$network, ppi = truth$ppi
  )
  share_found <- function(...) {
    table <- eqed_table(inputs, ...)
    mean(table$rank[paste(table$target, table$gene) %in% do.call(paste, truth$causes[1:2])] %in% 1)
  }
  for (score in c("influence", "current", "specificity")) {
    expect_gt(share_found(score = score), 0.5)
  }
  genes <- colnames(study$traits)
  null <- replicate(20, {
    relabel <- stats::setNames(sample(genes), genes)
    relabelled <- lapply(truth[c("network", "ppi")], function(x) {
      data.frame(from = relabel[x$regulator], to = relabel[x$target], row.names = NULL)
    })
    share_found(network = relabelled$network, ppi = relabelled$ppi)
  })
  expect_lt(mean(null), 0.15)
})

test_that("order, spelling, units, threads and saving change nothing", {
  inputs <- toy_eqed()
  withr::local_seed(1)
  shuffled <- function(table) table[sample(nrow(table)), ]
  symbols <- function(genes) toupper(paste0("sym", as.integer(sub("g", "", genes))))
  other <- list(
    study = quiet_study(traits = inputs$study$traits[30:1, 22:1], genes = inputs$study$genes[1:2]),
    loci = shuffled(transform(inputs$loci, gene = symbols(gene), target = toupper(target))),
    network = shuffled(transform(inputs$network, tf = symbols(tf))),
    ppi = shuffled(rbind(inputs$ppi, data.frame(a = inputs$ppi$b, b = inputs$ppi$a)))
  )
  for (method in c("multi", "single", "walk", "path", "degree")) {
    seeded <- function(...) withr::with_seed(2, run_eqed(..., method = method, n_walks = 200))
    expect_identical(seeded(other, threads = 1), seeded(inputs, threads = 2))
  }
  fit <- run_eqed(inputs)
  other$study$traits <- 5 - other$study$traits * rep(10^(-10:11), each = 30) * 1e6
  expect_equal(eqed_table(other), as.data.frame(fit), tolerance = 1e-6)
  file <- withr::local_tempfile()
  saveRDS(fit, file)
  expect_identical(find_pathways(readRDS(file), "g01"), find_pathways(fit, "g01"))
  fit$format_version <- 99L
  expect_refusal(as.data.frame(fit), "newer qtlmech")
})

test_that("a future plan gives identical fits", {
  skip_if_not_installed("future")
  inputs <- toy_eqed()
  fits <- function() {
    lapply(c("multi", "single", "walk"), function(method) {
      withr::with_seed(1, run_eqed(inputs, method = method, threads = 1))
    })
  }
  expected <- fits()
  saved <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(saved))
  expect_identical(fits(), expected)
})

test_that("correlations are adjusted for covariates and conditions", {
  inputs <- toy_eqed()
  values <- inputs$study$traits
  batch <- rep(0:1, 15)
  with_study <- function(...) {
    eqed_table(inputs, study = quiet_study(..., genes = inputs$study$genes[1:2]))
  }
  expect_equal(
    with_study(traits = values + 9 * batch, covariates = data.frame(id = rownames(values), batch)),
    with_study(traits = resid(lm(values ~ batch))), tolerance = 1e-6
  )
  twice <- data.frame(
    id = rownames(values), condition = rep(c("x", "y"), each = 30), rbind(values, values + 7),
    row.names = NULL
  )
  expect_equal(with_study(traits = twice), eqed_table(inputs), tolerance = 1e-6)
  values[, "g07"] <- 1
  expect_equal(with_study(traits = values), with_study(traits = values[, -7]))
})

test_that("odd networks and loci have defined results", {
  inputs <- toy_eqed()
  expected <- eqed_table(inputs)
  noisy <- rbind(
    cbind(inputs$network, weight = 1), cbind(inputs$network[1, ], weight = 1),
    data.frame(tf = c("g05", "g20"), target = c("g05", "g01"), weight = c(1, 0))
  )
  expect_identical(eqed_table(inputs, network = noisy), expected)
  kept <- sprintf("g%02d", 3:19)
  expect_identical(
    eqed_table(inputs, regulatory = toupper(kept)),
    eqed_table(inputs, ppi = inputs$ppi[inputs$ppi$a %in% kept & inputs$ppi$b %in% kept, ])
  )

  inputs$ppi <- rbind(inputs$ppi, data.frame(a = "{x}", b = "{y}"))
  odd <- data.frame(
    target = c("g01", "g01", "g01", "{x}"), locus = "a", gene = c("g01", "{x}", "absent", "{y}"),
    p = 0.5
  )
  inputs$loci <- rbind(inputs$loci, odd, inputs$loci[1, ])
  expect_message(fit <- do.call(fit_eqed, inputs), "own candidates", class = "qtlmech_message")
  table <- as.data.frame(fit)
  expect_true(all(is.na(by_candidate(table, odd)[c("score", "share", "rank", "current")])))
  expect_equal(by_candidate(table, expected)$current, expected$current, tolerance = 0.05)
  expect_equal(nrow(table), nrow(expected) + 4)

  one <- function(...) eqed_table(inputs, loci = data.frame(target = "g01", gene = "sym5", ...))
  expect_equal(one()$current, 1)
  expect_equal(one(p = 0)$current, -log10(.Machine$double.xmin))
  expect_equal(one(p = 1)$current, 0)
  inputs$study <- subset(inputs$study, traits = colnames(inputs$study$traits)[-1])
  expect_equal(one()$current, 1)
})

test_that("no loci give a fit that every later step accepts", {
  inputs <- toy_eqed()
  full <- run_eqed(inputs)
  fit <- run_eqed(inputs, loci = inputs$loci[0, ])
  expect_identical(as.data.frame(fit), as.data.frame(full)[0, ])
  expect_identical(summary(fit), summary(full)[0, ])
  expect_identical(find_directions(fit, "skew"), find_directions(full)[0, ])
  expect_identical(find_pathways(fit, "g01"), find_pathways(full, "g01")[0, ])
  expect_output(print(fit), "0 of 0 targets")
  withr::local_pdf(NULL)
  expect_identical(plot(fit), fit)
  for (method in c("walk", "path", "degree")) {
    expect_equal(nrow(eqed_table(inputs, loci = inputs$loci[0, ], method = method)), 0)
  }
})

test_that("bad input is refused with its cause", {
  inputs <- toy_eqed()
  loci <- inputs$loci
  expect_refusal(
    run_eqed(inputs, ppi = cbind(inputs$ppi, weight = c(1, -1))), "`ppi`, a weight is negative"
  )
  expect_refusal(run_eqed(inputs, network = inputs$network[0, ]), "no edge")
  expect_refusal(run_eqed(inputs, network = list(x = "y"), ppi = NULL), "Only 0 of the genes")
  expect_refusal(run_eqed(inputs, loci = loci[-3]), "no column \"gene\"")
  expect_refusal(run_eqed(inputs, loci = "g01"), "must be a data frame")
  expect_refusal(run_eqed(inputs, loci = transform(loci, p = 2)), "from 0 to 1")
  expect_refusal(run_eqed(inputs, loci = transform(loci, gene = NA)), "no gene at position")
  expect_refusal(run_eqed(inputs, loci = transform(loci, target = "z")), "Only 0 of the targets")
  expect_refusal(run_eqed(inputs, method = "best"), "must be one of")
  expect_warning(
    run_eqed(inputs, regulatory = "z"), "No protein interaction", class = "qtlmech_warning"
  )
  inputs$study$genes$symbol[6] <- "SYM5"
  expect_refusal(run_eqed(inputs, loci = transform(loci, gene = "sym5")), "symbol of several genes")
})

test_that("on the yeast networks, the laws hold and Hap1 is found at its hotspot", {
  study <- real_study("yeast-brem2005", genes = "genes")
  binding <- subset(yeast_annotation("tf_binding"), source == "harbison2004_p001" & tf != target)
  inputs <- list(study = study, network = binding[1:2], ppi = yeast_annotation("ppi")[1:2])
  hap1 <- "YLR256W"
  erg11 <- "YHR007C"
  edges <- solve_circuit(oracle_edges(inputs, erg11), c(YOL081W = 2, YHR005C = 1), erg11)
  balance <- net_outflow(edges)
  supply <- stats::setNames(c(2, 1, -3), c("YOL081W", "YHR005C", erg11))[names(balance)]
  expect_close(balance, replace(supply, is.na(supply), 0), 1e-8)
  expect_gte(min(edges$current[edges$directed]), 0)

  scan <- scan_eqtl(study, traits = c("ERG11", "CYC1", "ERG5", "HMG1"), n_perm = 0)
  loci <- find_loci(scan, lod = 4, hotspots = data.frame(chr = 12, start = 62e4, end = 70e4))
  fit <- run_eqed(inputs, loci = loci)
  expect_gt(min(summary(fit)$n_scored), 10)
  expect_identical(unique(summary(fit)$gene), hap1)
  expect_identical(
    find_pathways(fit, "erg11")[c("from", "to")], data.frame(from = hap1, to = erg11)
  )
})

test_that("names and columns that would silently change the result are noticed", {
  withr::local_seed(1)
  study <- simulate_pathways()
  network <- study$truth$network
  loci <- find_loci(scan_eqtl(study))
  fit <- suppressMessages(fit_eqed(study, loci, network))
  expect_equal(
    suppressMessages(
      fit_eqed(study, setNames(loci, c("target", "locus", "gene", "pvalue")), network)
    ),
    fit
  )
  expect_message(fit_eqed(study, loci[1:3], network), "no column p")
  expect_refusal(
    find_pathways(fit, loci$target[1], data.frame(from = "x", to = "y")), "Only 0 of the genes"
  )
  network$regulator <- paste0(network$regulator, "p")
  expect_refusal(fit_eqed(study, loci, network), "No regulator")
  weighted <- data.frame(from = "a", to = "t", weight = c(1, 9))
  expect_equal(solve_circuit(weighted, c(a = 1), "t")$current, c(0.1, 0.9))
})
