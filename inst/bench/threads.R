# One thread against two. This runs apart from scans.R, whose large products leave the next job to
# fault in fresh memory. Run from the package's folder: Rscript inst/bench/threads.R
source("inst/bench/helpers.R")

temporal <- paper_study(times = 0:5)
static <- paper_study()
times <- time_jobs(rounds = 11, list(
  temporal_1 = function() scan_temporal(temporal, threads = 1),
  temporal_2 = function() scan_temporal(temporal, threads = 2),
  static_1 = function() scan_eqtl(static, threads = 1),
  static_2 = function() scan_eqtl(static, threads = 2)
))
with(as.list(times), report(
  times,
  at_least("one thread / two, temporal", temporal_1 / temporal_2, 1.7),
  at_least("one thread / two, static", static_1 / static_2, 1.7)
))
