#' Take part of a study
#'
#' @param x A study.
#' @param ids,traits,chr,times,conditions The individuals, traits (or clinical traits), chromosomes,
#'   times and conditions to keep. `NULL` keeps all. Clinical traits all stay unless `traits` names
#'   some of them. Individuals that are left without any sample or clinical trait are dropped.
#' @param ... Not used.
#' @return A study.
#' @examples
#' subset(example_study(), chr = 1:2, times = c(0, 10))
#' @export
subset.qtlmech_study <- function(x, ids = NULL, traits = NULL, chr = NULL, times = NULL,
                                 conditions = NULL, ...) {
  check_study(x)
  check_no_dots(...)
  if (!is.null(traits)) {
    x <- keep_traits(x, resolve_traits(traits, trait_names(x), x$genes))
  }
  if (!is.null(chr)) {
    check_genotyped(x)
    chr <- resolve_names(chr, unique(x$markers$chr), "chromosome", "chr", chromosome_key)
    x <- keep_markers(x, x$markers$chr %in% chr)
  }
  x <- keep_samples(x, "time", if (is.numeric(times)) signif(times, 14) else times, "times")
  x <- keep_samples(x, "condition", conditions, "conditions")
  if (is.data.frame(x$truth)) {
    x$truth <- keep_rows(
      x$truth, (x$truth$trait %||% x$truth$y) %in% trait_names(x) & x$truth$chr %in% x$markers$chr
    )
  }
  ids <- if (is.null(ids)) x$ids else resolve_names(ids, x$ids, "individual", "ids")
  keep_individuals(x, x$ids %in% ids & (x$ids %in% x$samples$id | !is.null(x$clinical)))
}

trait_names <- function(study) {
  c(colnames(study$traits), colnames(study$clinical))
}

keep_traits <- function(study, traits) {
  measured <- intersect(traits, colnames(study$traits))
  if (length(measured) < length(traits)) {
    study$clinical <- study$clinical[, setdiff(traits, measured), drop = FALSE]
  }
  if (length(measured) > 0) {
    study$traits <- study$traits[, measured, drop = FALSE]
  } else {
    study[c("traits", "samples")] <- list(NULL)
  }
  if (!is.null(study$genes)) {
    study$genes$trait[!study$genes$trait %in% measured] <- NA
  }
  study
}

keep_markers <- function(study, kept) {
  study$genotypes <- subset_genotypes(study$genotypes, seq_along(study$ids), study$markers, kept)
  study$markers <- keep_rows(study$markers, kept)
  study
}

keep_samples <- function(study, column, wanted, arg) {
  if (is.null(wanted)) {
    return(study)
  }
  if (is.null(study$samples[[column]])) {
    abort_input("The study has no {arg} to choose from.")
  }
  values <- as_names(study$samples[[column]])
  kept <- values %in% resolve_names(wanted, unique(values), column, arg, tolower)
  study$traits <- study$traits[kept, , drop = FALSE]
  study$samples <- keep_rows(study$samples, kept)
  study
}

keep_individuals <- function(study, kept) {
  if (all(kept)) {
    return(study)
  }
  check_individuals(study$ids[kept])
  if (!is.null(study$samples)) {
    sampled <- study$samples$id %in% study$ids[kept]
    study$traits <- study$traits[sampled, , drop = FALSE]
    study$samples <- keep_rows(study$samples, sampled)
    if (!any(sampled)) {
      study[c("traits", "samples")] <- list(NULL)
    }
  }
  if (!is.null(study$genotypes)) {
    study$genotypes <- subset_genotypes(study$genotypes, which(kept), study$markers)
  }
  for (part in c("clinical", "covariates")) {
    study[part] <- list(study[[part]][kept, , drop = FALSE])
  }
  study$ids <- study$ids[kept]
  study
}

#' Describe a study
#'
#' `print()` gives its size, `summary()` a row per trait, and `plot()` its map.
#'
#' @param x,object A study.
#' @param ... Not used.
#' @return `summary()` returns a data frame of `trait`, `type` (`"trait"` or `"clinical"`), and the
#'   `n`, `mean` and `sd` of its observed values. The others return `x`, invisibly.
#' @examples
#' study <- example_study()
#' study
#' head(summary(study))
#' plot(study)
#' @name study-methods
#' @export
print.qtlmech_study <- function(x, ...) {
  count <- function(n, what) if (length(n) > 0 && n > 0) paste(with_commas(n), what)
  times <- sort(unique(x$samples$time))
  print_fields("qtlmech study", c(
    individuals = paste0(with_commas(length(x$ids)), sprintf(" (%s)", x$cross_type)),
    markers = count(nrow(x$markers), sprintf(
      "on %d chromosomes%s, in %s",
      length(unique(x$markers$chr)), if (any(x$markers$is_x)) " with an X" else "", x$unit
    )),
    traits = count(ncol(x$traits), sprintf(
      "in %s samples, %s%% missing",
      with_commas(nrow(x$traits)), signif(100 * mean(is.na(x$traits)), 2)
    )),
    times = count(length(times), paste("from", times[1], "to", times[length(times)])),
    conditions = if (!is.null(x$samples$condition)) some(unique(x$samples$condition)),
    clinical = if (!is.null(x$clinical)) some(colnames(x$clinical)),
    covariates = if (!is.null(x$covariates)) some(names(x$covariates)),
    genes = count(nrow(x$genes), sprintf("(%s measured)", with_commas(sum(!is.na(x$genes$trait)))))
  ))
  invisible(x)
}

print_fields <- function(title, fields) {
  cat(paste0("<", title, ">"), paste0("  ", format(names(fields)), "  ", fields), sep = "\n")
}

#' @rdname study-methods
#' @export
summary.qtlmech_study <- function(object, ...) {
  parts <- Filter(Negate(is.null), list(trait = object$traits, clinical = object$clinical))
  do.call(rbind, unname(Map(function(values, type) {
    data.frame(
      trait = colnames(values), type = type, n = as.integer(colSums(!is.na(values))),
      mean = colMeans(values, na.rm = TRUE), sd = apply(values, 2, stats::sd, na.rm = TRUE),
      row.names = NULL
    )
  }, parts, names(parts))))
}

#' @rdname study-methods
#' @export
plot.qtlmech_study <- function(x, ...) {
  check_genotyped(x)
  chromosomes <- unique(x$markers$chr)
  column <- match(x$markers$chr, chromosomes)
  in_bp <- x$unit == "bp"
  pos <- x$markers$pos / if (in_bp) 1e6 else 1
  open_plot(
    list(...), xlim = c(0.5, length(chromosomes) + 0.5), ylim = rev(range(pos)), xaxt = "n",
    xlab = "Chromosome", ylab = if (in_bp) "Position (Mb)" else "Position (cM)"
  )
  graphics::axis(1, seq_along(chromosomes), chromosomes, tick = FALSE, gap.axis = 0.25)
  graphics::segments(
    seq_along(chromosomes), tapply(pos, column, min), y1 = tapply(pos, column, max), col = "grey60"
  )
  graphics::segments(column - 0.2, pos, column + 0.2, col = plot_colours[1])
  invisible(x)
}
