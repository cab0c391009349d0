# Installs qtlmech and runs its tests. Run from the package's folder: Rscript tools/test.R
source("tools/setup.R")
install_qtlmech(suggested = c(
  "callr", "future", "igraph", "nlme", "posterior", "qtl2", "quadprog", "testthat", "withr"
))

if (Sys.getenv("QTLMECH_DATA") == "" && dir.exists("../shared/data")) {
  Sys.setenv(QTLMECH_DATA = normalizePath("../shared/data"))
}
Sys.setenv(NOT_CRAN = "true")
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  package = "qtlmech", load_package = "installed", reporter = "summary", stop_on_failure = FALSE
))

failed <- results$failed > 0 | results$error
cat(sprintf("%d passed, %d failed\n", sum(!failed & !results$skipped), sum(failed)))
quit(status = as.integer(any(failed)))
