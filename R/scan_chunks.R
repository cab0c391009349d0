# Spreads a scan's traits over the workers of a future plan. Chunks are whole blocks of the engine's
# own plan, so every number comes out as it would in one piece.

scan_in_chunks <- function(job, threads) {
  plan <- cpp_plan_scan(job, new_execution(threads, "Planning"))
  blocks <- split(plan$order + 1L, (seq_along(plan$order) - 1) %/% plan$block_size)
  for (region in seq_along(job$regions)) {
    job$regions[[region]]$listed_from <- plan$listed_from[region]
  }
  parts <- map_chunks(length(blocks), function(chunk) {
    scan_job_for(job, unlist(blocks[chunk], use.names = FALSE))
  }, cpp_scan, threads, "Scanning")
  back <- order(plan$order)
  list(
    lod = if (length(job$dimnames) > 0) bind_columns(lapply(parts, `[[`, "lod"), back),
    regions = lapply(seq_along(job$regions), function(region) {
      join_region_results(lapply(parts, function(part) part$regions[[region]]), back)
    })
  )
}

# The job for some of its traits, with only the columns that they read.
scan_job_for <- function(job, traits) {
  data <- job$data
  columns <- data$columns[traits]
  read <- if (job$method == "global_affinity") {
    which(vapply(data$links$of_gene, function(own) any(own %in% columns), NA))
  } else {
    c(outer(columns + 1, (data$restart_stride %||% 0) * 0:(data$restarts %||% 0), `+`))
  }
  data$values <- data$values[, read, drop = FALSE]
  data$columns <- if (job$method == "global_affinity") columns else seq_along(traits) - 1L
  data$restart_stride <- length(traits)
  if (!is.null(data$links)) {
    data$links$of_gene <- data$links$of_gene[read]
  }
  job$data <- data
  job$regions <- lapply(job$regions, function(region) {
    region$drops <- region$drops[if (length(region$drops) > 1) traits else 1]
    region$tested_markers <- region$tested_markers[read, , drop = FALSE]
    region
  })
  if (length(job$dimnames) > 0) {
    job$dimnames[[2]] <- job$dimnames[[2]][traits]
  }
  job
}

bind_columns <- function(matrices, order) {
  do.call(cbind, matrices)[, order, drop = FALSE]
}

join_region_results <- function(parts, back) {
  joined <- function(name) do.call(Map, c(list(c), lapply(parts, `[[`, name)))
  by_trait <- function(values) c(matrix(values, ncol = length(back))[, back])
  null_counts <- joined("null_counts")
  edges <- sort(unique(null_counts$lod))
  result <- parts[[1]]
  result$peaks <- lapply(joined("peaks"), by_trait)
  result$traits <- lapply(joined("traits"), by_trait)
  result$maxima <- bind_columns(lapply(parts, `[[`, "maxima"), back)
  result$null_counts <- list(
    lod = edges, count = c(rowsum(null_counts$count, match(null_counts$lod, edges)))
  )
  result$null_peaks <- joined("null_peaks")
  result
}
