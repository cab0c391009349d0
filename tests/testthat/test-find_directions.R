test_that("the three rules summarise quadprog's currents over all circuits", {
  inputs <- toy_eqed()
  loci <- inputs$loci
  interactions <- do.call(paste, inputs$ppi)
  rules <- list(
    extreme = function(x) x[which.max(abs(x))], sum = sum,
    skew = function(x) mean((x - mean(x))^3) / mean((x - mean(x))^2)^1.5
  )
  for (method in c("multi", "single")) {
    circuits <- split(loci, paste(loci$target, if (method == "single") loci$locus))
    currents <- vapply(circuits, function(own) {
      edges <- subset(oracle_circuit(inputs, own), !directed)
      replace(numeric(30), match(paste(edges$from, edges$to), interactions), edges$current)
    }, numeric(30))
    used <- rowSums(abs(currents)) > 1e-6
    fit <- run_eqed(inputs, method = method)
    for (rule in names(rules)) {
      found <- find_directions(fit, rule)
      forward <- found$score[match(interactions[used], paste(found$from, found$to))]
      backward <- found$score[match(interactions[used], paste(found$to, found$from))]
      expect_equal(
        ifelse(is.na(forward), -backward, forward), apply(currents[used, ], 1, rules[[rule]]),
        tolerance = 1e-6
      )
      expect_equal(nrow(found), sum(used))
      expect_false(is.unsorted(-found$score))
    }
  }
})

test_that("one circuit has no skewness, and a baseline has no directions", {
  inputs <- toy_eqed()
  expect_equal(nrow(find_directions(run_eqed(inputs, loci = inputs$loci[1:8, ]), "skew")), 0)
  expect_refusal(find_directions(run_eqed(inputs, method = "path")), "gives no currents")
  expect_refusal(find_directions(inputs$loci), "must come from `fit_eqed")
})
