# Installs qtlmech and runs all five methods on simulated studies. Run from the package's folder:
#   Rscript tools/demo.R
source("tools/setup.R")
install_qtlmech()
library(qtlmech)
options(digits = 3, width = 110)
set.seed(1)
dir.create("demo-output", showWarnings = FALSE)

show <- function(title, table, name) {
  cat("\n==", title, "\n")
  print(head(table, 5), row.names = FALSE)
  write.csv(table, file.path("demo-output", paste0(name, ".csv")), row.names = FALSE)
}

path <- function(name) system.file("extdata", name, package = "qtlmech")
course <- read_study(
  path("genotypes.csv"), path("expression.csv"), path("markers.csv"), genes = path("genes.csv")
)
temporal <- scan_temporal(course)
eqtls <- find_eqtls(temporal, fdr = 0.05)
show(
  "When: eQTLs of a time course", eqtls[c("trait", "chr", "pos", "lod", "q", "effect", "type")],
  "eqtls"
)
show("Through which transcript", find_causal_genes(temporal), "causal-genes")

study <- simulate_hotspots(n_genes = 1200, n_chr = 3)
network <- study$truth$network
scan <- scan_eqtl(study)
hotspots <- find_hotspots(scan)
links <- function(fit) {
  find_eqtls(scan_activities(fit))[c("trait", "chr", "pos", "lod", "q", "n_linked_targets")]
}
nca <- fit_nca(study, network)
show("Through which regulator: network component analysis", links(nca), "nca")
show(
  "Through which regulator: sparse factors", links(fit_factors(study, network, restarts = 4)),
  "factors"
)
eqed <- fit_eqed(study, find_loci(scan, hotspots = hotspots), network, study$truth$ppi)
show("Along which path: eQED", summary(eqed), "paths")

clinical <- fit_cqtl(simulate_study(200, n_clinical = 3))
show(
  "On which phenotype", summary(clinical)[c("trait", "term", "marker", "gene", "pip", "effect")],
  "clinical"
)

genes <- explain_hotspots(scan, hotspots, activities = nca, eqed = eqed)
best_first <- genes[order(genes$rank), c("hotspot", "gene", "rank", "score", "mediators")]
show("The gene behind each hotspot", best_first, "hotspot-genes")
cat("The simulation planted", toString(study$truth$causes$gene), "\n")

draw <- function(name, code) {
  png(
    file.path("demo-output", paste0(name, ".png")), width = 10, height = 8, units = "in", res = 120
  )
  on.exit(dev.off())
  invisible(code)
}
draw("eqtls", {
  par(mfrow = c(2, 2))
  plot(temporal, type = "map")
  plot(temporal, type = "hotspots")
  plot(temporal, type = "profile")
  plot(fit_effects(course, eqtls$trait[1], eqtls$marker[1]))
})
draw("hotspot", plot_hotspot(genes))
draw("pathways", plot(eqed))
draw("clinical", plot(clinical))
cat("\nWrote tables and plots to demo-output/\n")
