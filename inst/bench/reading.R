# Reading files into a study, against fread() alone; and the whole way from files to eQTLs.
# Run from the package's folder: Rscript inst/bench/reading.R
source("inst/bench/helpers.R")

write_files <- function(study) {
  tables <- list(
    data.frame(id = study$ids, dosages_of(study)),
    data.frame(study$samples[-1], signif(study$traits, 4)),
    study$markers[1:3], study$genes[c("gene", "chr", "start", "end")]
  )
  lapply(tables, function(table) {
    path <- tempfile(fileext = ".csv")
    data.table::fwrite(table, path)
    path
  })
}

studies <- list(
  temporal = paper_study(times = 0:5), static = paper_study(),
  missing_calls = paper_study(times = 0:5, missing_genotypes = 0.02)
)
times <- unlist(lapply(studies, function(study) {
  files <- write_files(study)
  scan <- if (is.null(study$samples$time)) scan_eqtl else scan_temporal
  time_jobs(list(
    fread = function() lapply(files, data.table::fread),
    read_study = function() do.call(read_study, files),
    to_eqtls = function() find_eqtls(scan(do.call(read_study, files)))
  ))
}))
ratios <- times[paste0(names(studies), ".read_study")] / times[paste0(names(studies), ".fread")]
report(times, at_most(paste("read_study() / fread(),", names(studies)), ratios, 2))
