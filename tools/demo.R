# Installs qtlmech and analyses the example study. Run from the package's folder:
#   Rscript tools/demo.R
source("tools/setup.R")
install_qtlmech()
library(qtlmech)

path <- function(name) system.file("extdata", name, package = "qtlmech")
study <- read_study(
  path("genotypes.csv"), path("expression.csv"), path("markers.csv"), genes = path("genes.csv")
)
print(study)

set.seed(1)
scan <- scan_temporal(study)
eqtls <- find_eqtls(scan, fdr = 0.05)
print(scan)
print(head(eqtls[c("trait", "chr", "pos", "lod", "q", "effect", "type")]), digits = 3)

hotspots <- find_hotspots(scan)
print(hotspots)
print(find_causal_genes(scan, hotspots), digits = 2)

dir.create("demo-output", showWarnings = FALSE)
write.csv(eqtls, "demo-output/eqtls.csv", row.names = FALSE)
png("demo-output/eqtls.png", width = 10, height = 8, units = "in", res = 120)
par(mfrow = c(2, 2))
plot(scan, type = "map")
plot(scan, type = "hotspots", hotspots = hotspots)
plot(scan, type = "profile")
plot(fit_effects(study, eqtls$trait[1], eqtls$marker[1]))
invisible(dev.off())
cat("Wrote demo-output/eqtls.csv and demo-output/eqtls.png\n")
