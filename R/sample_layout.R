# The fields of `Samples` in src/core/scan/traits.h.

# Gives each individual the same number of slots: one per time point where individuals share
# times, and otherwise one per sample. If `lagged`, the slot before a sample holds its lag.
lay_out_samples <- function(individual, time, degree, lagged = FALSE) {
  times <- sort(unique(time))
  point <- match(time, times)
  counts <- tabulate(point)
  individuals <- max(individual)
  times_shared <- stats::median(counts) >= min(fewest_for_mean, individuals / 2)
  on_grid <- times_shared && !lagged
  slot <- if (on_grid) point else own_slots(individual, point, lagged & counts > individuals / 2)
  check_size(
    as.double(max(slot)) * individuals, "samples", "Time points of individuals", "Thin them."
  )
  rows <- matrix(-1L, max(slot), individuals)
  rows[cbind(slot, individual)] <- seq_along(time) - 1L
  time_index <- if (on_grid) row(rows) else by_slot(point, rows)
  c(
    list(
      rows = rows, times = times, time_index = replace(time_index, is.na(time_index), 1L) - 1L,
      on_grid = on_grid, times_shared = times_shared,
      shared_times = as.integer(counts >= min(fewest_for_mean, individuals)),
      basis = t(curve_basis(times, degree))
    ),
    describe_gaps(array(times[time_index], dim(rows)), on_grid)
  )
}

# Each individual's samples in time order. Where it keeps to the `scheduled` times but skips one, a
# slot stays empty, so that an absent sample is the same as a missing value.
own_slots <- function(individual, point, scheduled) {
  sorted <- order(individual, point)
  place <- replace(cumsum(scheduled), !scheduled, NA)[point[sorted]]
  skips <- c(FALSE, diff(place) > 1 & diff(individual[sorted]) == 0) %in% TRUE
  replace(point, sorted, stats::ave(1L + skips, individual[sorted], FUN = cumsum))
}

# One value per sample, as slots by individuals.
by_slot <- function(values, rows) {
  array(values[replace(rows + 1L, rows < 0, NA)], dim(rows))
}

describe_gaps <- function(slot_times, on_grid) {
  gaps <- slot_times - slot_times[c(NA, seq_len(nrow(slot_times) - 1)), , drop = FALSE]
  gaps <- gaps / stats::median(gaps, na.rm = TRUE)
  # Thirds of an hour, written to three decimals, are still even.
  evenly_spaced <- on_grid && all(abs(gaps - 1) < 0.005, na.rm = TRUE)
  gaps[is.na(gaps) | evenly_spaced] <- 1
  gaps <- pmax(gaps, 1e-6)
  gap_lengths <- unique(c(gaps))
  list(
    gap_lengths = gap_lengths, gap_index = match(gaps, gap_lengths) - 1L,
    evenly_spaced = evenly_spaced
  )
}

# Orthogonal polynomials at sorted times, as times by terms. The first term is 1.
curve_basis <- function(times, degree) {
  basis <- matrix(1, length(times), degree + 1)
  centred <- times - mean(times)
  for (term in seq_len(degree)) {
    next_power <- qr.resid(qr(basis[, seq_len(term)]), centred * basis[, term])
    basis[, term + 1] <- next_power / sqrt(mean(next_power^2))
  }
  basis
}
