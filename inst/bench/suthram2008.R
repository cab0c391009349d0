# Table 1 and the direction test of Suthram et al. (2008), on the same cross with public networks.
# Run from the package's folder, with QTLMECH_DATA set: Rscript inst/bench/suthram2008.R
source("inst/bench/yeast_networks.R")

knockouts <- subset(annotation("knockouts"), source %in% c(
  "hu2007_tf", "chua2006_tf", "kemmeren2014_tf", "kemmeren2014_signalling", "reimand2010_strong"
))
knockouts <- subset(knockouts, regulator %in% networked & target %in% paper_loci$target)
knockouts <- unique(knockouts[c("regulator", "target")])

# The form and constants of `influence` were chosen on these regulators alone.
set.seed(1)
regulators <- sort(unique(knockouts$regulator), method = "radix")
training <- sample(regulators, length(regulators) %/% 2)
held_out <- subset(knockouts, !regulator %in% training)

key <- function(...) paste(..., sep = "\n")

# A case is a knockout pair with its locus: a row per candidate, of which one is `true`.
cases_at_loci <- function(pairs, loci) {
  row <- which(key(loci$gene, loci$target) %in% key(pairs$regulator, pairs$target))
  pair <- pair_of(loci)
  rows <- split(seq_along(pair), pair)[pair[row]]
  cases <- cbind(loci[unlist(rows), ], case = rep(seq_along(row), lengths(rows)))
  cbind(cases, true = cases$gene == loci$gene[row][cases$case])
}

# Few real loci hold two transcription factors, so each pair is also hidden among three random ones.
cases_among_factors <- function(pairs) {
  factors <- unique(binding$tf)
  pairs <- pairs[pairs$regulator %in% factors, ]
  genes <- mapply(function(regulator, target) {
    c(regulator, sample(setdiff(factors, c(regulator, target)), 3))
  }, pairs$regulator, pairs$target)
  case <- c(col(genes))
  data.frame(
    target = pairs$target[case], locus = as.character(case), gene = c(genes), p = 0.01, case = case,
    true = c(row(genes)) == 1
  )
}

# The chance that each case's top score is the true gene's. Ties, and no scores, are a random pick.
hits <- function(cases, score) {
  score[is.na(score)] <- -Inf
  top <- score == ave(score, cases$case, FUN = max)
  (top / ave(top, cases$case, FUN = sum))[cases$true]
}

# Each method's hits. The multiple-locus model also sees the targets' other `loci`.
hits_by_method <- function(cases, loci = cases) {
  loci <- loci[loci$target %in% cases$target, ]
  targets <- sample(unique(cases$target))
  next_target <- stats::setNames(c(targets[-1], targets[1]), targets)
  run <- function(method, columns = "score", wrong = FALSE) {
    aimed <- function(table) {
      if (wrong) replace(table, "target", list(next_target[table$target])) else table
    }
    fit <- as.data.frame(fit_yeast(aimed(if (method == "multi") loci else cases), method))
    candidate <- function(table) key(table$target, table$locus, table$gene)
    lapply(fit[match(candidate(aimed(cases)), candidate(fit)), columns, drop = FALSE], hits,
           cases = cases)
  }
  both <- c("current", "influence")
  do.call(cbind, c(
    random = list(hits(cases, numeric(nrow(cases)))), walk = run("walk"), path = run("path"),
    degree = run("degree"), single = run("single", "current"), multi = run("multi", both),
    wrong_target_single = run("single", "current", TRUE),
    wrong_target_multi = run("multi", both, TRUE)
  ))
}

# A regulator's targets are not independent, so the intervals resample whole regulators.
accuracy <- function(title, hits, regulator) {
  sums <- rowsum(cbind(hits, cases = 1), regulator)
  draws <- crossprod(stats::rmultinom(5000, nrow(sums), rep(1, nrow(sums))), sums)
  percent <- function(totals) 100 * totals[, colnames(hits), drop = FALSE] / totals[, "cases"]
  described <- function(against = NULL) {
    contrast <- function(x) if (is.null(against)) x else x - x[, against]
    bounds <- apply(contrast(percent(draws)), 2, stats::quantile, c(0.025, 0.975))
    sprintf("%.1f (%.1f, %.1f)", contrast(percent(t(colSums(sums)))), bounds[1, ], bounds[2, ])
  }
  cat("\n", title, ": ", nrow(hits), " pairs of ", nrow(sums), " regulators\n", sep = "")
  print(row.names = FALSE, right = FALSE, data.frame(
    method = sub(".score", "", colnames(hits), fixed = TRUE), percent = described(),
    over_degree = described("degree.score"),
    over_wrong_target = described("wrong_target_multi.influence")
  ))
}

cases <- cases_at_loci(knockouts, paper_loci)
found <- hits_by_method(cases, paper_loci)
regulator <- cases$gene[cases$true]
accuracy("Real loci, all regulators", found, regulator)
fresh <- !regulator %in% training
accuracy("Real loci, held-out regulators", found[fresh, ], regulator[fresh])

cases <- cases_at_loci(held_out, ambiguous(paper_loci[paper_loci$gene %in% binding$tf, ]))
accuracy("Real loci, their factors only, held out", hits_by_method(cases), cases$gene[cases$true])
cases <- cases_among_factors(held_out)
accuracy("Among three random factors, held out", hits_by_method(cases), cases$gene[cases$true])

known <- subset(annotation("directed_ppi"), !reciprocal)
fit <- fit_yeast(paper_loci, "multi")
rules <- sapply(c("extreme", "sum", "skew"), find_directions, fit = fit, simplify = FALSE)
# A control without any circuit: from the better-connected protein, by the ratio of degrees.
degrees <- table(unlist(c(binding, ppi)))
both_ways <- data.frame(from = c(ppi$a, ppi$b), to = c(ppi$b, ppi$a))
ratio <- c(degrees[both_ways$from] / degrees[both_ways$to])
rules$degree <- both_ways[order(-ratio)[seq_len(sum(ratio > 1))], ]

cat("\nPercent of known directions that are right, among the highest scores\n")
print(row.names = FALSE, do.call(rbind, Map(function(rule, directions) {
  forward <- match(key(directions$from, directions$to), key(known$from, known$to))
  backward <- match(key(directions$to, directions$from), key(known$from, known$to))
  right <- !is.na(forward[!is.na(forward) | !is.na(backward)])
  enzymes <- known$from[stats::na.omit(pmin(forward, backward, na.rm = TRUE))]
  among <- function(top) {
    bounds <- 100 * stats::binom.test(sum(right[1:top]), top)$conf.int
    sprintf("%.0f (%.0f, %.0f)", 100 * mean(right[1:top]), bounds[1], bounds[2])
  }
  data.frame(
    rule = rule, top_40 = among(40), top_80 = among(80), all = among(length(right)),
    known = length(right), enzymes_in_top_80 = length(unique(enzymes[1:80]))
  )
}, names(rules), rules)))
