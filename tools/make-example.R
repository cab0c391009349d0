# Rewrites the example study in inst/extdata. Run from the package's folder, with it installed.
library(qtlmech)

set.seed(2018)
study <- simulate_study(
  n_individuals = 80, n_markers = 200, n_traits = 100, times = seq(0, 50, by = 10),
  cross_type = "haploid", linked = 0.7, cis = 0.45, hotspot = 0.6, effect = 2.2, individual = 0.3,
  missing = 0.005, missing_genotypes = 0.005, driver = TRUE, strength = 1.2
)
bp_per_cm <- 3000
in_bp <- function(cm) round(cm * bp_per_cm) + 1000

write_example <- function(table, name) {
  utils::write.csv(table, file.path("inst", "extdata", name), row.names = FALSE, quote = FALSE)
}
calls <- qtl::pull.geno(as_cross(study)) - 1
write_example(data.frame(id = study$ids, calls), "genotypes.csv")
write_example(data.frame(study$samples[-1], round(8 + study$traits / 2, 2)), "expression.csv")
write_example(data.frame(study$markers[1:2], pos = in_bp(study$markers$pos)), "markers.csv")
genes <- study$genes
write_example(
  data.frame(
    gene = genes$gene, chr = genes$chr, start = in_bp(genes$start), end = in_bp(genes$start) + 1500,
    symbol = paste0("SIM", seq_len(nrow(genes)))
  ),
  "genes.csv"
)
