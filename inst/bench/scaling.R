# Time and peak memory at ten times the usual size, and on other designs. Linux only.
# Run from the package's folder: Rscript inst/bench/scaling.R
source("inst/bench/helpers.R")

designs <- list(
  usual = list(), traits_x10 = list(n_traits = 57030), markers_x10 = list(n_markers = 29560),
  individuals_x10 = list(n_individuals = 950), times_x10 = list(times = 1:60),
  f2_with_gaps = list(cross_type = "f2", missing = 0.02, missing_genotypes = 0.02),
  small = list(n_traits = 100, n_markers = 200)
)
# In a process of its own, so that the simulation's memory does not count.
measure <- function(path) {
  source("inst/bench/helpers.R", local = TRUE)
  study <- readRDS(path)
  scan <- NULL
  c(
    scan_s = seconds_of(function() scan <<- scan_temporal(study, keep_lod = FALSE)),
    find_eqtls_s = seconds_of(function() find_eqtls(scan)),
    find_hotspots_s = seconds_of(function() find_hotspots(scan)),
    peak_mb = peak_megabytes()
  )
}
path <- tempfile()
print(digits = 3, t(sapply(designs, function(design) {
  saveRDS(do.call(paper_study, modifyList(list(times = 0:5), design)), path, compress = FALSE)
  callr::r(measure, list(path))
})))

saveRDS(
  paper_study(n_traits = 50000, n_individuals = 200, n_markers = 8000), path, compress = FALSE
)
large <- callr::r(args = list(path), function(path) {
  source("inst/bench/helpers.R", local = TRUE)
  study <- readRDS(path)
  c(seconds_of(function() find_eqtls(scan_eqtl(study))), peak_megabytes())
})
report(
  c("200 individuals, 8,000 markers, 50,000 traits" = large[1]),
  at_most("its peak memory (MB)", large[2], 3000)
)

cat("\nSeconds from an interrupt to the prompt\n")
print(sapply(c("mptga_robust", "mptga", "fisher"), function(method) {
  session <- callr::r_bg(args = list(method), function(method) {
    study <- qtlmech::simulate_study(1000, 20000, 500, times = 1:6, missing = 0.02)
    cat("ready\n")
    stopped <- function(condition) Sys.time()
    tryCatch(qtlmech::scan_temporal(study, method, n_perm = 1e4), interrupt = stopped)
  })
  while (!grepl("ready", session$read_output())) Sys.sleep(0.1)
  Sys.sleep(3)
  sent <- Sys.time()
  session$interrupt()
  session$wait()
  as.double(session$get_result() - sent, units = "secs")
}))
