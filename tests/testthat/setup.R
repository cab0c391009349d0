withr::local_options(qtlmech.threads = 2, .local_envir = testthat::teardown_env())
