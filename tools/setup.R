# Installs qtlmech from this checkout, with whatever it needs from CRAN.

# The packages in some fields of DESCRIPTION that are absent or too old.
missing_packages <- function(fields) {
  entries <- trimws(unlist(strsplit(read.dcf("DESCRIPTION", fields), ",")))
  names <- sub(" .*", "", entries)
  oldest <- ifelse(grepl(">=", entries), gsub(".*>= *|[)]", "", entries), "0.0")
  usable <- mapply(names, oldest, FUN = function(name, version) {
    nzchar(system.file(package = name)) && utils::packageVersion(name) >= version
  })
  unique(names[!usable])
}

use_writable_library <- function() {
  if (file.access(.libPaths()[1], 2) != 0) {
    personal <- path.expand(strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1])
    dir.create(personal, recursive = TRUE, showWarnings = FALSE)
    .libPaths(c(personal, .libPaths()))
  }
}

install_from_cran <- function(packages) {
  if (length(packages) == 0) {
    return(invisible())
  }
  if (identical(unname(getOption("repos")["CRAN"]), "@CRAN@")) {
    utils::chooseCRANmirror(ind = 1, local.only = TRUE)
  }
  message("Installing from CRAN, which can take some minutes: ", toString(packages))
  utils::install.packages(packages)
}

install_qtlmech <- function(suggested = character()) {
  use_writable_library()
  if (Sys.getenv("MAKEFLAGS") == "") {
    Sys.setenv(MAKEFLAGS = paste0("-j", min(parallel::detectCores(), 8, na.rm = TRUE)))
  }
  needed <- c("Imports", "LinkingTo")
  install_from_cran(c(missing_packages(needed), intersect(suggested, missing_packages("Suggests"))))
  if (length(missing_packages(needed)) > 0) {
    stop("Could not install ", toString(missing_packages(needed)), call. = FALSE)
  }
  # Object files left by a debugging build would make the package slow.
  status <- system2(
    file.path(R.home("bin"), "R"),
    c("CMD", "INSTALL", "--preclean", "--clean", "-l", shQuote(.libPaths()[1]), ".")
  )
  if (status != 0) {
    stop("Could not install qtlmech.", call. = FALSE)
  }
}
