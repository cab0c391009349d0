#' Describe a scan
#'
#' @param x,object A scan.
#' @param fdr False discovery rates at which to count eQTLs.
#' @param ... Not used.
#' @return `summary()` returns a data frame with a row for each `fdr`: the lowest `lod` called, the
#'   numbers of `eqtls` and of `traits` that have one, and how many are `cis` and `trans`. Without
#'   permutations it has a row for each of a few LOD thresholds. `as.data.frame()` returns the best
#'   peak of every trait on every chromosome, with the columns of [find_eqtls()].
#' @examples
#' set.seed(1)
#' scan <- scan_temporal(example_study(), threads = 2)
#' scan
#' summary(scan)
#' head(as.data.frame(scan))
#' @name scan-methods
#' @export
print.qtlmech_scan <- function(x, ...) {
  called <- if (x$n_perm > 0) x$peaks$trait[x$peaks$q <= 0.05]
  print_fields("qtlmech scan", c(
    method = toString(c(
      x$method, paste(x$settings$coding, "coding"),
      if (!is.null(x$settings$kinship)) "with kinship",
      if (!is.null(x$settings$restarts)) "mean over restarts"
    )),
    size = paste(
      with_commas(length(x$traits)), "traits at", with_commas(nrow(x$study$markers)), "markers",
      if (is.null(x$lod)) "(LOD matrix not kept)"
    ),
    permutations = with_commas(x$n_perm),
    "highest LOD" = format(max(x$peaks$lod, 0), digits = 3),
    "at 5% FDR" = if (x$n_perm > 0) {
      paste(with_commas(length(called)), "eQTLs in", with_commas(length(unique(called))), "traits")
    }
  ))
  invisible(x)
}

#' @rdname scan-methods
#' @export
summary.qtlmech_scan <- function(object, fdr = c(0.01, 0.05, 0.1), ...) {
  check_no_dots(...)
  lapply(fdr, check_number, max = 1, arg = "fdr")
  peaks <- object$peaks
  type <- cis_or_trans(object, peaks)
  count <- function(fdr, called, lod = if (any(called)) min(peaks$lod[called]) else NA_real_) {
    typed <- function(kind) if (all(is.na(type))) NA_integer_ else sum(type[called] %in% kind)
    data.frame(
      fdr = fdr, lod = lod, eqtls = sum(called), traits = length(unique(peaks$trait[called])),
      cis = typed("cis"), trans = typed("trans")
    )
  }
  if (object$n_perm == 0) {
    return(
      do.call(rbind, lapply(c(10, 5, 3), function(lod) count(NA_real_, peaks$lod >= lod, lod)))
    )
  }
  do.call(rbind, lapply(fdr, function(level) count(level, peaks$q <= level)))
}

#' @rdname scan-methods
#' @export
as.data.frame.qtlmech_scan <- function(x, ...) {
  find_eqtls(x, lod = 0)
}
