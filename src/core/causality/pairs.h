// What the causality test takes and gives.
#pragma once

#include "core/scan/genome.h"
#include "core/scan/traits.h"

namespace qtlmech {

struct PairModel {
  Traits traits;  // its basis holds the terms of a trend that spans all times
  Covariates covariates;
  int contrasts = 0;
  int lags = 0;  // 0 for static data
  bool trend_per_time = false;
  double reliability = 1;
};

struct Pair {
  int x = 0;  // columns of the trait matrix
  int y = 0;
  const double* design = nullptr;  // individuals x contrasts
  double* results = nullptr;       // kPairResults numbers; NaN if the pair cannot be tested
};

// The BICs of the regressions of one trait: on its own past alone, with the genotype, with the
// other trait, and with both. Y's come first, then X's, then the rest.
enum Regression { kOwn, kGenetic, kDependent, kPartial, kRegressions };
enum PairResult { kLod = 2 * kRegressions, kConditionalLod, kRows, kPairResults };

}  // namespace qtlmech
