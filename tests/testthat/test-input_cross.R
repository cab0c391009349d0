with_probabilities <- function(cross, step = 5) {
  qtl::calc.genoprob(cross, step = step)
}

expect_scanone <- function(cross, trait, covariates = NULL) {
  addcovar <- if (!is.null(covariates)) data.matrix(cross$pheno[covariates])
  expected <- suppressWarnings(
    qtl::scanone(cross, pheno.col = trait, method = "hk", addcovar = addcovar)
  )
  study <- quiet_study(cross, traits = trait, covariates = covariates)
  found <- as_scanone(run_scan(study, "lm"))
  expect_equal(rownames(found), rownames(expected))
  expect_equal(found$pos, expected$pos)
  expect_close(found[[3]], expected[[3]], 1e-5, class(cross)[1])
}

test_that("R/qtl's example crosses equal scanone(), X included", {
  examples <- c(hyper = "bp", listeria = "T264", fake.f2 = "phenotype", fake.bc = "pheno1",
                fake.4way = "phenotype", multitrait = "X3.Hydroxypropyl")
  for (name in names(examples)) {
    expect_scanone(with_probabilities(qtl_cross(name)), examples[[name]])
  }
  expect_scanone(with_probabilities(qtl_cross("fake.bc")), "pheno2", c("sex", "age"))
  expect_scanone(with_probabilities(qtl_cross("fake.f2")), "phenotype", "sex")
})

test_that("the X equals scanone() for every mix of sexes and cross directions", {
  withr::local_seed(1)
  map <- qtl::sim.map(c(50, 50), 5, include.x = TRUE)
  for (type in c("bc", "f2")) {
    for (sex in list(0, 1, 0:1)) {
      for (pgm in list(0, 1, c(0, 0, 1, 1))) {
        cross <- qtl::sim.cross(map, type = type, n.ind = 60, model = NULL, missing.prob = 0.05)
        cross$pheno$sex <- rep_len(sex, 60)
        cross$pheno$pgm <- if (type == "f2") rep_len(pgm, 60)
        cross$pheno$phenotype[1:3] <- NA
        expect_scanone(with_probabilities(cross), "phenotype")
      }
    }
  }
})

test_that("every other cross type of Haley-Knott regression equals scanone()", {
  withr::local_seed(1)
  map <- qtl::sim.map(c(50, 50), 8, include.x = FALSE)
  simulate <- function(type, ...) qtl::sim.cross(map, type = type, n.ind = 120, ...)
  crosses <- list(
    simulate("riself"), simulate("risib"), simulate("bcsft", cross.scheme = c(1, 2)),
    simulate("bcsft", cross.scheme = c(2, 0)), structure(simulate("bc"), class = c("dh", "cross")),
    structure(simulate("bc"), class = c("haploid", "cross"))
  )
  for (cross in crosses) {
    cross$pheno <- data.frame(y = c(NA, rnorm(119)))
    expect_scanone(with_probabilities(cross), "y")
    lods <- run_scan(quiet_study(cross, step = 5), "lm")$lod
    expect_gt(cor(lods, run_scan(quiet_study(with_probabilities(cross)), "lm")$lod), 0.95)
  }
})

test_that("multi-parent inbred lines equal lm() on R/qtl's probabilities", {
  withr::local_seed(1)
  map <- qtl::sim.map(50, 8, include.x = FALSE)
  for (type in c("ri4self", "ri8sib")) {
    founders <- qtl::simFounderSnps(map, substr(type, 3, 3))
    cross <- qtl::sim.cross(map, type = type, n.ind = 120, founderGeno = founders)
    cross$pheno <- data.frame(y = c(NA, rnorm(119)))
    expected <- apply(qtl::calc.genoprob(cross)$geno[[1]]$prob, 2, function(probabilities) {
      compare_lms(data.frame(y = cross$pheno$y, g = I(probabilities[, -1])))[["lod"]]
    })
    expect_close(run_scan(quiet_study(cross), "lm")$lod, expected, 1e-5)
  }
})

test_that("without probabilities, calls are kept and gaps take the model's expectation", {
  cross <- subset(qtl_cross("listeria"), chr = c(5, 13))
  expect_message(study <- make_study(cross), "Filled")
  calls <- qtl::pull.geno(cross)
  expect_true(any(calls == 5, na.rm = TRUE))
  estimated <- qtl::pull.genoprob(qtl::calc.genoprob(cross))
  expected <- vapply(seq_len(ncol(calls)), function(marker) {
    probabilities <- estimated[, 3 * marker - 2:0]
    called <- which(calls[, marker] <= 3)
    probabilities[called, ] <- diag(3)[calls[called, marker], ]
    compare_lms(data.frame(y = cross$pheno$T264, g = I(probabilities[, -1])))[["lod"]]
  }, 0)
  expect_close(run_scan(study, "lm")$lod, expected, 1e-5)
})

test_that("step adds R/qtl's pseudomarkers, also on a physical map", {
  cross <- subset(qtl_cross("hyper"), chr = c(4, "X"))
  found <- as_scanone(run_scan(quiet_study(cross, step = 5), "lm"))
  expected <- qtl::scanone(with_probabilities(cross), method = "hk")
  expect_equal(rownames(found), rownames(expected))
  between <- grepl("loc", rownames(found))
  expect_close(found[between, 3], expected[between, 3], 1e-5)

  tables <- toy_tables()
  tables$markers$pos <- tables$markers$pos * 1000
  markers <- toy_study(tables, step = 4000)$markers
  expect_equal(markers$pos[markers$chr == "1"], seq(8000, 48000, by = 4000))
  expect_refusal(toy_study(tables, step = 0.001), "the limit is 2,000,000")
})

test_that("phenotypes are the default traits, and may be named for each role", {
  cross <- qtl_cross("fake.bc")
  expect_equal(colnames(quiet_study(cross)$traits), c("pheno1", "pheno2", "age"))
  study <- quiet_study(cross, clinical = "pheno2", covariates = c("age", "sex"))
  expect_equal(colnames(study$traits), "pheno1")
  expect_equal(unname(study$clinical[, "pheno2"]), cross$pheno$pheno2)
  expect_named(study$covariates, c("age", "sex"))
  expect_refusal(make_study(cross, traits = "weight"), "unknown phenotype: \"weight\"")
  expect_identical(suppressMessages(read_study(cross, "pheno1")), quiet_study(cross, "pheno1"))
})

test_that("a cross's numeric ids match text ids with leading zeros", {
  cross <- subset(qtl_cross("fake.bc"), chr = 2)
  cross$pheno$ID <- 400:1
  traits <- data.frame(id = sprintf("%03d", 1:400), y = rev(cross$pheno$pheno1))
  expect_equal(unname(quiet_study(cross, traits)$traits[, 1]), cross$pheno$pheno1)
})

test_that("permutations on the X stay within sex, so a difference of variance fools no one", {
  withr::local_seed(1)
  cross <- subset(qtl_cross("fake.f2"), chr = c(19, "X"))
  male <- cross$pheno$sex == 1
  values <- replicate(40, rnorm(200, 10 * male, ifelse(male, 1, 0.01)))
  dimnames(values) <- list(1:200, paste0("g", 1:40))
  scan <- run_scan(quiet_study(with_probabilities(cross), values), "lm", n_perm = 50)
  observed <- apply(scan$lod[scan$study$markers$is_x, ], 2, max)
  expect_gt(suppressWarnings(ks.test(observed, c(as_scanoneperm(scan)$X)))$p.value, 0.01)

  strata <- rep(c("a", "b", "c"), c(5, 1, 4))
  shuffles <- within_strata(draw_permutations(10, 50), strata)
  expect_equal(strata[shuffles], rep(strata, 50))
  expect_equal(apply(shuffles, 2, sort), row(shuffles))
})

test_that("an unknown sex is not guessed, and a haploid's chromosome X is an autosome", {
  cross <- qtl_cross("fake.f2")
  cross$pheno$sex[7] <- NA
  expect_refusal(make_study(cross), "sex, which is unknown for \"7\"")
  haploid <- structure(qtl_cross("hyper"), class = c("haploid", "cross"))
  expect_warning(study <- quiet_study(haploid), "haploid")
  expect_false(any(study$markers$is_x))
})

test_that("a table with x_chr equals the cross that it was written from", {
  cross <- subset(qtl_cross("fake.f2"), chr = c(1, "X"))
  calls <- qtl::pull.geno(cross) - 1
  on_x <- colnames(calls) %in% qtl::markernames(cross, "X")
  male <- cross$pheno$sex == 1
  calls[male, on_x] <- 2 * calls[male, on_x]
  reverse <- !male & cross$pheno$pgm == 1
  calls[reverse, on_x] <- 2 - calls[reverse, on_x]
  rownames(calls) <- 1:200
  sexes <- data.frame(id = 1:200, Sex = ifelse(male, "M", "F"), pgm = cross$pheno$pgm)
  build <- function(sexes, ...) {
    traits <- data.frame(id = 1:200, phenotype = cross$pheno$phenotype)
    quiet_study(calls, traits, qtl::pull.map(cross), covariates = sexes, ...)
  }
  expected <- run_scan(quiet_study(cross, covariates = c("sex", "pgm")), "lm")$lod
  expect_equal(run_scan(build(sexes, x_chr = "chrX"), "lm")$lod, expected)
  expect_false(any(build(sexes)$markers$is_x))
  expect_refusal(build(NULL, x_chr = "X"), "needs a column sex")
  expect_refusal(build(transform(sexes, Sex = "F"), x_chr = "X"), "do not fit their sex")
})

test_that("a dominant marker is not taken for one that does not vary", {
  withr::local_seed(2)
  cross <- qtl::sim.cross(
    qtl::sim.map(100, 6, include.x = FALSE), n.ind = 200, model = c(1, 50, 1, 0)
  )
  cross$geno[[1]]$data[cross$geno[[1]]$data > 1] <- 5
  expected <- qtl::scanone(qtl::calc.genoprob(cross), method = "hk")$lod
  expect_close(run_scan(quiet_study(cross), "lm")$lod, expected, 0.1)
})

test_that("a fully typed X of inbred lines or a four-way cross is scanned", {
  withr::local_seed(1)
  for (type in c("risib", "4way")) {
    map <- qtl::sim.map(c(50, 50), 5, sex.sp = type == "4way", eq.spacing = TRUE)
    cross <- qtl::sim.cross(map, type = type, n.ind = 80)
    cross$pheno$sex <- NULL
    calls <- qtl::pull.geno(cross)
    expected <- apply(
      calls, 2, function(g) compare_lms(data.frame(y = cross$pheno[[1]], g = factor(g)))
    )
    expect_close(run_scan(quiet_study(cross), "lm")$lod, expected["lod", ], 1e-5)
  }
})

test_that("id names the phenotype that identifies a cross's individuals", {
  cross <- subset(qtl_cross("fake.bc"), chr = 2)
  traits <- data.frame(mouse = 400:1, y = cross$pheno$pheno1)
  expect_refusal(make_study(cross, traits, id = "mouse"), "no phenotype \"mouse\"")
  cross$pheno$mouse <- 400:1
  expect_equal(unname(quiet_study(cross, traits, id = "mouse")$traits[, 1]), cross$pheno$pheno1)
})

test_that("the males of a backcross table may be written as either homozygote", {
  withr::local_seed(1)
  cross <- qtl::sim.cross(qtl::sim.map(c(50, 50), 5), type = "bc", n.ind = 60)
  cross$pheno$sex <- rep(0:1, 30)
  codes <- qtl::pull.geno(cross)
  codes[codes == 2 & cross$pheno$sex == 1 & col(codes) > 5] <- 3
  calls <- matrix(c("A", "H", "B")[codes], 60, dimnames = list(1:60, colnames(codes)))
  tables <- lapply(c("phenotype", "sex"), function(name) data.frame(id = 1:60, cross$pheno[name]))
  study <- quiet_study(
    calls, tables[[1]], qtl::pull.map(cross), covariates = tables[[2]], x_chr = "X"
  )
  expect_equal(study$cross_type, "bc")
  expect_equal(
    run_scan(study, "lm")$lod, run_scan(quiet_study(cross, covariates = "sex"), "lm")$lod
  )
})
