// The currents in a network of resistors and diodes.
#pragma once

#include <vector>

#include "core/circuit/wires.h"
#include "core/support/parallel.h"

namespace qtlmech {

// No current is off by more than this share of all that is injected.
constexpr double kCurrentTolerance = 1e-9;

struct Source {
  int node;
  double current;
};

// Conductances are not negative, and scaled so that the network's largest is about 1. Each source
// is positive, is not the ground, and has a path to the ground.
struct Circuit {
  int nodes;
  std::vector<Wire> wires;
  std::vector<Source> sources;
  int ground;
};

// Thrown when rounding keeps the tolerance out of reach.
struct Unsolved {};

// The current in each wire.
std::vector<double> solve_circuit(const Circuit& circuit, const Worker& worker);

}  // namespace qtlmech
