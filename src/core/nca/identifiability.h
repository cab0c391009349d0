// The conditions of Liao et al. (2003) on a network's pattern: every regulator can be matched to a
// target of its own, also after any one regulator has been removed with all its targets.
#pragma once

#include <vector>

#include "core/nca/links.h"
#include "core/support/parallel.h"

namespace qtlmech {

constexpr int kNoRegulator = -1;

struct Unidentifiable {
  int regulator;
  int hidden_by;  // whose removal leaves it unmatched, or kNoRegulator if it is so anyway
};

// The regulators to drop so that the conditions hold. Of several that could go, the last does.
std::vector<Unidentifiable> find_unidentifiable(const Links& links, const Worker& worker);

}  // namespace qtlmech
