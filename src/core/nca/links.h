#pragma once

#include <vector>

namespace qtlmech {

// Who regulates whom.
struct Links {
  int regulators = 0;
  std::vector<std::vector<int>> of_gene;  // each gene's regulators

  [[nodiscard]] int genes() const { return static_cast<int>(of_gene.size()); }
};

}  // namespace qtlmech
