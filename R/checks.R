is_number <- function(x) {
  is.numeric(x) && length(x) == 1 && is.finite(x)
}

is_string <- function(x) {
  is.character(x) && length(x) == 1 && !is.na(x)
}

check_number <- function(x, min = 0, max = Inf, whole = FALSE, optional = FALSE,
                         arg = deparse(substitute(x))) {
  if (optional && is.null(x)) {
    return(invisible())
  }
  if (!is_number(x) || any(x < min, x > max, whole & x != round(x))) {
    abort_input(paste(
      "{.arg {arg}} must be one", if (whole) "whole number" else "number",
      if (is.finite(max)) "from {min} to {max}." else "of at least {min}."
    ))
  }
}

check_flag <- function(x, optional = FALSE, arg = deparse(substitute(x))) {
  if (!(optional && is.null(x)) && !rlang::is_bool(x)) {
    abort_input("{.arg {arg}} must be {.code TRUE} or {.code FALSE}.")
  }
}

check_string <- function(x, optional = FALSE, arg = deparse(substitute(x))) {
  if (!(optional && is.null(x)) && !is_string(x)) {
    abort_input("{.arg {arg}} must be one name.")
  }
}

# Like match.arg(), in any letter case. The whole set of choices stands for the first.
choose_one <- function(x, choices, arg = deparse(substitute(x))) {
  if (identical(x, choices)) {
    return(choices[1])
  }
  chosen <- if (is_string(x)) match(tolower(x), tolower(choices)) else NA
  if (is.na(chosen)) {
    abort_input("{.arg {arg}} must be one of {some(choices, Inf)}.")
  }
  choices[chosen]
}

check_size <- function(size, limit, what, advice) {
  if (size > size_limits[[limit]]) {
    abort_input(
      "{what} would number {with_commas(size)}; the limit is {with_commas(size_limits[[limit]])}.",
      i = advice
    )
  }
}

check_object <- function(x, class, makers, arg) {
  if (!inherits(x, class)) {
    abort_input("{.arg {arg}} must come from {.or {.fn {makers}}}, not be {.cls {class(x)}}.")
  }
  if (!isTRUE(x$format_version <= format_version)) {
    abort_input("{.arg {arg}} was saved by a newer qtlmech.", i = "Update the package to use it.")
  }
}

check_study <- function(study) {
  check_object(study, "qtlmech_study", c("make_study", "read_study"), "study")
}

check_scan <- function(scan) {
  check_object(scan, "qtlmech_scan", c("scan_eqtl", "scan_temporal"), "scan")
}

check_genotyped <- function(study) {
  check_study(study)
  if (is.null(study$genotypes)) {
    abort_input(
      "{.arg study} has no genotypes.",
      i = "Give {.arg genotypes} and {.arg markers} to {.fn make_study}."
    )
  }
}

# A misspelt argument must not vanish into the dots of a method.
check_no_dots <- function(...) {
  if (...length() > 0) {
    abort_input("Unknown argument: {some(rlang::names2(list(...)))}.")
  }
}

check_installed <- function(package, purpose) {
  if (!requireNamespace(package, quietly = TRUE)) {
    abort_input("The package {.pkg {package}} is needed {purpose}.", i = "Install it first.")
  }
}
