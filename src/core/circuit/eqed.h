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

// For each candidate of each locus of each target, in order. NaN where there is no path.
struct CandidateScores {
  // The current that leaves the gene, its share of the walks, or its steps to the target.
  std::vector<double> values;
};

struct EqedResult {
  CandidateScores scores;
  // One for each edge of the interactome.
  std::vector<FlowTally> flows;
};

EqedResult score_candidates(const Interactome& interactome, const std::vector<Target>& targets,
                            const EqedSettings& settings, const Execution& execution);

}  // namespace qtlmech
