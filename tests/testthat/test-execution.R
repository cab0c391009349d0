test_that("a scan inside mclapply() gives the same result, after the parent has used threads", {
  skip_on_os("windows")
  study <- toy_study(toy_tables(traits = 150))
  expected <- run_scan(study, "lm", n_perm = 20, threads = 2)
  forked <- parallel::mclapply(1:2, mc.cores = 2, function(i) {
    list(count_threads(2), run_scan(study, "lm", n_perm = 20, threads = 2))
  })
  expect_identical(forked, rep(list(list(1L, expected)), 2))
})

test_that("threads follow the option, and R CMD check's limit", {
  withr::local_options(qtlmech.threads = 7)
  withr::with_envvar(c("_R_CHECK_LIMIT_CORES_" = NA), expect_equal(count_threads(), 7))
  withr::with_envvar(c("_R_CHECK_LIMIT_CORES_" = "TRUE"), expect_equal(count_threads(), 2))
})

test_that("a long scan shows progress, stops on an interrupt, and leaves R usable", {
  skip_if_not_installed("callr")
  skip_on_cran()
  session <- callr::r_bg(stderr = "2>&1", function() {
    options(cli.progress_show_after = 0)
    study <- qtlmech::simulate_study(500, 20000, 200, times = 1:6, missing = 0.05)
    outcome <- tryCatch(
      qtlmech::scan_temporal(study, "mptga", n_perm = 1e5, keep_lod = FALSE, threads = 2),
      interrupt = function(condition) "interrupted"
    )
    list(outcome, class(qtlmech::scan_temporal(study, traits = "gene001", n_perm = 0, threads = 2)))
  })
  withr::defer(session$kill())
  printed <- ""
  while (!grepl("Scanning", printed) && session$is_alive()) {
    if (session$poll_io(120000)[["output"]] == "timeout") break
    printed <- paste(printed, session$read_output())
  }
  expect_match(printed, "Scanning")
  session$interrupt()
  session$wait(120000)
  expect_equal(session$get_result(), list("interrupted", "qtlmech_scan"))
})
