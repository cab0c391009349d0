#' Convert to a network
#'
#' Every function that takes a network or gene sets passes them through `as_network()`. Call it
#' yourself to say which columns to use.
#'
#' @param x One of:
#'   * a data frame with a row per edge;
#'   * a named list with the targets of each regulator, or the genes of each set;
#'   * a genes-by-regulators matrix, where 0 and `NA` mean no edge;
#'   * an igraph graph with named vertices;
#'   * the path of a file with such a data frame or matrix.
#' @param from,to The columns of regulators and of targets. They are found by themselves if called
#'   `regulator`, `tf`, `factor`, `set`, `from` or `a`, and `target`, `gene`, `to` or `b`, or if the
#'   table has only two.
#' @param sign,weight The columns, or edge attributes, of signs (numbers, or `"+"` and `"-"`) and of
#'   weights. By default, those with these names. A matrix with negative entries gives signs, and
#'   one with entries other than 1 and -1 gives weights.
#' @return A data frame of `regulator` and `target`, with `sign` and `weight` if there are any. A
#'   repeated edge keeps its first row, and loses its sign if the rows disagree. A message counts
#'   the rows that are dropped.
#' @examples
#' as_network(list(PHO4 = c("PHO5", "PHO84"), HAP1 = "CYC1"))
#' as_network(data.frame(orf = c("PHO5", "PHO5"), bound_by = "PHO4", p = 0.001), "bound_by", "orf")
#' @export
as_network <- function(x, from = NULL, to = NULL, sign = NULL, weight = NULL) {
  columns <- list(from = from, to = to, sign = sign, weight = weight)
  Map(check_string, columns, optional = TRUE, arg = names(columns))
  with_notes(network_of(x, "x", columns))
}

regulator_columns <- c("regulator", "tf", "factor", "set", "from", "a")
target_columns <- c("target", "gene", "to", "b")

network_of <- function(x, arg, columns = list()) {
  table <- edge_table(x, arg)
  ends <- edge_ends(table, columns, arg)
  edges <- data.frame(regulator = as_names(table[[ends[1]]]), target = as_names(table[[ends[2]]]))
  value <- function(role) {
    if (is.null(columns[[role]])) {
      optional_column(table, role, arg)
    } else {
      required_column(table, columns[[role]], arg)
    }
  }
  signs <- value("sign")
  if (!is.null(signs) && !is.numeric(signs)) {
    signs <- sub("^([+-])$", "\\11", as_names(signs))
  }
  edges$sign <- number_column(signs, "the sign", edges$target, arg)
  edges$weight <- number_column(value("weight"), "the weight", edges$target, arg)
  distinct_edges(edges)
}

edge_table <- function(x, arg) {
  if (is_string(x)) {
    x <- read_table(x, arg, c(regulator_columns, target_columns))
  }
  if (inherits(x, "igraph")) {
    graph_edges(x, arg)
  } else if (is.data.frame(x)) {
    frame_edges(x, arg)
  } else if (is.list(x)) {
    list_edges(x, arg)
  } else if (is.character(as_table(x, arg))) {
    as.data.frame(x)
  } else {
    matrix_edges(as_table(x, arg), arg)
  }
}

graph_edges <- function(x, arg) {
  check_installed("igraph", "to read a graph")
  if (!igraph::is_named(x)) {
    abort_input("The vertices of {.arg {arg}} have no names.")
  }
  igraph::as_data_frame(x)
}

list_edges <- function(x, arg) {
  check_names(rlang::names2(x), "name", arg)
  plain <- vapply(
    x, function(genes) is.atomic(genes) && !(is.numeric(genes) && rlang::is_named(genes)), NA
  )
  if (!all(plain | lengths(x) == 0)) {
    abort_input(
      "Each element of {.arg {arg}} must be a vector of genes, unlike {some(names(x)[!plain])}."
    )
  }
  targets <- as.character(unlist(lapply(x, as_names), use.names = FALSE))
  data.frame(regulator = rep(rlang::names2(x), lengths(x)), target = targets)
}

frame_edges <- function(x, arg) {
  if (nrow(x) == 0) {
    return(x)
  }
  if (any(vapply(x, is.list, NA))) {
    abort_input("{.arg {arg}} has a list as a column.", i = "Give a row per edge, or a named list.")
  }
  x <- as_table(x, arg)
  if (!is_incidence_table(x)) {
    return(x)
  }
  table <- split_row_names(x, "gene", arg)
  matrix_edges(number_matrix(table$cells, table$names, arg), arg)
}

# A genes-by-regulators matrix that was read as a data frame: names, then numbers that are often 0.
is_incidence_table <- function(x) {
  numeric <- vapply(x, is.numeric, NA)
  named <- if (numeric[1]) has_row_names(x) else !anyDuplicated(x[[1]])
  named && sum(numeric) > 1 && all(numeric[-1]) && mean(unlist(x[numeric]) %in% c(0, NA)) > 0.25
}

matrix_edges <- function(x, arg) {
  if (is.null(rownames(x)) || is.null(colnames(x))) {
    abort_input("{.arg {arg}} needs genes as row names and regulators as column names.")
  }
  cells <- which(x != 0, arr.ind = TRUE)
  values <- as.double(x[cells])
  edges <- data.frame(regulator = colnames(x)[cells[, 2]], target = rownames(x)[cells[, 1]])
  edges$sign <- if (any(values < 0)) sign(values)
  edges$weight <- if (any(abs(values) != 1)) abs(values)
  edges
}

# The positions of the columns of regulators and of targets.
edge_ends <- function(table, columns, arg) {
  ends <- mapply(function(given, usual) {
    if (!is.null(given)) {
      required_column(table, given, arg)
    }
    find_column(table, given %||% usual, arg)[1]
  }, list(columns$from, columns$to), list(regulator_columns, target_columns))
  if (ncol(table) == 2) {
    ends[is.na(ends)] <- setdiff(1:2, ends)[seq_len(sum(is.na(ends)))]
  }
  if (anyNA(ends) || ends[1] == ends[2]) {
    abort_input(
      "Cannot tell which columns of {.arg {arg}} are the two ends of an edge.",
      "*" = "It has {some(names(table), 10)}.",
      i = "Name them with {.code as_network(x, from = , to = )}."
    )
  }
  ends
}

distinct_edges <- function(edges) {
  blank <- edges$regulator %in% c(NA, "") | edges$target %in% c(NA, "")
  if (any(blank)) {
    note("Dropped {with_commas(sum(blank))} {cli::qty(sum(blank))}edge{?s} with a missing end.")
    edges <- edges[!blank, ]
  }
  key <- match(
    edges$regulator, edges$regulator
  ) + as.double(nrow(edges)) * match(edges$target, edges$target)
  if (!is.null(edges$sign)) {
    activating <- key %in% key[which(edges$sign > 0)]
    repressing <- key %in% key[which(edges$sign < 0)]
    edges$sign <- ifelse(activating == repressing, NA_real_, activating - repressing)
  }
  repeated <- duplicated(key)
  if (any(repeated)) {
    note("Dropped {with_commas(sum(repeated))} repeated {cli::qty(sum(repeated))}edge{?s}.")
  }
  keep_rows(edges, !repeated)
}
