test_that("individuals are matched by name, and one message counts what is dropped", {
  tables <- toy_tables()
  tables$traits$id[1:2] <- c("stray{1}", "S02")
  tables$markers <- rbind(tables$markers[-1, ], data.frame(marker = "untyped", chr = 1, pos = 3))
  messages <- capture_messages(study <- do.call(make_study, tables))
  expect_length(messages, 1)
  facts <- c(
    "without genotypes: \"stray{1}\"", "without traits: \"s01\"", "\"S02\" and \"s02\"",
    "missing from the map: \"m01\"", "\"untyped\"", "in cM"
  )
  for (fact in facts) {
    expect_match(messages, fact, fixed = TRUE)
  }
  expect_equal(study$ids, sprintf("s%02d", 2:40))
  expect_equal(unname(study$traits[, "g1"]), tables$traits$g1[-1])
})

test_that("few matching names stop the study, with examples from both sides", {
  tables <- toy_tables()
  renamed <- function(name, column) {
    tables[[name]][[column]][-1] <- paste0("other", seq_len(nrow(tables[[name]]) - 1))
    toy_study(tables)
  }
  expect_refusal(renamed("traits", "id"), "Only 1 of the ids.*\"other1\".*\"s02\"")
  expect_refusal(renamed("markers", "marker"), "Only 1 of the markers.*\"m02\".*\"other1\"")
  genes <- data.frame(gene = paste0("g", 1:3), chr = c("I", "II", "II"), start = 5)
  expect_refusal(toy_study(genes = genes), "chromosomes.*\"I\", \"II\".*\"1\", \"2\"")
  expect_refusal(toy_study(genes = data.frame(gene = "YAL001C")), "\"g1\".*\"YAL001C\"")
})

test_that("repeated names are refused, unless replicates explains them", {
  tables <- toy_tables()
  twice <- function(name) {
    replace(tables, name, list(rbind(tables[[name]], tables[[name]][3, , drop = FALSE])))
  }
  expect_refusal(toy_study(twice("genotypes")), "repeats the id \"s03\"")
  expect_refusal(toy_study(twice("markers")), "repeats the marker \"m03\"")
  expect_refusal(toy_study(twice("traits")), "row for \"s03\".*`time`.*`condition`.*replicates")
  replicated <- twice("traits")
  replicated$traits[41, -1] <- c(NA, 0, 0)
  expect_equal(
    toy_study(replicated, replicates = "mean")$traits["s03", ],
    unlist(tables$traits[3, -1]) / c(1, 2, 2)
  )
  names(tables$traits)[3] <- "g1"
  expect_refusal(toy_study(tables), "repeats the trait name \"g1\"")
})

test_that("usual genotype codes give the same study, and others ask for codes", {
  recoded <- function(tables, symbols, ...) {
    tables$genotypes[] <- symbols[tables$genotypes + 1]
    unname(toy_study(tables, ...)$genotypes$calls)
  }
  two <- toy_tables()
  two$genotypes[7] <- NA
  for (symbols in list(1:2, c(-1, 1), c(0, 2), c("A", "B"), c("BY", "RM"), c("B", "H"))) {
    expect_equal(recoded(two, symbols), unname(two$genotypes) + 1)
  }
  expect_equal(recoded(two, c("RM", "BY"), codes = c(RM = 0, BY = 1)), unname(two$genotypes) + 1)
  three <- toy_tables(classes = 3)
  for (symbols in list(1:3, c("A", "H", "B"), c("a", "h", "b"), c("AA", "AB", "BB"))) {
    expect_equal(recoded(three, symbols), unname(three$genotypes) + 1)
  }
  expect_refusal(
    recoded(three, -1:1), sprintf("ambiguous.*\"-1\" \\(%d\\)", sum(three$genotypes == 0))
  )
  expect_refusal(recoded(three, c("AA", "Aa", "aa")), "ambiguous")
  expect_equal(
    recoded(three, -1:1, codes = c("-1" = 0, "0" = 1, "1" = 2)), unname(three$genotypes) + 1
  )
  expect_refusal(recoded(three, -1:1, codes = c("-1" = 0, "0" = 1)), "`codes` lacks \"1\"")
  expect_refusal(toy_study(three, cross_type = "bc"), "3 classes")
  expect_equal(c(toy_study(two)$cross_type, toy_study(three)$cross_type), c("dh", "f2"))
})

test_that("a missing call follows its flanking markers, on a map in cM or in bp", {
  tables <- toy_tables(n = 60, traits = 1)
  flanked <- which(tables$genotypes[, 2] == 1 & tables$genotypes[, 4] == 1)[1]
  tables$genotypes[flanked, 3] <- NA
  for (scale in c(1, 3000)) {
    tables$markers$pos <- tables$markers$pos * scale
    expect_message(study <- do.call(make_study, tables), "Filled 1 missing")
    expect_gt(study$genotypes$regions$A$probabilities[flanked, 2, 3], 0.98)
  }
  expect_equal(study$unit, "bp")
  tables$genotypes <- tables$genotypes * 0.9
  expect_gt(toy_study(tables)$genotypes$regions$A$probabilities[flanked, 2, 3], 0.98)
})

test_that("the map is sorted naturally, and must place every marker", {
  tables <- toy_tables()
  for (labels in list(c("chr2", "chr10", "chrX"), c("IV", "IX", "X"))) {
    tables$markers$chr <- rep(rev(labels), each = 4)
    expect_equal(unique(toy_study(tables)$markers$chr), labels)
  }
  tables$markers$pos[c(2, 5)] <- NA
  expect_refusal(toy_study(tables), "2 markers have no chromosome or no position: \"m02\", \"m05\"")
  expect_refusal(make_study(tables$genotypes, tables$traits), "`markers` is missing")
  expect_refusal(
    make_study(tables$genotypes, tables$traits, tables$markers[-2]), "no column \"chr\""
  )
})

test_that("matrices, and tables with markers or traits in rows, give the same study", {
  tables <- toy_tables()
  expected <- toy_study(tables)
  traits <- as.matrix(data.frame(tables$traits, row.names = "id"))
  in_rows <- function(x) data.frame(id = colnames(x), t(x))
  expect_equal(quiet_study(tables$genotypes, traits, tables$markers), expected)
  expect_equal(quiet_study(t(tables$genotypes), t(traits), tables$markers), expected)
  expect_equal(quiet_study(in_rows(tables$genotypes), in_rows(traits), tables$markers), expected)
  as_data_table <- data.table::as.data.table(tables$traits)
  expect_equal(
    quiet_study(as.data.frame(tables$genotypes), as_data_table, tables$markers), expected
  )
  expect_refusal(make_study(tables$genotypes, unname(traits), tables$markers), "no row names")
})

test_that("samples, curves and other column names give the same time course", {
  tables <- toy_tables(times = c(0, 10, 30), traits = 2)
  expected <- toy_study(tables)
  expect_equal(expected$samples$sample[1:2], c("s01:0", "s01:10"))
  build <- function(traits, ...) quiet_study(tables$genotypes, traits, tables$markers, ...)

  renamed <- stats::setNames(tables$traits, c("ID", "Minute", "g1", "g2"))
  expect_equal(build(renamed, time = "minute"), expected)
  expect_refusal(build(renamed, time = "hour"), "no column \"hour\"")

  samples <- data.frame(sample = paste0("array", 1:120), tables$traits[1:2])
  arrays <- `colnames<-`(t(tables$traits[3:4]), samples$sample)
  expect_equal(build(arrays, samples = samples[120:1, ]), expected)

  wide <- reshape(tables$traits, direction = "wide", idvar = "id", timevar = "time")
  curves <- data.frame(
    column = names(wide)[-1], trait = c("g1", "g2"), time = rep(c(0, 10, 30), each = 2)
  )
  expect_equal(build(wide, curves = curves), expected)
  expect_equal(colnames(build(cbind(wide, weight = 1:40), curves = curves)$clinical), "weight")

  skip_if_not_installed("SummarizedExperiment")
  experiment <- SummarizedExperiment::SummarizedExperiment(
    arrays, colData = data.frame(samples, row.names = "sample")
  )
  expect_equal(build(experiment), expected)
})

test_that("values that are not finite numbers are refused by trait and sample", {
  tables <- toy_tables(times = 1:2)
  with_cell <- function(value, column = "g2") {
    tables$traits[[column]][4] <- value
    toy_study(tables)
  }
  expect_refusal(with_cell("high"), "\"g2\" of \"s02:2\" is \"high\"")
  expect_refusal(with_cell(-Inf), "\"g2\" of \"s02:2\" is infinite")
  expect_refusal(with_cell(NA, "time"), "no time for \"s02\"")
  expect_refusal(with_cell(NA, "id"), "no id at position \"4\"")
  expect_equal(with_cell("n/a"), with_cell(NA))
})

test_that("constant and collinear covariates are dropped by name", {
  tables <- toy_tables()
  covariates <- toy_covariates(tables)
  expected <- run_scan(toy_study(tables, covariates = covariates), "lm")
  covariates[c("`site`", "months", "is a")] <- list(
    "lab", 12 * covariates$age, covariates$batch == "a"
  )
  tables$covariates <- covariates
  expect_message(
    study <- do.call(make_study, tables), "\"`site`\", \"months\", \"is a\"", fixed = TRUE
  )
  expect_equal(as.data.frame(run_scan(study, "lm")), as.data.frame(expected))
})

test_that("a missing covariate drops its individual, and a mistyped one is refused", {
  tables <- toy_tables()
  tables$covariates <- toy_covariates(tables)
  tables$covariates$age[5] <- NA
  expect_message(do.call(make_study, tables), "without all covariates: \"s05\"")
  tables$covariates$age[5] <- "1.2.3"
  expect_refusal(toy_study(tables), "\"age\" has 40 levels.*\"1.2.3\"")
})

test_that("gene symbols stand for traits in any case, unless two genes share one", {
  genes <- data.frame(
    gene = c("g1", "g2", "g3", "unmeasured"), name = c("Pho4", "dup", "DUP", "Hap1")
  )
  study <- toy_study(genes = genes)
  expect_equal(nrow(study$genes), 4)
  scan <- run_scan(study, "lm", traits = c("PHO4", "G2"))
  expect_equal(colnames(scan$lod), c("g1", "g2"))
  expect_equal(as_scanone(scan, "pho4"), as_scanone(scan, "g1"))
  expect_refusal(scan_eqtl(study, traits = "dup"), "several genes: \"g2\", \"g3\"")
  expect_refusal(scan_eqtl(study, traits = "Hap1"), "was not measured")
})

test_that("input that is no table is refused", {
  tables <- toy_tables()
  expect_refusal(make_study(), "needs `traits`")
  expect_refusal(make_study("genotypes.csv", tables$traits, tables$markers), "read_study")
  expect_refusal(make_study(tables$genotypes, 1:3, tables$markers), "data frame or a matrix")
  expect_refusal(make_study(tables$genotypes, tables$traits[0, ], tables$markers), "is empty")
  expect_refusal(make_study(tables$genotypes * NA, tables$traits, tables$markers), "only missing")
  expect_refusal(
    make_study(tables$genotypes * 2.5, tables$traits, tables$markers), "Dosages must lie"
  )
})

test_that("row numbers are never taken for ids that stand in another column", {
  tables <- toy_tables()
  rownames(tables$genotypes) <- 1:40
  tables$traits <- data.frame(line = 40:1, tables$traits[-1])[-1, ]
  expect_refusal(toy_study(tables), "no column \"id\".*\"line\"")
  tables$traits <- cbind(X = 1:39, tables$traits)
  expect_equal(toy_study(tables, id = "line")$traits["39", ], unlist(tables$traits[1, -(1:2)]))
})

test_that("covariates in rows, and curves by condition, are understood", {
  tables <- toy_tables()
  age <- toy_covariates(tables)[1:2]
  in_rows <- data.frame(id = "age", t(data.frame(age, row.names = "id")))
  expect_equal(toy_study(tables, covariates = in_rows), toy_study(tables, covariates = age))
  tables$traits <- rbind(
    cbind(tables$traits, condition = "a"), cbind(tables$traits, condition = "b")
  )
  study <- toy_study(
    tables, curves = data.frame(column = c("g1", "g2", "g3"), trait = "y", time = 1:3)
  )
  expect_equal(study$traits["s02:b:3", "y"], tables$traits$g3[2])
})

test_that("a doubtful reading of the genotypes is reported", {
  tables <- toy_tables(n = 100)
  expected <- find_eqtls(run_scan(toy_study(tables), "lm"), lod = 2)$effect
  tables$genotypes <- tables$genotypes + 1
  tables$genotypes[1] <- 1.5
  expect_message(study <- do.call(make_study, tables), "dosages from 1 to 2")
  expect_equal(find_eqtls(run_scan(study, "lm"), lod = 2)$effect, expected, tolerance = 0.05)
  tables$genotypes[1:30] <- 0
  expect_warning(toy_study(tables), "\"0\" is too rare for an F2")
})

test_that("without genotypes, a row of totals does not pass for an individual", {
  traits <- toy_tables()$traits
  traits <- rbind(traits, data.frame(id = "Total", t(colSums(traits[-1]))))
  expect_refusal(make_study(traits = traits), "\"Total\" looks like a summary")
})
