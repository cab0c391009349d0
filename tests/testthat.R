library(testthat)
library(qtlmech)

test_check("qtlmech")
