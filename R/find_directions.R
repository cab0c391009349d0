#' Give protein interactions a direction
#'
#' Each circuit of a fit sends some current through each protein interaction, often none. The sign
#' of a summary of those currents predicts which way the signal runs, as in Suthram et al. (2008).
#'
#' Take the result as a hint: `vignette("figures", package = "qtlmech")` shows how often it agrees
#' with known directions in yeast.
#'
#' @param fit A fit from [fit_eqed()], by the method `"multi"` or `"single"`.
#' @param method The summary: the most `"extreme"` current, their `"sum"`, or their `"skew"`ness
#'   (the third central moment over the second to the power 1.5).
#' @return A data frame of interactions that point `from` one gene `to` another, with the absolute
#'   value of the summary as `score`, highest first. Those whose summary is 0 or undefined are left
#'   out.
#' @seealso [find_pathways()], which can keep to these directions.
#' @examples
#' set.seed(1)
#' study <- simulate_pathways()
#' loci <- find_loci(scan_eqtl(study, threads = 2))
#' fit <- fit_eqed(study, loci, study$truth$network, study$truth$ppi, threads = 2)
#' head(find_directions(fit))
#' @export
find_directions <- function(fit, method = c("extreme", "sum", "skew")) {
  check_circuits(fit)
  flows <- fit$flows
  signed <- switch(choose_one(method, c("extreme", "sum", "skew")),
    extreme = sign(flows$most + flows$least) * pmax(flows$most, -flows$least),
    sum = flows$power_sums[1, ],
    skew = skewness(flows$power_sums / flows$circuits)
  )
  edges <- along_current(fit$interactome, signed)
  edges <- keep_rows(edges, edges$type == "ppi")
  edges <- keep_rows(edges, order(-edges$current))
  data.frame(from = edges$from, to = edges$to, score = edges$current)
}

# From the means of the first three powers, in rows. What rounding could explain counts as 0.
skewness <- function(means) {
  variance <- means[2, ] - means[1, ]^2
  third <- means[3, ] - 3 * means[1, ] * variance - means[1, ]^3
  rounding <- 1e-6 * means[2, ]^1.5 + 1e-24 * max(means[2, ])^1.5
  clear <- which(variance > 1e-8 * means[2, ] & abs(third) > rounding)
  replace(numeric(ncol(means)), clear, third[clear] / variance[clear]^1.5)
}

check_eqed <- function(fit) {
  check_object(fit, "qtlmech_eqed", "fit_eqed", "fit")
}

check_circuits <- function(fit) {
  check_eqed(fit)
  if (!fit$method %in% circuit_methods) {
    abort_input(
      "The method {.val {fit$method}} gives no currents.",
      i = "Fit again with {.or {.val {circuit_methods}}}."
    )
  }
}

# The edges that have a current, turned so that it is positive.
along_current <- function(interactome, current) {
  edge <- which(current != 0)
  forward <- current[edge] > 0
  end <- function(first) {
    interactome$genes[ifelse(first, interactome$from[edge], interactome$to[edge]) + 1]
  }
  data.frame(
    from = end(forward), to = end(!forward), type = c("ppi", "tf")[interactome$directed[edge] + 1],
    current = abs(current[edge])
  )
}
