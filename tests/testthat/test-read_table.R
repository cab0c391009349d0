example_files <- function() {
  names <- c(genotypes = "genotypes", traits = "expression", markers = "markers", genes = "genes")
  lapply(names, function(name) system.file("extdata", paste0(name, ".csv"), package = "qtlmech"))
}

# Reads the example study with the lines of one file changed.
read_changed <- function(name, change, extension = ".csv") {
  files <- example_files()
  lines <- change(readLines(files[[name]]))
  files[[name]] <- withr::local_tempfile(fileext = extension)
  connection <- if (extension == ".csv") file(files[[name]], "wb") else gzfile(files[[name]], "wb")
  writeLines(lines, connection, useBytes = TRUE)
  close(connection)
  suppressMessages(do.call(read_study, files))
}

test_that("files as people save them give the same study", {
  empty_row <- function(lines) gsub("[^,]", "", lines[1])
  changes <- list(
    tabs = function(lines) gsub(",", "\t", lines),
    spaces = function(lines) gsub(",", " ", lines),
    decimal_commas = function(lines) chartr(",.", ";,", lines),
    padded = function(lines) gsub(",", ", ", lines),
    quoted = function(lines) paste0("\"", gsub(",", "\",\"", lines), "\""),
    windows = function(lines) paste0(lines, "\r"),
    byte_order_mark = function(lines) c(paste0("\ufeff", lines[1]), lines[-1]),
    header_case = function(lines) {
      c(sub("^(\\w+,(chr|time)?)", "\\U\\1", lines[1], perl = TRUE), lines[-1])
    },
    title = function(lines) c("Rapamycin, batch 2", "", lines),
    padded_title = function(lines) c(paste0("Table S1", empty_row(lines)), empty_row(lines), lines),
    empty_rows = function(lines) {
      c(lines[1:3], "", empty_row(lines), lines[-(1:3)], empty_row(lines), "")
    },
    spaces_only = function(lines) c(lines[1:30], "  ", lines[-(1:30)]),
    row_numbers = function(lines) paste0(c("", seq_along(lines[-1])), ",", lines),
    empty_column = function(lines) paste0(lines, ","),
    no_corner = function(lines) c(sub("^\\w+", "", lines[1]), lines[-1])
  )
  expected <- example_study()
  for (name in names(example_files())) {
    for (change in names(changes)) {
      expect_equal(read_changed(name, changes[[change]]), expected, label = paste(name, change))
    }
    expect_equal(read_changed(name, identity, ".csv.gz"), expected)
  }
  expect_equal(read_changed("genotypes", function(lines) sub("^id,", "", lines)), expected)
})

test_that("a row of the wrong length is an error that names its line", {
  for (line in c(2, 4, 40, 81)) {
    short <- function(lines) replace(lines, line, sub(",[^,]*$", "", lines[line]))
    expect_refusal(read_changed("genotypes", short), paste("Line", line, ".* 200 fields, not 201"))
    long <- function(lines) replace(lines, line, paste0(lines[line], ",1"))
    expect_refusal(read_changed("traits", long), paste("Line", line, ".* 103 fields, not 102"))
  }
})

test_that("ids stay as they are written", {
  tables <- toy_tables(n = 6)
  ids <- c("007", "7", "1e5", "100000", "NA", "TRUE")
  tables$genotypes <- data.frame(tables$genotypes, id = ids)
  tables$traits$id <- ids
  paths <- lapply(tables, function(table) {
    path <- tempfile()
    write.csv(table, path, row.names = FALSE, quote = FALSE)
    path
  })
  withr::defer(unlink(unlist(paths)))
  expect_equal(suppressMessages(do.call(read_study, paths))$ids, ids)
})

test_that("files that cannot be read are refused by cause", {
  expect_refusal(read_study("no{such}.csv"), "Cannot find the `genotypes` file.*no\\{such\\}")
  expect_refusal(read_changed("traits", function(lines) lines[1]), "has no table")
  expect_refusal(read_changed("traits", function(lines) c(lines, "caf\xe9")), "UTF-8|Line 482")
  expect_refusal(read_changed("genes", function(lines) c("g\xe8nes", lines)), "UTF-8")
  thousands <- function(lines) sub("(\\d)(\\d{3})$", "\\1,\\2", gsub(",", "\t", lines))
  expect_refusal(read_changed("markers", thousands), "decimals or thousands")
  expect_refusal(do.call(read_study, c(example_files(), tme = "t")), "Unknown argument: \"tme\"")
})
