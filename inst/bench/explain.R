# The combined rank of explain_hotspots() against each line of evidence, and on the yeast cross.
# Run from the package's folder, with QTLMECH_DATA set: Rscript inst/bench/explain.R
source("inst/bench/helpers.R")

# Where each line of evidence ranks each planted gene. Ties are shared.
planted_ranks <- function(cis) {
  study <- simulate_hotspots(cis = cis)
  truth <- study$truth
  scan <- scan_eqtl(study, n_perm = 50)
  genes <- suppressWarnings(
    suppressMessages(explain_hotspots(scan, network = truth$network, ppi = truth$ppi))
  )
  do.call(rbind, lapply(split(genes, genes$hotspot), function(own) {
    lines <- data.frame(
      combined = own$score, position = -own$lod_drop,
      own[c("cis_lod", "n_causal", "current", "specificity")],
      mediator = mapply(grepl, own$gene, own$mediators)
    )
    planted <- which(own$gene %in% truth$causes$gene)
    if (length(planted) == 1) {
      vapply(lines, function(x) rank(-replace(x, is.na(x), -Inf))[planted], 0)
    }
  }))
}

set.seed(1)
ranks <- lapply(
  c(cis = 1, coding = 0), function(cis) do.call(rbind, replicate(30, planted_ranks(cis), FALSE))
)
for (kind in names(ranks)) {
  own <- ranks[[kind]]
  cat("\n", kind, "variants:", nrow(own), "hotspots hold one of the 150 planted genes\n")
  print(
    round(
      rbind(first = colMeans(own == 1), top_three = colMeans(own <= 3), mean_rank = colMeans(own)),
      2
    )
  )
}

# From files to the table. These genes are validated, or were engineered, causes of hotspots.
validated <- c("AMN1", "URA3", "GPA1", "HAP1", "LEU2", "MKT1", "IRA2", "PHO84", "CAT5")
seconds <- seconds_of(function() {
  set.seed(1)
  scan <- scan_eqtl(real_study("yeast-brem2005"))
  annotation <- file.path(Sys.getenv("QTLMECH_DATA"), "yeast-annotation")
  genes <<- explain_hotspots(
    scan, network = yeast_binding("harbison2004_p001"), ppi = file.path(annotation, "ppi.csv.gz")
  )
})
genes$of <- ave(genes$rank, genes$hotspot, FUN = length)
shown <- genes[genes$symbol %in% validated, c("symbol", "chr", "rank", "of", "score", "evidence")]
print(shown, row.names = FALSE, right = FALSE, digits = 2)
cat("Under no hotspot:", setdiff(validated, shown$symbol), "\n")
in_top <- function(symbols) mean(symbols %in% shown$symbol[shown$rank <= 3])
report(
  NULL, at_least("of the first four, in the top three", in_top(validated[1:4]), 0.75),
  at_least("of all nine, in the top three", in_top(validated), 0.75),
  at_most("from files to the table (s)", seconds, 60)
)
