# Power on real data, false calls on shuffled strains, and the coverage of intervals.
# Run from the package's folder, with QTLMECH_DATA set: Rscript inst/bench/calibration.R
source("inst/bench/helpers.R")
set.seed(1)

rapamycin <- real_study("yeast-rapamycin2011")
brem <- real_study("yeast-brem2005")
count_eqtls <- function(scan) nrow(find_eqtls(scan))

cat("eQTLs at 5% FDR, with 1,000 permutations\n")
print(c(
  sapply(eval(formals(scan_temporal)$method), function(method) {
    count_eqtls(scan_temporal(rapamycin, method, n_perm = 1000))
  }),
  time_0 = count_eqtls(scan_eqtl(subset(rapamycin, times = 0), n_perm = 1000)),
  brem = count_eqtls(scan_eqtl(brem, n_perm = 1000))
))

cat("\nShare of 400 runs on shuffled strains that call anything at 5% FDR\n")
share_calling <- function(study, scan, ...) {
  mean(vapply(1:400, function(run) count_eqtls(scan(shuffle_strains(study), ...)) > 0, NA))
}
print(c(
  mptga_robust = share_calling(rapamycin, scan_temporal),
  mptga = share_calling(rapamycin, scan_temporal, method = "mptga"),
  lm = share_calling(subset(brem, traits = colnames(brem$traits)[1:1000]), scan_eqtl)
))

cat("\nShare of intervals that cover the simulated eQTL\n")
coverage <- function(cross_type, effect, times = NULL) {
  study <- simulate_study(
    100, 1000, 4000, times = times, cross_type = cross_type, linked = 1, effect = effect
  )
  scan <- if (is.null(times)) scan_eqtl(study) else scan_temporal(study)
  covered <- function(...) {
    found <- merge(study$truth, find_eqtls(scan, ...), by = c("trait", "chr"))
    found$ci_lo <= found$pos.x & found$pos.x <= found$ci_hi
  }
  c(
    power = length(covered()) / 4000, all = mean(covered(lod = 0)), called = mean(covered()),
    called_drop_2 = mean(covered(drop = 2))
  )
}
designs <- expand.grid(
  effect = c(0.7, 1, 1.5), cross_type = c("dh", "f2"), stringsAsFactors = FALSE
)
for (times in list(NULL, 1:6)) {
  cat(if (is.null(times)) "Static\n" else "Temporal\n")
  shares <- mapply(coverage, designs$cross_type, designs$effect, list(times), USE.NAMES = FALSE)
  print(cbind(designs, t(shares)), digits = 3)
}
