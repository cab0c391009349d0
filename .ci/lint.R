# Lints all R code, including tests, tools, benchmarks and vignettes. Needs qtlmech installed.
library(testthat)
# The linter must see what tests and scripts get from their helper files.
for (helper in c(Sys.glob("tests/testthat/helper-*.R"), "tools/setup.R")) {
  source(helper)
}
for (definition in c(parse("inst/bench/helpers.R"), parse("inst/bench/yeast_networks.R"))) {
  if (identical(definition[[1]], quote(`<-`))) {
    assign(deparse(definition[[2]]), function(...) NULL)
  }
}

files <- list.files(c(".ci", "R", "inst", "tests", "tools", "vignettes"), "[.](R|Rmd)$",
                    recursive = TRUE, full.names = TRUE)
lints <- do.call(c, lapply(setdiff(files, "R/RcppExports.R"), lintr::lint))
for (lint in lints) {
  print(lint)
}

# R silently keeps only the last of two definitions.
code <- do.call(c, lapply(Sys.glob("R/*.R"), parse))
defined <- unlist(lapply(code, function(line) if (is.call(line)) deparse(line[[2]])))
for (name in defined[duplicated(defined)]) {
  cat(name, "is defined twice\n")
}
quit(status = as.integer(length(lints) > 0 || anyDuplicated(defined) > 0))
