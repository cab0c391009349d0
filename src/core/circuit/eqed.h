// Scores the candidate genes of many targets.
#pragma once

#include <vector>

#include "core/circuit/flow_tally.h"
#include "core/circuit/target_network.h"
#include "core/support/parallel.h"

namespace qtlmech {

enum class EqedMethod { kMultiLocus, kSingleLocus, kWalk, kPath };

struct EqedSettings {
  EqedMethod method;
  int walks;
  int seed;
};

struct EqedResult {
  // For each candidate of each locus of each target, in order, and NaN where there is no path: the
  // current that leaves it, its share of the walks, or its steps to the target.
  std::vector<double> values;
  // Likewise, but for circuits only.
  std::vector<double> influences;
  // One for each edge of the interactome.
  std::vector<FlowTally> flows;
};

EqedResult score_candidates(const Interactome& interactome, const std::vector<Target>& targets,
                            const EqedSettings& settings, const Execution& execution);

}  // namespace qtlmech
