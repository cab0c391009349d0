# Each file holds objects that a release saved, and the tables that it made from them.
test_that("objects of every released format give the same tables", {
  files <- list.files(test_path("saved"), full.names = TRUE)
  expect_length(files, qtlmech:::format_version)
  withr::local_pdf(NULL)
  for (saved in lapply(files, readRDS)) {
    for (name in names(saved$objects)) {
      object <- saved$objects[[name]]
      table <- if (name == "study") summary(object) else as.data.frame(object)
      expect_equal(table[names(saved$tables[[name]])], saved$tables[[name]])
      expect_output(print(object), "qtlmech")
      expect_identical(plot(object), object)
    }
    expect_equal(
      scan_activities(saved$objects$fit, 0)$lod, saved$objects$activities$lod, tolerance = 1e-6
    )
  }
})
