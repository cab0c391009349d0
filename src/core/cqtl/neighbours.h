// For each term, those most correlated with it.
#pragma once

#include <mutex>
#include <vector>

#include <Eigen/Core>

#include "core/cqtl/model.h"

namespace qtlmech::cqtl {

struct Neighbour {
  int term;
  double correlation;  // its absolute value
  double chance;       // of being proposed
};

// A list is made when a chain first asks for it: all of them would take time quadratic in the
// terms. They come from the first guess at missing values, so chains can share them.
class Neighbours {
 public:
  explicit Neighbours(const Model& model);

  // The closest first.
  const std::vector<Neighbour>& of(int term);

 private:
  [[nodiscard]] std::vector<Neighbour> find(int term) const;

  const Model& model_;
  Eigen::MatrixXd directions_;
  std::vector<std::vector<Neighbour>> lists_;
  std::vector<std::once_flag> found_;
};

}  // namespace qtlmech::cqtl
