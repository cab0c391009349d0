# Runs every benchmark, and ends with each measured ratio beside its bar. It takes over an hour.
# Run from the package's folder, with QTLMECH_DATA set: Rscript inst/bench/all.R [name ...]
scripts <- Filter(function(path) {
  any(grepl("Rscript inst/bench/", readLines(path, 8)))
}, setdiff(Sys.glob("inst/bench/*.R"), "inst/bench/all.R"))
names(scripts) <- sub("[.]R$", "", basename(scripts))
chosen <- commandArgs(trailingOnly = TRUE)
if (!all(chosen %in% names(scripts))) {
  stop("The benchmarks are ", toString(names(scripts)), ".")
}

bars <- lapply(names(scripts[if (length(chosen) > 0) chosen else TRUE]), function(name) {
  cat("\n==", name, "\n")
  collected <- tempfile()
  Sys.setenv(QTLMECH_BARS = collected)
  status <- system2(file.path(R.home("bin"), "Rscript"), scripts[[name]])
  rows <- if (file.exists(collected)) readRDS(collected)
  if (status != 0) {
    rows <- rbind(
      rows, data.frame(job = "the script stopped", measured = NA, bar = "", met = FALSE)
    )
  }
  if (!is.null(rows)) cbind(script = name, rows)
})
bars <- do.call(rbind, bars)
cat("\n== All bars\n")
options(width = 160)
print(bars, row.names = FALSE, right = FALSE)
cat(sum(bars$met), "met,", sum(!bars$met), "missed\n")
