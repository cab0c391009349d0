#' Solve a network of resistors and diodes
#'
#' Finds the currents that obey Ohm's and Kirchhoff's laws when a directed edge conducts only from
#' `from` to `to`. They are unique, and are found to about 1e-9 of the injected current.
#'
#' Repeated edges conduct in parallel. A self-loop, an edge of conductance 0, and an edge that is
#' not on a way from a source to the ground carry no current. A source without such a way is an
#' error.
#'
#' @param edges A data frame of `from`, `to`, `conductance` or `weight` (1 if absent) and `directed`
#'   (`FALSE` if absent). Positive conductances may span 12 orders of magnitude.
#' @param sources The currents that enter, named by their nodes. None may be negative.
#' @param ground The node at which all current leaves, or several that are then joined.
#' @return `edges`, in their order, with the column `current`: positive from `from` to `to`.
#' @seealso [fit_eqed()], which builds such circuits from eQTLs.
#' @examples
#' edges <- data.frame(
#'   from = c("a", "a", "b", "c", "c"), to = c("b", "c", "t", "t", "b"),
#'   conductance = c(3, 1, 1, 3, 5), directed = c(FALSE, FALSE, TRUE, TRUE, TRUE)
#' )
#' solve_circuit(edges, sources = c(a = 1), ground = "t")
#' @export
solve_circuit <- function(edges, sources, ground) {
  wires <- as_wires(edges)
  check_sources(sources)
  check_selection(ground, "ground")
  if (nrow(edges) == 0 && sum(sources) == 0) {
    edges$current <- numeric()
    return(edges)
  }
  nodes <- wires$nodes
  grounds <- match(resolve_names(ground, nodes, "node", "ground", tolower), nodes)
  index <- replace(seq_along(nodes), grounds, grounds[1]) - 1L
  wires$from <- index[wires$from]
  wires$to <- index[wires$to]

  supply <- numeric(length(nodes))
  if (length(sources) > 0) {
    fed <- resolve_names(names(sources), nodes, "node", "sources", tolower, distinct = FALSE)
    check_unique(fed, "node", "sources")
    supply[match(fed, nodes)] <- sources
  }
  supply[grounds] <- 0
  stranded <- supply > 0 & cpp_steps_to_ground(wires, length(nodes), grounds[1] - 1L) < 0
  if (any(stranded)) {
    abort_input(
      "No path leads from the source {some(nodes[stranded])} to the ground.",
      i = "Check the directions and conductances of its edges, or leave it out."
    )
  }
  edges$current <- solved(
    cpp_solve_circuit(wires, supply, grounds[1] - 1L, new_execution(1, "Solving"))
  )
  edges
}

# The edges' columns, with their ends as positions in `nodes`.
as_wires <- function(edges) {
  if (!is.data.frame(edges)) {
    abort_input("{.arg edges} must be a data frame of from, to, conductance and directed.")
  }
  check_size(nrow(edges), "edges", "The edges", "Leave out the weakest.")
  column <- function(name, default = NULL) {
    values <- optional_column(edges, name, "edges") %||% rep(default, nrow(edges)) %||%
      required_column(edges, name, "edges")
    if (!is.atomic(values) || length(values) != nrow(edges)) {
      abort_input("The column {.field {name[1]}} of {.arg edges} must have one value per edge.")
    }
    values
  }
  from <- index_names(column("from"), "first node", "edges")
  to <- index_names(column("to"), "second node", "edges")
  nodes <- union(from$names, to$names)
  wires <- list(
    nodes = nodes, from = match(from$names, nodes)[from$at], to = match(to$names, nodes)[to$at],
    directed = as.logical(column("directed", FALSE))
  )
  wires$conductance <- relative_conductances(
    number_column(
      column(c("conductance", "weight"), 1), "the conductance", nodes[wires$from], "edges"
    ),
    list(from = nodes[wires$from], to = nodes[wires$to]), "conductance", "edges"
  )
  if (anyNA(wires$directed)) {
    abort_input(
      "{.field directed} must be TRUE or FALSE, unlike in row {some(which(is.na(wires$directed)))}."
    )
  }
  wires
}

# as_names() for a long column of few `names`: `at` says which of them each row has.
index_names <- function(values, what, arg) {
  distinct <- unique(values)
  indexed <- list(names = as_names(distinct), at = match(values, distinct))
  if (any(indexed$names %in% c(NA, ""))) {
    check_names(indexed$names[indexed$at], what, arg)
  }
  indexed
}

# Beyond this ratio of conductances, rounding could decide the currents.
widest_spread <- 1e12

# Checks the conductances or weights of some edges, and scales them to at most 1.
relative_conductances <- function(values, edges, what, arg) {
  bad <- !is.finite(values) | values < 0
  if (any(bad)) {
    abort_input(
      "In {.arg {arg}}, a {what} is negative, infinite or missing.",
      "*" = "See {some(paste(edges$from[bad], 'to', edges$to[bad]), 3)}.",
      i = "Give every edge a {what} of 0 or more."
    )
  }
  largest <- max(values, .Machine$double.xmin)
  if (any(values > 0 & values / largest < 0.999 / widest_spread)) {
    abort_input(
      "The largest {what} in {.arg {arg}} is more than {widest_spread} times the smallest.",
      i = "Set the smallest to 0."
    )
  }
  values / largest
}

check_sources <- function(sources) {
  if (!is.numeric(sources) || !is.finite(sum(sources)) || any(sources < 0)) {
    abort_input("{.arg sources} must be currents of 0 or more, as in {.code c(a = 1, b = 2)}.")
  }
  check_names(rlang::names2(sources), "name", "sources")
}

solved <- function(result) {
  result %||% abort_input(
    "A circuit could not be solved to full precision.",
    i = "Its conductances differ too widely. Leave out the weakest edges."
  )
}
