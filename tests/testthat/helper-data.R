# A small cross as plain tables, made without the package. Genotypes change rarely along a
# chromosome, as in a real cross, so that scans take the genotype walk.
toy_tables <- function(n = 40, markers = 12, traits = 3, times = NULL, classes = 2, missing = 0,
                       effect = 1, seed = 1) {
  withr::local_seed(seed)
  ids <- sprintf("s%02d", seq_len(n))
  gamete <- function() {
    t(apply(matrix(runif(n * markers) < c(0.5, rep(0.07, markers - 1)), markers), 2, cumsum)) %% 2
  }
  genotypes <- gamete() + if (classes == 3) gamete() else 0
  dimnames(genotypes) <- list(ids, sprintf("m%02d", seq_len(markers)))
  samples <- data.frame(id = rep(ids, each = max(length(times), 1)))
  samples$time <- rep(times, n)
  shape <- if (is.null(times)) 1 else 0.5 + samples$time / max(times)
  values <- replicate(traits, {
    noise <- as.numeric(stats::filter(rnorm(nrow(samples)), 0.5, "recursive"))
    noise + shape + effect * shape * genotypes[samples$id, sample.int(markers, 1)]
  })
  values[runif(length(values)) < missing] <- NA
  dimnames(values) <- list(NULL, paste0("g", seq_len(traits)))
  list(
    genotypes = genotypes, traits = cbind(samples, values),
    markers = data.frame(
      marker = colnames(genotypes), chr = rep(1:2, each = markers / 2),
      pos = rep(seq_len(markers / 2) * 8, 2)
    )
  )
}

toy_covariates <- function(tables, seed = 2) {
  withr::local_seed(seed)
  ids <- rownames(tables$genotypes)
  data.frame(id = ids, age = rnorm(length(ids)), batch = sample(rep_len(letters[1:3], length(ids))))
}

toy_study <- function(tables = toy_tables(), ...) {
  suppressMessages(do.call(make_study, c(tables, list(...))))
}

quiet_study <- function(...) {
  suppressMessages(make_study(...))
}

# The scan that a method belongs to, with a fixed seed.
run_scan <- function(study, method, n_perm = 0, seed = 1, ...) {
  withr::local_seed(seed)
  scan <- if (method %in% c("lm", "wilcoxon")) scan_eqtl else scan_temporal
  suppressMessages(scan(study, method, n_perm = n_perm, ...))
}

temporal_methods <- c("mptga_robust", "mptga", "regression", "manova", "ar", "union", "fisher")
all_methods <- c("lm", "wilcoxon", temporal_methods)

qtl_cross <- function(name) {
  loadNamespace("qtl")
  found <- new.env()
  utils::data(list = name, package = "qtl", envir = found)
  found[[name]]
}

qtl2_cross <- function(name) {
  testthat::skip_if_not_installed("qtl2")
  qtl2::read_cross2(system.file("extdata", paste0(name, ".zip"), package = "qtl2"))
}

expect_close <- function(object, expected, within, label = "the largest difference") {
  testthat::expect_equal(length(unlist(object)), length(unlist(expected)))
  testthat::expect_lt(max(abs(unlist(object) - unlist(expected))), within, label = label)
}

# The pattern is matched against the message on one line, however cli wraps it.
expect_refusal <- function(code, pattern) {
  error <- testthat::expect_error(suppressMessages(code), class = "qtlmech_error")
  testthat::expect_match(gsub("\\s+", " ", conditionMessage(error)), pattern)
}

real_folder <- function(name) {
  folder <- file.path(Sys.getenv("QTLMECH_DATA"), name)
  testthat::skip_if_not(dir.exists(folder), paste("QTLMECH_DATA has no", name))
  folder
}

real_table <- function(name, file) {
  utils::read.csv(file.path(real_folder(name), paste0(file, ".csv.gz")))
}

real_study <- function(name, traits = "expression", genes = NULL, clinical = NULL) {
  folder <- real_folder(name)
  path <- function(file) if (!is.null(file)) file.path(folder, paste0(file, ".csv.gz"))
  suppressMessages(read_study(
    path("genotypes"), path(traits), path("markers"), path(genes), clinical = path(clinical)
  ))
}
