// The regressions of genes on their regulators' activities, in which genotypes are then tested.
#pragma once

#include <vector>

#include "core/scan/model.h"

namespace qtlmech {

// One gene's null model, apart from the genotype. Columns have a row for each slot of each
// individual, which is zero where the gene has no value. Many samples are condensed into few slots.
struct AffinityRegression {
  int slots = 0;
  int terms = 0;
  int null_rank = 0;
  std::vector<double> term_values;  // 1, then the tested activities, centred and orthonormal
  std::vector<double> null_basis;   // orthonormal
  std::vector<double> residuals;    // of unit length
  int individuals = 0;
  int observations = 0;
};

// A gene's one regression, or one for each target of a regulator. Those that leave nothing to test
// are left out.
std::vector<AffinityRegression> affinity_regressions(const Model& model, int trait);

}  // namespace qtlmech
