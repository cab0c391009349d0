# Static scans against MatrixEQTL, qtl2 and R/qtl.
# Run from the package's folder: Rscript inst/bench/peers.R
source("inst/bench/helpers.R")

study <- paper_study()
genotypes <- dosages_of(study)
noisy <- 0.9 * genotypes + runif(length(genotypes), 0, 0.1)
dense <- rebuild(study, noisy)

matrix_eqtl <- function(genotypes) {
  sliced <- lapply(list(genotypes, study$traits), function(x) MatrixEQTL::SlicedData$new(t(x)))
  function() {
    MatrixEQTL::Matrix_eQTL_engine(
      sliced[[1]], sliced[[2]], output_file_name = NULL, pvOutputThreshold = 1e-5, verbose = FALSE
    )
  }
}
cross <- qtl::calc.genoprob(as_cross(study))
cross2 <- qtl2::convert2cross2(cross)
probabilities <- qtl2::calc_genoprob(cross2)
traits <- study$traits

times <- time_jobs(list(
  matrix_eqtl = matrix_eqtl(genotypes), matrix_eqtl_dense = matrix_eqtl(noisy),
  whole_matrix = function() scan_eqtl(study, n_perm = 0),
  with_1000 = function() scan_eqtl(study, n_perm = 1000),
  dense_matrix = function() scan_eqtl(dense, n_perm = 0),
  dense_with_100 = function() scan_eqtl(dense),
  one_trait_1000 = function() scan_eqtl(study, traits = "gene0001", n_perm = 1000)
))
times <- c(times, time_jobs(rounds = 1, list(
  scan1 = function() qtl2::scan1(probabilities, traits, cores = 2),
  scan1perm_2 = function() qtl2::scan1perm(probabilities, traits, n_perm = 2, cores = 2),
  scan1perm_one_trait_1000 = function() {
    qtl2::scan1perm(probabilities, traits[, 1, drop = FALSE], n_perm = 1000, cores = 2)
  },
  scanone = function() qtl::scanone(cross, pheno.col = seq_len(ncol(traits)), method = "hk")
)))

with(as.list(times), {
  permutation <- (with_1000 - whole_matrix) / 1000
  report(
    times,
    at_least("MatrixEQTL / a permutation", matrix_eqtl / permutation, 50),
    at_least("MatrixEQTL / whole matrix", matrix_eqtl / whole_matrix, 2),
    at_least("MatrixEQTL / whole matrix, dense dosages", matrix_eqtl_dense / dense_matrix, 2),
    at_least(
      "MatrixEQTL / a permutation, dense dosages",
      100 * matrix_eqtl_dense / (dense_with_100 - dense_matrix), 2
    ),
    at_least("scan1() / whole matrix", scan1 / whole_matrix, 2),
    at_least("scan1perm() / ours, a permutation", scan1perm_2 / 2 / permutation, 2),
    at_least("scan1perm() / ours, one trait", scan1perm_one_trait_1000 / one_trait_1000, 2),
    at_least("scanone() / whole matrix", scanone / whole_matrix, 2)
  )
})
