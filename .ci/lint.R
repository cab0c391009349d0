# Lints all R code, including tests, tools, benchmarks and vignettes. Needs qtlmech installed.
library(testthat)
# The linter must see what tests and scripts get from their helper files.
for (helper in c(Sys.glob("tests/testthat/helper-*.R"), "tools/setup.R")) {
  source(helper)
}
for (definition in parse("inst/bench/helpers.R")) {
  if (identical(definition[[1]], quote(`<-`))) eval(definition)
}

files <- list.files(c(".ci", "R", "inst", "tests", "tools", "vignettes"), "[.](R|Rmd)$",
                    recursive = TRUE, full.names = TRUE)
lints <- do.call(c, lapply(setdiff(files, "R/RcppExports.R"), lintr::lint))
for (lint in lints) {
  print(lint)
}
quit(status = as.integer(length(lints) > 0))
