// What the causality test takes and gives.
#pragma once

#include <vector>

#include "core/scan/genome.h"
#include "core/scan/traits.h"

namespace qtlmech {

struct SamplePlace {
  int individual;
  int slot;
};

// The samples that can have lags, in the groups that share a trend: one, or one per time.
inline std::vector<std::vector<SamplePlace>> trend_groups(const Samples& samples, int lags,
                                                          bool per_time) {
  std::vector<std::vector<SamplePlace>> groups(per_time ? samples.shared_times.size() : 1);
  for (int i = 0; i < samples.individuals; ++i) {
    for (int slot = lags; slot < samples.slots; ++slot) {
      const int at = i * samples.slots + slot;
      if (samples.rows[at] >= 0) groups[per_time ? samples.times[at] : 0].push_back({i, slot});
    }
  }
  return groups;
}

struct PairModel {
  Traits traits;  // its basis holds the terms of a trend that spans all times
  Covariates covariates;
  int contrasts = 0;
  int lags = 0;  // 0 for static data
  double reliability = 1;
  std::vector<std::vector<SamplePlace>> groups;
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
enum PairResult { kLod = 2 * kRegressions, kConditionalLod, kLodOfX, kRows, kPairResults };

}  // namespace qtlmech
