// What the directions of interactions need to know about each edge's currents over many circuits.
#pragma once

#include <algorithm>
#include <array>

namespace qtlmech {

// Currents are in a unit in which no target's loci inject more than 1 in all.
struct Flow {
  static constexpr int kPowers = 3;

  double least = 0;
  double most = 0;
  std::array<double, kPowers> power_sums{};

  void add(double current) {
    least = std::min(least, current);
    most = std::max(most, current);
    power_sums[0] += current;
    power_sums[1] += current * current;
    power_sums[2] += current * current * current;
  }
};

// The flows of up to 2^20 targets. Each term is cut into parts on three fixed grids, whose sums are
// exact. They therefore do not depend on the order of targets, or on how tallies are combined.
struct FlowTally {
  static constexpr int kParts = 3;

  double least = 0;
  double most = 0;
  std::array<std::array<double, Flow::kPowers>, kParts> power_sums{};

  void add(const Flow& flow) {
    // Adding and subtracting these rounds to multiples of 2^-32, 2^-64 and 2^-96.
    constexpr std::array<double, kParts> kRounders{0x1.8p20, 0x1.8p-12, 0x1.8p-44};
    least = std::min(least, flow.least);
    most = std::max(most, flow.most);
    std::array<double, Flow::kPowers> rest = flow.power_sums;
    for (int part = 0; part < kParts; ++part) {
      for (int power = 0; power < Flow::kPowers; ++power) {
        const double rounded = (rest[power] + kRounders[part]) - kRounders[part];
        power_sums[part][power] += rounded;
        rest[power] -= rounded;
      }
    }
  }
};

}  // namespace qtlmech
