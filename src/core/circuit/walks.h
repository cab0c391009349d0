// The random walks of Tu et al. (2006), which eQED is compared with.
#pragma once

#include <vector>

#include "core/circuit/target_network.h"
#include "core/support/parallel.h"
#include "core/support/random.h"

namespace qtlmech {

// Walks go back from the target, never visit a gene twice, and prefer genes that correlate with the
// target. For each candidate of each locus in turn: the share of walks that meet the locus there.
std::vector<double> walk_shares(const Interactome& interactome, const TargetNetwork& network,
                                const std::vector<Locus>& loci, int walks, RandomStream random,
                                const Worker& worker);

}  // namespace qtlmech
