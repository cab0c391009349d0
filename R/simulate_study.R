#' Simulate a study
#'
#' Simulates a cross on an evenly spaced map, and traits of which some have one eQTL, or
#' pairs of traits with a known causal relation, as in Lin et al. (2018). Residuals have
#' variance 1. `example_study()` reads a small simulated time course from the package's `extdata`
#' folder: 80 strains, 200 markers and 100 genes at 6 times, with a hotspot on chromosome 3
#' that `gene050` drives.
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
#' @param driver Whether the hotspot acts through a gene that has a cis eQTL there.
#' @param relation For the design of the causality test: one of the models of [test_causality()].
#'   The traits then come in pairs, each with that relation at a random marker.
#' @param strength The coefficient of a cause in its effect. In a time course, the effect follows
#'   the cause's value at the time before.
#' @param constant Whether genetic effects are the same at all times. If not, the direct effect on
#'   the second trait of a pair builds up towards `effect`, by the share `1 - rho` in each step.
#' @param shared_trend The size of a curve over time that both traits of a pair follow.
#' @param n_regulators For the design of [fit_factors()]: the number of regulators, whose activities
#'   drive the traits. `linked` and `effect` then describe QTLs of the activities.
#' @param interacting The share of those traits whose response to one regulator depends on a
#'   genotype.
#' @param n_clinical For the design of [fit_cqtl()]: the number of clinical traits. With 3 and the
#'   other defaults, it is that of Mutshinda et al. (2012): a backcross with 25 markers 3 cM apart,
#'   each with a gene. With genotypes G of -1 and 1, expression is 0.5 G plus standard normal noise.
#'   Each trait depends on marker 24, and on gene 14, on the product of pair 4, or on gene 18.
#'   `effect` is the coefficient of all these, and the residual variances are 139, 124 and 128.
#'   `missing` applies to the expression alone.
#' @param residual_cor The correlation between the residuals of the clinical traits.
#'
#' @return A study. That of `simulate_study()` has the element `truth`: a data frame of `trait`,
#'   `chr`, `pos`, `marker`, `effect`, `type` and `driver`, with a row for each eQTL. With
#'   `relation`, it has a row for each pair, with `x`, `y`, `chr`, `marker` and `relation`. With
#'   `n_regulators`, it is a list of the `activities`, their `weights` and `qtls`, the
#'   `interactions`, and a `network` that lacks 30% of the true links and has as many false ones.
#'   With `n_clinical`, it has a row for each effect, with `trait`, `term`, `marker`, `gene`,
#'   `effect`, `chr` and `pos`.
#' @examples
#' set.seed(1)
#' study <- simulate_study(n_traits = 20, times = 0:5)
#' study$truth
#' example_study()
#' @export
simulate_study <- function(n_individuals = 100, n_markers = if (n_clinical > 0) 25 else 200,
                           n_traits = if (n_clinical > 0) n_markers else 100,
                           n_chr = if (n_clinical > 0) 1 else 5,
                           chr_length = if (n_clinical > 0) 3 * (n_markers / n_chr - 1) else 100,
                           times = NULL, cross_type = if (n_clinical > 0) "bc" else "dh",
                           linked = 0.5, cis = 0.5, hotspot = 0.5 * driver,
                           effect = if (n_clinical > 0) 6 else 1, rho = 0.5, individual = 0,
                           missing = 0, missing_genotypes = 0, driver = FALSE, relation = NULL,
                           strength = 0.5, constant = FALSE, shared_trend = 0, n_regulators = 0,
                           interacting = 0, n_clinical = 0, residual_cor = 0) {
  check_number(n_clinical, max = size_limits[["clinical"]], whole = TRUE)
  cross_type <- choose_one(cross_type, c("dh", "bc", "haploid", "f2"))
  check_number(n_individuals, min = 3, whole = TRUE)
  check_number(n_chr, min = 1, whole = TRUE)
  check_number(n_markers, min = n_chr, whole = TRUE)
  check_number(n_traits, min = 1, whole = TRUE)
  check_number(chr_length)
  check_number(effect)
  check_number(strength)
  check_number(shared_trend)
  check_flag(driver)
  check_number(n_regulators, whole = TRUE)
  check_number(interacting, max = 1)
  check_number(residual_cor, max = 1)
  check_one_design(driver || hotspot > 0, relation, n_regulators, n_clinical, times)
  check_flag(constant)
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
  design <- list(
    dosages = calls / if (cross_type == "f2") 2 else 1, markers = markers, times = times, rho = rho,
    individual = individual, effect = effect, strength = strength, constant = constant
  )
  simulated <- if (n_clinical > 0) {
    simulate_clinical_traits(design, n_traits, n_clinical, residual_cor)
  } else if (n_regulators > 0) {
    simulate_regulated_traits(design, n_traits, n_regulators, linked, interacting)
  } else if (is.null(relation)) {
    simulate_linked_traits(design, n_traits, linked, cis, hotspot, driver)
  } else {
    simulate_pairs(design, ceiling(n_traits / 2), choose_one(relation, causal_models), shared_trend)
  }

  traits <- data.frame(id = rep(rownames(calls), max(length(times), 1)))
  traits$time <- rep(times, each = n_individuals)
  study <- suppressMessages(make_study(
    with_missing(calls, missing_genotypes), cbind(traits, with_missing(simulated$values, missing)),
    markers, simulated$genes, simulated$clinical, cross_type = cross_type, unit = "cM"
  ))
  study$truth <- simulated$truth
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

check_one_design <- function(has_hotspot, relation, n_regulators, n_clinical, times) {
  if (sum(has_hotspot, !is.null(relation), n_regulators > 0, n_clinical > 0) > 1) {
    abort_input(
      "A hotspot, {.arg relation}, {.arg n_regulators} and {.arg n_clinical} are separate designs.",
      i = "Choose one."
    )
  }
  if (n_clinical > 0 && !is.null(times)) {
    abort_input("The design with {.arg n_clinical} is static.", i = "Leave out {.arg times}.")
  }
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

with_missing <- function(values, share) {
  if (share > 0) {
    values[stats::runif(length(values)) < share] <- NA
  }
  values
}
