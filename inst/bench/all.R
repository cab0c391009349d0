# Runs every benchmark, and ends with each measured ratio beside its bar. It takes about an hour.
# Run from the package's folder, with QTLMECH_DATA set: Rscript inst/bench/all.R [name ...]
# Each script's header says how to run it.
headers <- unlist(lapply(Sys.glob("inst/bench/*.R"), readLines, 8))
commands <- regmatches(headers, regexpr("(?<=: Rscript inst/bench/)[^[]*", headers, perl = TRUE))
scripts <- sub("[.]R.*", "", commands)
chosen <- commandArgs(trailingOnly = TRUE)
if (!all(chosen %in% scripts)) {
  stop("The benchmarks are ", toString(unique(scripts)), ".")
}

wanted <- scripts != "all" & (length(chosen) == 0 | scripts %in% chosen)
bars <- lapply(trimws(commands[wanted]), function(name) {
  cat("\n==", name, "\n")
  collected <- tempfile()
  Sys.setenv(QTLMECH_BARS = collected)
  status <- system2(file.path(R.home("bin"), "Rscript"), file.path("inst/bench", name))
  rows <- if (file.exists(collected)) readRDS(collected)
  if (status != 0) {
    rows <- rbind(
      rows, data.frame(job = "the script stopped", measured = NA, bar = "", met = FALSE)
    )
  }
  if (!is.null(rows)) cbind(script = name, rows)
})
bars <- do.call(rbind, bars)
if (is.null(bars)) {
  quit()
}
bars$measured <- vapply(bars$measured, format, "")
cat("\n== All bars\n")
options(width = 160)
print(bars, row.names = FALSE, right = FALSE)
cat(sum(bars$met), "met,", sum(!bars$met), "missed\n")
