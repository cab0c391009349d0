chromosome_columns <- c("chr", "chrom", "chromosome", "chromosome_name", "seqnames")
marker_columns <- c("marker", "snp", "snpid", "name", "id")

# No genetic map is this long, and no chromosome this short in base pairs.
shortest_physical_map <- 5000

# A data frame of marker, chr, pos and perhaps bp, in genome order, with the attribute `unit`.
as_marker_map <- function(markers, unit) {
  if (is.null(markers)) {
    abort_input("{.arg markers} is missing.", i = "Give a table of marker, chr and pos.")
  }
  if (is.list(markers) && !is.data.frame(markers)) {
    return(with_unit(map_from_list(markers), unit))
  }
  table <- split_row_names(as_frame(markers, "markers"), marker_columns, "markers")
  check_unique(table$names, "marker", "markers")
  cells <- table$cells
  position <- c("pos", "position", "cM", "bp")
  map <- data.frame(
    marker = table$names,
    chr = as_names(required_column(cells, chromosome_columns, "markers")),
    pos = number_column(required_column(cells, position, "markers"), "pos", table$names, "markers")
  )
  header <- tolower(names(cells)[find_column(cells, position, "markers")])
  if (header != "bp") {
    map$bp <- number_column(optional_column(cells, "bp", "markers"), "bp", table$names, "markers")
  }
  check_placed(map)
  map$chr <- unify_chromosomes(map$chr)
  # Markers at one position go by name, so that the order of the rows never matters.
  genome_order <- order(
    match(map$chr, sort_chromosomes(unique(map$chr))), map$pos, map$bp %||% map$pos, map$marker,
    method = "radix"
  )
  with_unit(map[genome_order, ], unit %||% switch(header, bp = "bp", cm = "cM"))
}

unify_chromosomes <- function(labels) {
  spellings <- sort(unique(labels), method = "radix")
  keys <- chromosome_key(spellings)
  # Linkage groups "a" and "A" may be distinct, but "chr1" and "1" are not.
  keys <- ifelse(grepl("^[0-9]+$|^x$", keys), keys, spellings)
  spellings[match(keys, keys)][match(labels, spellings)]
}

# From one named vector of positions per chromosome, as R/qtl and qtl2 keep maps.
map_from_list <- function(positions) {
  # A sex-specific map has the female positions in its first row.
  positions <- lapply(positions, function(chr) {
    if (is.matrix(chr)) stats::setNames(chr[1, ], colnames(chr)) else chr
  })
  names <- unlist(lapply(positions, names), use.names = FALSE)
  values <- unlist(positions, use.names = FALSE)
  if (is.null(names(positions)) || !is.numeric(values) || length(names) != length(values)) {
    abort_input("A map must be a named list with a named vector of positions per chromosome.")
  }
  map <- data.frame(marker = names, chr = rep(names(positions), lengths(positions)), pos = values)
  check_placed(map)
  # R/qtl calls pseudomarkers loc5 on every chromosome, and c1.loc5 in its scans.
  bare <- grepl("^loc-?[0-9]", map$marker)
  map$marker[bare] <- paste0("c", map$chr[bare], ".", map$marker[bare])
  check_unique(map$marker, "marker", "markers")
  map[order(match(map$chr, names(positions)), map$pos), ]
}

check_placed <- function(map) {
  unplaced <- map$marker[is.na(map$chr) | map$chr == "" | !is.finite(map$pos)]
  if (length(unplaced) > 0) {
    abort_input(
      "{length(unplaced)} marker{?s} ha{?s/ve} no chromosome or no position: {some(unplaced)}.",
      i = "Place them, or remove them from the map."
    )
  }
  check_size(nrow(map), "markers", "The markers", "Thin the map.")
}

with_unit <- function(map, unit) {
  if (is.null(unit)) {
    unit <- if (max(map$pos) > shortest_physical_map) "bp" else "cM"
    note("Map positions are taken to be in {unit}; set {.arg unit} if they are not.")
  }
  map$pos <- as.double(map$pos)
  rownames(map) <- NULL
  structure(map, unit = unit)
}

# The rows of each chromosome, in genome order.
chromosome_rows <- function(markers) {
  split(seq_len(nrow(markers)), factor(markers$chr, unique(markers$chr)))
}

chromosome_lengths <- function(markers, pos = markers$pos) {
  vapply(chromosome_rows(markers), function(rows) diff(range(pos[rows])), 0)
}

# Carries values that are known at some positions of each chromosome to all positions.
interpolate_along <- function(markers, values, at = markers$pos) {
  for (rows in chromosome_rows(markers)) {
    known <- rows[!is.na(values[rows])]
    wanted <- setdiff(rows, known)
    if (length(wanted) > 0 && length(known) > 0) {
      values[wanted] <- if (length(unique(at[known])) == 1) {
        mean(values[known])
      } else {
        stats::approx(at[known], values[known], at[wanted], rule = 2, ties = mean)$y
      }
    }
  }
  values
}
