# Splits work over the user's future::plan(), or does it here when there is none.

# Runs `job(inputs(items), execution)` for consecutive chunks of the items `1:count`, and lists the
# results in order. A worker is sent only what `inputs()` returns, so `job` must be a function at
# the top level of the package. An item's result must not depend on the chunk that it falls in.
map_chunks <- function(count, inputs, job, threads, label) {
  chunks <- min(count_workers(), count)
  if (chunks <= 1) {
    return(list(job(inputs(seq_len(count)), new_execution(threads, label))))
  }
  check_number(threads, min = 1, whole = TRUE, optional = TRUE)
  items <- split(seq_len(count), ceiling(seq_len(count) * chunks / count))
  # The size of what is sent is bounded by the package's own limits.
  saved <- options(future.globals.maxSize = Inf)
  on.exit(options(saved))
  tryCatch(
    future::value(lapply(unname(items), function(chunk) start_chunk(job, inputs(chunk), threads))),
    FutureError = function(error) {
      abort_input(
        "A worker of the {.pkg future} plan failed, so there is no result.",
        x = "{conditionMessage(error)}",
        i = "Check its memory and time limits, set the plan again, and repeat the call."
      )
    }
  )
}

# Without future loaded, nobody has set a plan. A plan without a limit gets a bounded share.
count_workers <- function() {
  if (isNamespaceLoaded("future")) min(future::nbrOfWorkers(), 100) else 1
}

# Kernels differ in rounding, so workers use none wider than this process would.
start_chunk <- function(job, inputs, threads) {
  future::future(
    quote(run_chunk(job, inputs, threads, kernels)), substitute = FALSE, seed = NULL,
    envir = baseenv(),
    globals = list(
      run_chunk = run_chunk, job = job, inputs = inputs, threads = threads,
      kernels = kernel_names[new_execution(1, "")$kernels + 1]
    )
  )
}

run_chunk <- function(job, inputs, threads, kernels) {
  saved <- options(qtlmech.kernels = kernels, cli.progress_show_after = Inf)
  on.exit(options(saved))
  job(inputs, new_execution(threads %||% unname(future::availableCores()), ""))
}
