// Trait values, and how their samples belong to individuals and times.
#pragma once

#include <cstddef>
#include <vector>

namespace qtlmech {

// Every individual has the same number of slots, in time order. Static data has one.
struct Samples {
  int individuals = 0;
  int slots = 0;
  // Each of these three is slots x individuals.
  std::vector<int> rows;   // in the trait matrix, or -1 for an empty slot
  std::vector<int> times;  // index among the distinct times
  std::vector<int> gaps;   // index into gap_lengths, for the time since the slot before

  std::vector<double> gap_lengths;  // in median gaps
  bool on_grid = false;             // a slot is the same time for all individuals
  bool evenly_spaced = false;
  std::vector<int> shared_times;  // per time, whether enough individuals have it to take a mean

  int terms = 0;
  std::vector<double> basis;  // terms x times

  [[nodiscard]] const double* basis_at(int i, int slot) const {
    return &basis[std::size_t{1} * times[std::size_t{1} * i * slots + slot] * terms];
  }
};

struct Traits {
  const double* values = nullptr;  // rows x any number of columns; NaN where missing
  int rows = 0;
  Samples samples;

  [[nodiscard]] const double* column(int index) const {
    return values + static_cast<std::ptrdiff_t>(index) * rows;
  }
};

}  // namespace qtlmech
