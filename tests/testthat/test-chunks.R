local_cluster <- function(workers = 2, env = parent.frame()) {
  skip_if_not_installed("future")
  skip_on_cran()
  future::plan(future::multisession, workers = workers)
  withr::defer(future::plan(future::sequential), env)
}

test_that("scans and restarts are identical on a cluster", {
  tables <- toy_tables(traits = 150, times = 1:4, classes = 3, missing = 0.004)
  course <- toy_study(tables, covariates = toy_covariates(tables))
  cross <- subset(qtl_cross("fake.f2"), chr = c("19", "X"))
  cross$pheno <- cbind(cross$pheno, withr::with_seed(1, matrix(rnorm(200 * 140), 200)))
  with_x <- quiet_study(cross)
  toy <- toy_regulated(genes = 150)
  regulated <- toy_study(toy$tables, genes = toy_positions(toy))
  analyse <- function() {
    withr::local_seed(1)
    nca <- quiet_nca(regulated, toy$network)
    factors <- suppressMessages(fit_factors(regulated, toy$network, restarts = 3))
    suppressMessages(list(
      nca, factors, scan_temporal(course, n_perm = 200), scan_temporal(course, "mptga", n_perm = 5),
      scan_eqtl(course, kinship = "loco", n_perm = 0, keep_lod = FALSE),
      scan_eqtl(with_x, n_perm = 20), scan_activities(factors, 20),
      scan_interactions(regulated, factors, 3), scan_affinities(nca, n_perm = 20),
      scan_affinities(nca, "local", n_perm = 20)
    ))
  }
  alone <- analyse()
  local_cluster()
  spread <- analyse()
  for (result in seq_along(alone)) {
    expect_identical(spread[[result]], alone[[result]])
  }
})

test_that("a worker gets only its own chunk, in a process of its own", {
  local_cluster()
  report <- function(inputs, execution) list(process = Sys.getpid(), inputs = inputs)
  environment(report) <- baseenv()
  parts <- qtlmech:::map_chunks(5, function(items) letters[items], report, NULL, "")
  expect_equal(lapply(parts, `[[`, "inputs"), list(c("a", "b"), c("c", "d", "e")))
  expect_length(unique(c(Sys.getpid(), sapply(parts, `[[`, "process"))), 3)

  job <- list(method = "lm", data = list(values = matrix(1:12, 3), columns = 3:0))
  expect_equal(qtlmech:::scan_job_for(job, 1:2)$data$values, cbind(10:12, 7:9))
})

test_that("a killed worker gives a clear error and no result", {
  skip_on_os("windows")
  local_cluster()
  die <- function(inputs, execution) {
    if (inputs == 2) tools::pskill(Sys.getpid(), tools::SIGKILL) else 1
  }
  environment(die) <- baseenv()
  expect_refusal(
    suppressWarnings(qtlmech:::map_chunks(2, identity, die, NULL, "")),
    "worker .* failed, so there is no result"
  )
})
