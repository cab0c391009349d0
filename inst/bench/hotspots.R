# Hotspots, causal genes and kinship on the yeast cross: results, false calls and speed.
# Run from the package's folder, with QTLMECH_DATA set: Rscript inst/bench/hotspots.R
source("inst/bench/helpers.R")
set.seed(1)

study <- real_study("yeast-brem2005")
scan <- scan_eqtl(study)
hotspots <- find_hotspots(scan)
genes <- suppressMessages(find_causal_genes(scan, hotspots))
top <- genes[genes$rank <= 3, ]
hotspots$top_genes <- tapply(
  ifelse(is.na(top$symbol), top$gene, top$symbol), top$hotspot, toString
)[
  as.character(hotspots$hotspot)
]
print(hotspots, digits = 2)

cat("\nShare of 300 runs on shuffled strains that find any hotspot\n")
print(rowMeans(replicate(300, {
  shuffled <- scan_eqtl(shuffle_strains(study), keep_lod = FALSE)
  c(
    default = nrow(find_hotspots(shuffled)),
    permutation_lod_3.5 = nrow(find_hotspots(shuffled, lod = 3.5)),
    binomial_lod_3.5 = nrow(find_hotspots(shuffled, method = "binomial", lod = 3.5))
  ) > 0
})))

probabilities <- qtl2::calc_genoprob(qtl2::convert2cross2(as_cross(study)), error_prob = 1e-12)
kinship <- qtl2::calc_kinship(probabilities, "loco")
times <- time_jobs(list(
  scan = function() scan_eqtl(study),
  hotspots_and_genes = function() find_causal_genes(scan, find_hotspots(scan)),
  loco = function() scan_eqtl(study, kinship = "loco", n_perm = 0),
  loco_with_100 = function() scan_eqtl(study, kinship = "loco")
))
theirs <- NULL
times[["scan1_loco"]] <- seconds_of(function() {
  theirs <<- qtl2::scan1(probabilities, study$traits, kinship, cores = 2)
})
ours <- scan_eqtl(study, kinship = "loco", n_perm = 0)$lod
with(as.list(times), report(
  times,
  at_most("hotspots and causal genes / scan", hotspots_and_genes / scan, 1),
  at_least("scan1() / ours, leaving out each chromosome", scan1_loco / loco, 20),
  at_most(
    "largest difference from its LODs", max(abs(ours - unclass(theirs)[rownames(ours), ])), 0.01
  )
))
