#' Simulate a study
#'
#' Simulates a cross on an evenly spaced map, and traits of which some have one eQTL. Residuals have
#' variance 1. `example_study()` reads a small simulated time course from the package's `extdata`
#' folder: 80 strains, 200 markers and 100 genes at 6 times, with a hotspot on chromosome 3.
#'
#' @param n_individuals,n_markers,n_traits,n_chr The size of the study.
#' @param chr_length The length of each chromosome, in cM.
#' @param times The times of a time course, or `NULL` for static data.
#' @param cross_type `"dh"`, `"bc"`, `"haploid"` or `"f2"`.
#' @param linked The share of traits that have an eQTL.
#' @param cis The share of eQTLs at the marker nearest to their gene.
#' @param hotspot The share of the other eQTLs that lie at one marker, in the middle of the genome.
#' @param effect The difference between the first and the last genotype class, in residual standard
#'   deviations, with a random sign. In a time course it follows a random cubic curve, and this is
#'   its largest size.
#' @param rho The AR(1) correlation of residuals over the median gap between times.
#' @param individual The share of residual variance that is a lasting offset of the individual.
#' @param missing,missing_genotypes The shares of trait values and of calls that are missing.
#'
#' @return A study. That of `simulate_study()` has the element `truth`: a data frame of `trait`,
#'   `chr`, `pos`, `marker`, `effect` and `type`, with a row for each eQTL.
#' @examples
#' set.seed(1)
#' study <- simulate_study(n_traits = 20, times = 0:5)
#' study$truth
#' example_study()
#' @export
simulate_study <- function(n_individuals = 100, n_markers = 200, n_traits = 100, n_chr = 5,
                           chr_length = 100, times = NULL,
                           cross_type = c("dh", "bc", "haploid", "f2"), linked = 0.5, cis = 0.5,
                           hotspot = 0, effect = 1, rho = 0.5, individual = 0, missing = 0,
                           missing_genotypes = 0) {
  cross_type <- choose_one(cross_type, c("dh", "bc", "haploid", "f2"))
  check_number(n_individuals, min = 3, whole = TRUE)
  check_number(n_chr, min = 1, whole = TRUE)
  check_number(n_markers, min = n_chr, whole = TRUE)
  check_number(n_traits, min = 1, whole = TRUE)
  check_number(chr_length)
  check_number(effect)
  shares <- mget(c("linked", "cis", "hotspot", "rho", "individual", "missing", "missing_genotypes"))
  Map(check_number, shares, max = 1, arg = names(shares))
  times <- as_simulated_times(times)
  check_genotype_size(n_individuals, 3, n_markers)
  check_size(
    as.double(n_individuals) * max(length(times), 1) * n_traits, "genotype_values", "Trait values",
    "Simulate fewer."
  )

  markers <- simulate_map(n_markers, n_chr, chr_length)
  calls <- simulate_meioses(n_individuals, markers)
  if (cross_type == "f2") {
    calls <- calls + simulate_meioses(n_individuals, markers)
  }
  genes <- simulate_genes(n_traits, markers)
  truth <- simulate_eqtls(genes, markers, linked, cis, hotspot, effect)
  values <- simulate_residuals(n_individuals, n_traits, times, rho, individual)
  colnames(values) <- genes$gene
  dosages <- calls[, truth$marker, drop = FALSE] / if (cross_type == "f2") 2 else 1
  values[, truth$trait] <- values[, truth$trait] + genetic_values(dosages, truth$effect, times)

  traits <- data.frame(id = rep(rownames(calls), max(length(times), 1)))
  traits$time <- rep(times, each = n_individuals)
  study <- suppressMessages(make_study(
    with_missing(calls, missing_genotypes), cbind(traits, with_missing(values, missing)), markers,
    genes, cross_type = cross_type, unit = "cM"
  ))
  study$truth <- truth
  study
}

#' @rdname simulate_study
#' @export
example_study <- function() {
  path <- function(name) system.file("extdata", paste0(name, ".csv"), package = "qtlmech")
  suppressMessages(
    read_study(path("genotypes"), path("expression"), path("markers"), path("genes"))
  )
}

as_simulated_times <- function(times) {
  usable <- is.numeric(times) && all(is.finite(times)) && length(unique(times)) > 1
  if (!usable && !is.null(times)) {
    abort_input("{.arg times} must be two or more different numbers, or {.code NULL}.")
  }
  sort(unique(times))
}

numbered <- function(prefix, count) {
  paste0(prefix, formatC(seq_len(count), width = nchar(as.integer(count)), flag = "0"))
}

simulate_map <- function(n_markers, n_chr, chr_length) {
  chr <- sort(rep_len(seq_len(n_chr), n_markers))
  pos <- unlist(lapply(tabulate(chr), function(count) seq(0, chr_length, length.out = count)))
  data.frame(marker = numbered("m", n_markers), chr = as.character(chr), pos = pos)
}

# Alleles 0 and 1 of one gamete per individual, with crossovers that do not interfere.
simulate_meioses <- function(n_individuals, markers) {
  distance <- c(Inf, ifelse(markers$chr[-1] == markers$chr[-nrow(markers)], diff(markers$pos), Inf))
  crossovers <- stats::runif(nrow(markers) * n_individuals) < (1 - exp(-distance / 50)) / 2
  # The first marker is a coin toss, so one running sum can serve all individuals.
  names <- list(markers$marker, numbered("ind", n_individuals))
  t(matrix(cumsum(crossovers) %% 2L, nrow(markers), dimnames = names))
}

simulate_genes <- function(n_traits, markers) {
  nearest <- sort(sample.int(nrow(markers), n_traits, replace = TRUE))
  data.frame(
    gene = numbered("gene", n_traits), chr = markers$chr[nearest], start = markers$pos[nearest],
    marker = markers$marker[nearest]
  )
}

simulate_eqtls <- function(genes, markers, linked, cis, hotspot, effect) {
  gene <- sort(sample.int(nrow(genes), round(linked * nrow(genes))))
  count <- length(gene)
  is_cis <- stats::runif(count) < cis
  marker <- sample.int(nrow(markers), count, replace = TRUE)
  marker[stats::runif(count) < hotspot] <- ceiling(nrow(markers) / 2)
  marker[is_cis] <- match(genes$marker[gene[is_cis]], markers$marker)
  data.frame(
    trait = genes$gene[gene], chr = markers$chr[marker], pos = markers$pos[marker],
    marker = markers$marker[marker], effect = effect * sample(c(-1, 1), count, replace = TRUE),
    type = c("trans", "cis")[is_cis + 1]
  )
}

# Samples by traits, with all individuals at the first time, then all at the second, and so on.
simulate_residuals <- function(n_individuals, n_traits, times, rho, individual) {
  draw <- function() matrix(stats::rnorm(n_individuals * n_traits), n_individuals)
  if (is.null(times)) {
    return(draw())
  }
  carries <- rho^(diff(times) / stats::median(diff(times)))
  series <- Reduce(function(last, carry) carry * last + sqrt(1 - carry^2) * draw(), carries, draw(),
                   accumulate = TRUE)
  offset <- sqrt(individual) * draw()
  do.call(rbind, lapply(series, function(noise) sqrt(1 - individual) * noise + offset)) +
    random_curves(times, n_traits)[rep(seq_along(times), each = n_individuals), , drop = FALSE]
}

genetic_values <- function(shares, effects, times) {
  curves <- if (is.null(times)) matrix(1, 1, ncol(shares)) else random_curves(times, ncol(shares))
  do.call(rbind, lapply(seq_len(nrow(curves)), function(time) {
    shares * rep(curves[time, ] * effects, each = nrow(shares))
  }))
}

# Cubic curves, as times by curves, that reach 1 where they are furthest from 0.
random_curves <- function(times, count) {
  basis <- curve_basis(times, min(3, length(times) - 1))
  curves <- basis %*% matrix(stats::rnorm(ncol(basis) * count), ncol(basis))
  extreme <- cbind(max.col(t(abs(curves)), "first"), seq_len(count))
  curves / rep(curves[extreme], each = length(times))
}

with_missing <- function(values, share) {
  if (share > 0) {
    values[stats::runif(length(values)) < share] <- NA
  }
  values
}
