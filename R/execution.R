# Threads, vector kernels and progress for the C++ core.

process <- new.env()

.onLoad <- function(libname, pkgname) { # nolint: object_name_linter.
  process$id <- Sys.getpid()
}

count_threads <- function(threads = NULL) {
  threads <- threads %||% getOption("qtlmech.threads") %||% defaultNumThreads()
  check_number(threads, min = 1, whole = TRUE)
  if (is_forked()) {
    return(1L)
  }
  limited <- !tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")
  as.integer(min(threads, if (limited) 2 else 1024))
}

# A thread pool does not survive a fork.
is_forked <- function() {
  in_forked_child <- get0("isProcessForkedChild", asNamespace("RcppParallel"), inherits = FALSE)
  Sys.getpid() != process$id || (!is.null(in_forked_child) && in_forked_child())
}

kernel_names <- c("portable", "avx2", "avx512")

supported_kernels <- function() {
  kernel_names[seq_len(cpp_count_instruction_sets())]
}

# The progress bar appears only on long work, and closes when `env` returns.
new_execution <- function(threads, label, env = parent.frame()) {
  force(env)
  widest <- choose_one(getOption("qtlmech.kernels", "avx512"), kernel_names, "qtlmech.kernels")
  started <- proc.time()[["elapsed"]]
  bar <- NULL
  list(
    threads = count_threads(threads),
    kernels = min(match(widest, kernel_names), length(supported_kernels())) - 1L,
    progress = function(share_done) {
      if (proc.time()[["elapsed"]] - started >= getOption("cli.progress_show_after", 2) / 2) {
        bar <<- bar %||% cli::cli_progress_bar(
          label, total = 1000, auto_terminate = FALSE, .envir = env
        )
        cli::cli_progress_update(set = floor(1000 * share_done), id = bar, .envir = env)
      }
    }
  )
}
