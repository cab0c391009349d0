# From calls to class probabilities. Observed calls are kept as they are; R/qtl's hidden Markov
# model supplies the missing ones and the pseudomarkers.

genotypes_from_calls <- function(calls, markers, unit, pedigree, step, dosages = NULL) {
  check_genotype_size(
    nrow(calls), max(length(pedigree$labels), 2),
    nrow(markers) + if (step > 0) ceiling(sum(chromosome_lengths(markers)) / step) else 0
  )
  known <- fully_known_calls(calls, pedigree)
  if (anyNA(known)) {
    note(
      "Filled {with_commas(sum(is.na(known)))} missing or partial genotype calls",
      "({signif(100 * mean(is.na(known)), 2)}%) from flanking markers."
    )
  }
  # In the model, a marker that does not segregate would look like a double crossover in everyone.
  constant <- fully_known_calls(constant_calls(calls), pedigree)
  estimate <- if (anyNA(known) || step > 0 || is.null(pedigree$labels %||% dosages)) {
    informative <- replace(calls, rep(!is.na(constant), each = nrow(calls)), NA)
    estimate_classes(informative, markers, unit, pedigree, step)
  }
  known[, !is.na(constant)] <- rep(constant[!is.na(constant)], each = nrow(known))

  positions <- estimate$markers %||% markers
  rows <- region_rows(positions)
  regions <- Map(function(name, rows) {
    typed <- match(positions$marker[rows], markers$marker)
    estimated <- estimate$probabilities[[name]]
    if (!is.null(dosages)) {
      return(dosage_region(dosages[, typed, drop = FALSE], estimated))
    }
    classes <- ncol(estimated) %||% if (has_x_codes(name, pedigree)) 2 else length(pedigree$labels)
    region_of(with_calls(estimated, known[, typed, drop = FALSE], classes), name, pedigree)
  }, names(rows), rows)
  new_genotypes(rownames(calls), positions, unit, regions, calls, pedigree)
}

# Calls that name one class; NA for those that are missing or only rule classes out.
fully_known_calls <- function(calls, pedigree) {
  classes <- switch(pedigree$type,
    f2 = , bcsft = 3, "4way" = 4,
    if (pedigree$type %in% two_class_types) 2 else 0
  )
  if (max(calls, 0, na.rm = TRUE) > classes) {
    calls[which(calls > classes)] <- NA
  }
  calls
}

# For each marker whose observed calls all agree, that call.
constant_calls <- function(calls) {
  if (!anyNA(calls)) {
    first <- calls[1, ]
    return(ifelse(colSums(calls != rep(first, each = nrow(calls))) == 0, first, NA))
  }
  average <- colMeans(calls, na.rm = TRUE)
  agree <- colMeans(calls^2, na.rm = TRUE) == average^2
  # A few calls can agree by chance.
  ifelse(agree & colSums(!is.na(calls)) >= min(10, nrow(calls) / 2), as.integer(average), NA)
}

with_calls <- function(estimated, calls, classes) {
  observed <- which(!is.na(calls))
  individuals <- nrow(calls)
  probabilities <- estimated %||% array(0, c(individuals, classes, ncol(calls)))
  first_class <- observed + (observed - 1L) %/% individuals * (individuals * (classes - 1))
  for (class in seq_len(classes)) {
    probabilities[first_class + (class - 1) * individuals] <- calls[observed] == class
  }
  probabilities
}

dosage_region <- function(dosages, estimated) {
  if (!is.null(estimated)) {
    shares <- seq(0, 1, length.out = ncol(estimated))
    expected <- colSums(aperm(estimated, c(2, 1, 3)) * shares)
    dosages[is.na(dosages)] <- expected[is.na(dosages)]
  }
  probabilities <- array(rbind(1 - dosages, dosages), c(nrow(dosages), 2, ncol(dosages)))
  new_region(probabilities, two_founders(0:1, c("AA", "BB")), is_dosage = TRUE)
}

# R/qtl's class probabilities by region, and the markers and pseudomarkers that they are for.
estimate_classes <- function(calls, markers, unit, pedigree, step) {
  rate <- cm_per_unit(calls, markers, unit, pedigree$type)
  cross <- new_cross(calls, markers, rate, pedigree)
  cross <- qtl::calc.genoprob(cross, step = step * rate, error.prob = 1e-4)
  estimate <- cross_probabilities(cross, keep = if (step == 0) markers$marker)
  typed <- match(estimate$markers$marker, markers$marker)
  estimate$markers$pos <- ifelse(is.na(typed), estimate$markers$pos / rate, markers$pos[typed])
  if (!is.null(markers$bp)) {
    estimate$markers$bp <- interpolate_along(estimate$markers, markers$bp[typed])
  }
  estimate$markers <- estimate$markers[names(markers)]
  estimate
}

# The probabilities that a cross carries, by region, and the positions that they are for.
cross_probabilities <- function(cross, keep = NULL) {
  markers <- map_from_list(lapply(cross$geno, function(chr) attr(chr$prob, "map")))
  markers$is_x <- markers$chr %in% x_chromosomes_of(cross)
  kept <- if (is.null(keep)) rep(TRUE, nrow(markers)) else markers$marker %in% keep
  probabilities <- lapply(region_rows(markers), function(rows) {
    chromosomes <- lapply(cross$geno[unique(markers$chr[rows])], function(chr) {
      aperm(chr$prob, c(1, 3, 2))
    })
    bind_positions(chromosomes, kept[rows])
  })
  list(markers = markers[kept, ], probabilities = probabilities)
}

# Joins individuals x classes x positions arrays, and takes some of the positions.
bind_positions <- function(arrays, positions) {
  joined <- as.double(unlist(arrays, use.names = FALSE))
  dim(joined) <- c(dim(arrays[[1]])[1:2], length(joined) / prod(dim(arrays[[1]])[1:2]))
  colnames(joined) <- colnames(arrays[[1]])
  index <- seq_len(dim(joined)[3])
  if (identical(index[positions], index)) joined else joined[, , positions, drop = FALSE]
}

# For a physical map, the one rate at which the expected number of crossovers between adjacent
# markers equals the number seen.
cm_per_unit <- function(calls, markers, unit, type) {
  if (unit == "cM") {
    return(1)
  }
  left <- which(markers$chr[-1] == markers$chr[-nrow(markers)] & !markers$is_x[-1])
  distance <- markers$pos[left + 1] - markers$pos[left]
  change <- abs(calls[, left + 1, drop = FALSE] - calls[, left, drop = FALSE])
  change[calls[, left + 1] > 3 | calls[, left] > 3] <- NA
  pairs <- colSums(!is.na(change))
  # An F2 has two meioses, and hides a crossover in both between two heterozygous markers.
  expected <- function(r) if (type == "f2") 2 * r - r^2 else after_inbreeding(r, type)
  surplus <- function(log_rate) {
    sum(pairs * expected(qtl::mf.h(exp(log_rate) * distance))) - sum(change, na.rm = TRUE)
  }
  # From 1 cM to 100 Morgans for the longest chromosome.
  limits <- log(c(1, 1e4) / max(chromosome_lengths(markers), 1))
  if (surplus(limits[1]) >= 0 || surplus(limits[2]) <= 0) {
    return(exp(limits[1 + (surplus(limits[2]) < 0)]))
  }
  exp(stats::uniroot(surplus, limits, tol = 1e-8)$root)
}

# The share of lines that are recombinant, when that of one meiosis is `r`.
after_inbreeding <- function(r, type) {
  switch(type, riself = 2 * r / (1 + 2 * r), risib = 4 * r / (1 + 6 * r), r)
}
