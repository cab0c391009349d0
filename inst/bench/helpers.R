# What the benchmark scripts share. Every job gets two threads.

library(qtlmech)
options(qtlmech.threads = 2, width = 120, cli.progress_show_after = Inf)
data.table::setDTthreads(2)

if (!grepl("openblas", extSoftVersion()[["BLAS"]], ignore.case = TRUE)) {
  stop("The benchmarks compare against R on OpenBLAS, and this R uses another BLAS.")
}
if (parallel::detectCores() > 2 && Sys.getenv("OPENBLAS_NUM_THREADS") != "2") {
  stop("Set OPENBLAS_NUM_THREADS=2, so that both sides have two threads.")
}

seconds_of <- function(job) {
  gc()
  # OpenBLAS's threads spin for a moment after a product, and would slow the next job.
  Sys.sleep(0.2)
  started <- Sys.time()
  suppressMessages(job())
  as.double(Sys.time() - started, units = "secs")
}

# The median time of each job. Jobs take turns, so that a slow spell of the machine hits all.
time_jobs <- function(jobs, rounds = 7) {
  times <- vapply(
    seq_len(rounds), function(round) vapply(jobs, seconds_of, 0), numeric(length(jobs))
  )
  stats::setNames(apply(matrix(times, length(jobs)), 1, stats::median), names(jobs))
}

at_least <- function(job, value, bar) {
  data.frame(job = job, measured = signif(value, 3), bar = paste(">=", bar), met = value >= bar)
}

at_most <- function(job, value, bar) {
  data.frame(job = job, measured = signif(value, 3), bar = paste("<=", bar), met = value <= bar)
}

report <- function(times, ...) {
  if (length(times) > 0) {
    print(
      data.frame(job = names(times), ms = signif(1000 * times, 3)), row.names = FALSE, right = FALSE
    )
    cat("\n")
  }
  bars <- rbind(...)
  print(bars, row.names = FALSE, right = FALSE)
  # all.R collects the bars of every script.
  collected <- Sys.getenv("QTLMECH_BARS")
  if (nzchar(collected)) {
    saveRDS(rbind(if (file.exists(collected)) readRDS(collected), bars), collected)
  }
}

# The size of Lin et al.'s study. Neighbouring markers differ in 3 individuals of 100.
paper_study <- function(times = NULL, n_traits = 5703, n_individuals = 95, n_markers = 2956, ...) {
  set.seed(1)
  simulate_study(
    n_individuals, n_markers, n_traits, n_chr = 16, chr_length = 570, times = times, effect = 1.5,
    ...
  )
}

dosages_of <- function(study) {
  calls <- qtl::pull.geno(as_cross(study))
  matrix(calls - 1, nrow(calls), dimnames = list(study$ids, colnames(calls)))
}

# The same traits with other genotypes or covariates.
rebuild <- function(study, genotypes = dosages_of(study), ...) {
  suppressMessages(make_study(genotypes, study$traits, study$markers, samples = study$samples, ...))
}

# A data set from the folder in QTLMECH_DATA.
real_study <- function(name) {
  files <- paste0(c("genotypes", "expression", "markers", "genes"), ".csv.gz")
  suppressMessages(do.call(read_study, as.list(file.path(Sys.getenv("QTLMECH_DATA"), name, files))))
}

yeast_binding <- function(source) {
  folder <- file.path(Sys.getenv("QTLMECH_DATA"), "yeast-annotation")
  binding <- utils::read.csv(file.path(folder, "tf_binding.csv.gz"))
  binding[binding$source == source, c("tf", "target")]
}

# Gives each strain's traits to another, so that no eQTL is real.
shuffle_strains <- function(study) {
  study$samples$id <- sample(study$ids)[match(study$samples$id, study$ids)]
  study
}

# The most memory that this process has held. Linux only.
peak_megabytes <- function() {
  as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
}
