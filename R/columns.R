# Arithmetic on each column of a matrix, which may have missing values.

centred <- function(values) {
  values - rep(colMeans(values, na.rm = TRUE), each = nrow(values))
}

# Divides each column by its spread, or makes it zero if that is zero.
in_units_of <- function(values, spreads) {
  values * rep(ifelse(spreads > 0, 1 / spreads, 0), each = nrow(values))
}

# Each column's residuals, over its observed rows.
residuals_on <- function(basis, values) {
  complete <- !is.na(colSums(values))
  values[, complete] <- qr.resid(qr(basis), values[, complete, drop = FALSE])
  for (column in which(!complete & colSums(!is.na(values)) > 0)) {
    seen <- !is.na(values[, column])
    values[seen, column] <- qr.resid(qr(basis[seen, , drop = FALSE]), values[seen, column])
  }
  values
}
