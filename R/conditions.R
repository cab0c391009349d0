# Messages are cli templates. Users' text enters them only as {values}, never pasted in.

abort_input <- function(..., env = parent.frame()) {
  cli::cli_abort(c(...), class = "qtlmech_error", call = user_call(), .envir = env)
}

warn_input <- function(..., env = parent.frame()) {
  cli::cli_warn(c(...), class = "qtlmech_warning", .envir = env)
}

# The outermost call into the package that led here, which is the one that the user wrote.
user_call <- function() {
  parents <- sys.parents()
  frame <- sys.nframe()
  while (frame > 0) {
    if (identical(environment(sys.function(frame)), topenv())) {
      call <- sys.call(frame)
    }
    frame <- min(parents[frame], frame - 1)
  }
  # do.call() puts the whole function where its name would be.
  if (!is.function(call[[1]])) call
}

# Records a fact for the one message of the enclosing with_notes(), if there is one.
note <- function(..., env = parent.frame()) {
  text <- cli::format_inline(paste(...), .envir = env)
  withRestarts(rlang::signal(text, class = "qtlmech_note"), qtlmech_noted = function() NULL)
}

with_notes <- function(code) {
  notes <- character()
  result <- withCallingHandlers(code, qtlmech_note = function(condition) {
    notes <<- union(notes, conditionMessage(condition))
    invokeRestart("qtlmech_noted")
  })
  if (length(notes) > 0) {
    rlang::inform(rlang::set_names(notes, "i"), class = "qtlmech_message")
  }
  result
}

# For side work, whose notes would only confuse.
without_notes <- function(code) {
  withCallingHandlers(code, qtlmech_note = function(condition) invokeRestart("qtlmech_noted"))
}

# The first few of many names, quoted, for a message.
some <- function(names, shown = 5) {
  listed <- paste(
    encodeString(as.character(utils::head(names, shown)), quote = '"'), collapse = ", "
  )
  if (length(names) > shown) paste(listed, "and", length(names) - shown, "more") else listed
}

with_commas <- function(count) {
  format(count, big.mark = ",", scientific = FALSE, trim = TRUE)
}
