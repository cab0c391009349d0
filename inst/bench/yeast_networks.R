# The yeast cross, its networks and the paper's loci, for circuits.R and suthram2008.R.
source("inst/bench/helpers.R")

annotation <- function(name) {
  read.csv(file.path(Sys.getenv("QTLMECH_DATA"), "yeast-annotation", paste0(name, ".csv.gz")))
}

study <- real_study("yeast-brem2005")
binding <- subset(annotation("tf_binding"), source == "harbison2004_p001" & tf != target)[1:2]
ppi <- annotation("ppi")[c("a", "b")]

# GO-slim terms stand in for the paper's MIPS categories of regulatory proteins.
regulatory <- local({
  words <- c(
    "regulat", "signal", "transcription", "response", "cell cycle", "phosphorylation", "kinase",
    "phosphatase", "chromatin", "histone", "protein folding", "proteolysis",
    "protein modification", "conjugation", "sporulation", "growth"
  )
  terms <- subset(annotation("go_slim"), aspect != "C" & grepl(paste(words, collapse = "|"), name))
  union(binding$tf, terms$gene)
})
ppi <- subset(ppi, a %in% regulatory & b %in% regulatory)
networked <- unique(unlist(c(binding, ppi)))

pair_of <- function(table) data.table::rleid(table$target, table$locus)

# The rows of loci that have a choice to make.
ambiguous <- function(loci) {
  pair <- pair_of(loci)
  loci[tabulate(pair)[pair] >= 2, ]
}

paper_loci <- local({
  traits <- intersect(colnames(study$traits), binding$target)
  loci <- find_loci(scan_eqtl(study, traits = traits, kinship = "loco", n_perm = 0), "marker")
  ambiguous(loci[loci$gene %in% networked & loci$gene != loci$target, ])
})

fit_yeast <- function(loci, method, ...) {
  suppressMessages(fit_eqed(study, loci, binding, ppi, method, ...))
}
