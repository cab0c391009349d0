// How likely a search back from the target, and from the genes that behave like it, meets a gene.
//
// The search starts at a regulated gene and moves to one of its transcription factors. It then goes
// on upstream with a fixed chance at each step, choosing edges by their conductance. A gene's
// influence is its expected number of visits.
#pragma once

#include <vector>

#include "core/circuit/target_network.h"
#include "core/support/parallel.h"

namespace qtlmech {

// Half of the searches start at the target, and the rest at other genes by squared correlation.
std::vector<double> influences(const Interactome& interactome, const TargetNetwork& network,
                               const Worker& worker);

// Without a target: every regulated gene is as likely a start, and only weights count.
std::vector<double> general_influences(const Interactome& interactome, const Worker& worker);

}  // namespace qtlmech
