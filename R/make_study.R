#' Build a study
#'
#' Joins genotypes, traits and their annotation into the one object that every method takes.
#' `read_study()` does the same, and any of its tables may be the path of a file.
#'
#' Individuals, markers and genes are matched by name, never by order. Names that differ only in
#' letter case, in leading zeros or as [make.names()] changes them are paired where that is
#' unambiguous, and so are `chr1` and `1`. One message reports this, and all that was dropped.
#' A table with markers or traits in its rows, as MatrixEQTL keeps them, is recognised by its names.
#'
#' @section Missing genotypes:
#' Observed calls are kept as they are. A missing call becomes its expectation under the hidden
#' Markov model of [qtl::calc.genoprob()]. A map in bp is converted to cM for this, at one rate
#' estimated from the observed crossovers. At a marker whose observed calls all agree, the missing
#' ones get the same call, so that its LOD is 0.
#'
#' @section The X chromosome:
#' A cross or qtl2 object says which chromosome is the X. For a table of backcross or F2 calls, name
#' it in `x_chr`, and give `covariates` the columns `sex` (`"f"` and `"m"`, or 0 for
#' female and 1 for male) and, if both cross directions occur, `pgm` (0 or 1, as in R/qtl). A male's
#' X is written as either homozygote. A chromosome is never taken for the X because of its name.
#'
#' @section Files:
#' Files are UTF-8 text, plain or compressed, separated by commas, semicolons, tabs or spaces.
#' Decimal commas, a byte order mark, a title above the header and empty rows make no difference.
#' A row with too few or too many fields is an error.
#'
#' @param genotypes One of:
#'   * a table or matrix of calls or dosages, with one row per individual, named by the `id` column
#'     or the row names. Dosages run from 0 to 1 or from 0 to 2;
#'   * an R/qtl `cross`, whose genotype probabilities are used if it has them;
#'   * a qtl2 `cross2`;
#'   * qtl2 genotype or allele probabilities, with their map as `markers`.
#' @param traits A table with one row per sample: `id`, optionally `time` and `condition`, then
#'   numeric traits. Or a matrix, or a `SummarizedExperiment` (its first assay, with its column data
#'   as `samples`). With a cross, it may name phenotype columns, and defaults to the numeric ones
#'   other than id, sex and pgm. Values and whole samples may be missing.
#' @param markers A table of `marker`, `chr` and `pos`, and optionally `bp` beside a `pos` in cM.
#'   Or an R/qtl or qtl2 map. Markers of a table that share a position are ordered by name.
#' @param genes A table of `gene`, and optionally `chr`, `start`, `end` and `symbol` (or `name`).
#'   Positions tell cis from trans eQTLs; if they are in bp, the map needs bp too. Symbols can then
#'   be used wherever a trait is named.
#' @param clinical A table of `id` and organism-level traits, or names of a cross's phenotypes.
#' @param covariates A table of `id` and numeric or factor columns, or names of a cross's
#'   phenotypes. Every scan adjusts for them. Individuals that lack one are dropped, and so are
#'   constant and collinear covariates.
#' @param samples For traits whose samples have names of their own: a table of `sample`, `id`, and
#'   optionally `time` and `condition`.
#' @param id,time,condition The names of those columns, in any letter case. `time = NULL` or
#'   `condition = NULL` says that there is none.
#' @param replicates What to do with rows that repeat an id, time and condition: stop, or average.
#' @param codes The number that each genotype symbol stands for, as in `c(BY = 0, RM = 1)`; `NA` for
#'   a symbol that means missing. Not needed for any two symbols, which are taken in sorted order,
#'   or for 0/1/2, 1/2/3, A/H/B and AA/AB/BB.
#' @param cross_type R/qtl's name of the design: `"dh"`, `"bc"`, `"haploid"`, `"riself"`, `"risib"`
#'   or `"f2"`. The default is a cross's own, or else `"dh"` for two classes and `"f2"` for three.
#' @param unit `"bp"` or `"cM"`, the unit of `pos`. By default, bp if a position exceeds 5,000.
#' @param x_chr The name of the X chromosome.
#' @param step The spacing of pseudomarkers, in the unit of the map. 0 adds none.
#' @param curves For `traits` with one column per time point: a table of `column`, `trait` and
#'   `time`. The other columns become clinical traits.
#' @param ... Other arguments of `make_study()`.
#'
#' @return A `qtlmech_study`. You may read these elements:
#'   * `ids`, the individuals;
#'   * `markers`, a data frame of `marker`, `chr`, `pos` and `is_x`, with `unit` and `cross_type`;
#'   * `samples`, a data frame of `sample`, `id`, and `condition` and `time` if there are any. A
#'     sample's name is those three, joined by `:`;
#'   * `traits`, a samples-by-traits matrix, and `clinical`, an individuals-by-traits matrix;
#'   * `covariates` and `genes`, data frames.
#' @seealso [subset.qtlmech_study()], [as_cross()], [simulate_study()]
#' @examples
#' path <- function(name) system.file("extdata", name, package = "qtlmech")
#' read_study(path("genotypes.csv"), path("expression.csv"), path("markers.csv"),
#'            genes = path("genes.csv"))
#'
#' data(listeria, package = "qtl")
#' make_study(listeria, step = 2)
#' @export
make_study <- function(genotypes = NULL, traits = NULL, markers = NULL, genes = NULL,
                       clinical = NULL, covariates = NULL, samples = NULL, id = "id",
                       time = "time", condition = "condition", replicates = c("error", "mean"),
                       codes = NULL, cross_type = NULL, unit = NULL, x_chr = NULL, step = 0,
                       curves = NULL) {
  check_string(id)
  check_string(time, optional = TRUE)
  check_string(condition, optional = TRUE)
  check_string(cross_type, optional = TRUE)
  check_number(step)
  check_codes(codes)
  options <- list(
    id = id, time = time, condition = condition, codes = codes, x_chr = x_chr, step = step,
    replicates = choose_one(replicates, c("error", "mean")),
    cross_type = if (!is.null(cross_type)) tolower(cross_type),
    unit = if (!is.null(unit)) choose_one(unit, c("bp", "cM"))
  )
  if (!is.null(samples) && !is.null(curves)) {
    abort_input("Give {.arg samples} or {.arg curves}, not both.")
  }
  tables <- list(traits = traits, clinical = clinical, covariates = covariates)
  tables <- with_phenotypes(tables, phenotypes_of(genotypes, id))
  if (is.null(tables$traits) && is.null(tables$clinical)) {
    abort_input("A study needs {.arg traits} or {.arg clinical} traits.")
  }
  with_notes({
    genetics <- as_genotypes(genotypes, markers, tables, options)
    study <- join_individuals(genetics, tables, samples, curves, options)
    with_genes(study, genes)
  })
}

#' @rdname make_study
#' @export
read_study <- function(genotypes = NULL, traits = NULL, markers = NULL, genes = NULL, ...) {
  arguments <- list(genotypes = genotypes, traits = traits, markers = markers, genes = genes, ...)
  unknown <- setdiff(rlang::names2(arguments), names(formals(make_study)))
  if (length(unknown) > 0) {
    abort_input("Unknown argument: {some(unknown)}.", i = "Name those of {.fn make_study} in full.")
  }
  id <- arguments[["id"]] %||% "id"
  check_string(id)
  keys <- c(
    id = tolower(id), id = "sample", id = "marker", id = "gene",
    tolower(arguments[["condition"]] %||% "condition"), "column", "trait", "symbol", "name",
    chromosome_columns
  )
  # Beside a cross, a name that is no file may be that of a phenotype.
  columns <- names(phenotypes_of(genotypes, id))
  for (arg in table_arguments) {
    if (is_string(arguments[[arg]]) && !arguments[[arg]] %in% columns) {
      arguments[[arg]] <- read_table(arguments[[arg]], arg, keys)
    }
  }
  # By name, so that a traceback does not print the tables.
  eval(as.call(c(quote(make_study), sapply(names(arguments), as.name))), arguments)
}

table_arguments <- c(
  "genotypes", "traits", "markers", "genes", "clinical", "covariates", "samples", "curves"
)

phenotypes_of <- function(genotypes, id) {
  if (inherits(genotypes, "cross")) {
    cross_phenotypes(genotypes, id)
  } else if (inherits(genotypes, "cross2")) {
    cross2_phenotypes(genotypes)
  }
}

# Replaces names of a cross's phenotypes by tables of them.
with_phenotypes <- function(tables, phenotypes) {
  if (is.null(phenotypes)) {
    return(tables)
  }
  named <- names(Filter(function(x) is.character(x) && !is.matrix(x), tables))
  for (arg in named) {
    tables[[arg]] <- phenotypes[resolve_names(tables[[arg]], names(phenotypes), "phenotype", arg)]
  }
  if (is.null(tables$traits)) {
    spare <- vapply(phenotypes, is.numeric, NA) & !tolower(names(phenotypes)) %in% c("sex", "pgm") &
      !names(phenotypes) %in% unlist(lapply(tables[named], names))
    tables$traits <- if (any(spare)) drop_columns(phenotypes, which(!spare))
    named <- c(named, "traits")
  }
  structure(tables, one_row_each = "traits" %in% named)
}

as_genotypes <- function(genotypes, markers, tables, options) {
  if (is.null(genotypes)) {
    return(NULL)
  }
  if (inherits(genotypes, c("cross", "cross2"))) {
    read <- if (inherits(genotypes, "cross")) genotypes_from_cross else genotypes_from_cross2
    return(with_physical_map(read(genotypes, options), markers))
  }
  if (inherits(genotypes, "calc_genoprob")) {
    return(genotypes_from_qtl2(genotypes, markers, options))
  }
  genotypes_from_table(genotypes, markers, tables$covariates, options)
}

# A cross has a map of its own, to which `markers` can add positions in bp.
with_physical_map <- function(genetics, markers) {
  if (is.null(markers)) {
    return(genetics)
  }
  map <- as_marker_map(markers, "cM")
  bp <- map$bp %||% if (max(map$pos) > shortest_physical_map) map$pos
  if (is.null(bp)) {
    note("The cross's own map is used; {.arg markers} has no positions in bp to add to it.")
    return(genetics)
  }
  row <- match_inputs(genetics$markers$marker, map$marker, "markers", c("genotypes", "markers"))
  genetics$markers$bp <- interpolate_along(genetics$markers, bp[row])
  genetics
}
