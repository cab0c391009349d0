// The Gibbs sweep over all effects, which is where terms enter the model.
#pragma once

#include <array>
#include <vector>

#include <Eigen/Core>

#include "core/cqtl/chain.h"

namespace qtlmech::cqtl {

class Sweep {
 public:
  explicit Sweep(Chain& chain)
      : chain_(chain), products_(chain.precision.rows()), gradients_(chain.precision.cols()) {}

  void run();

 private:
  // Two traits whose residuals are closely correlated. A term may suit both and neither alone.
  using Couple = std::array<int, 2>;

  void choose_couples();
  void draw_single(Coefficient coefficient);
  void draw_couple(int term, Couple traits);
  void set_effect(Coefficient coefficient, double value);
  // Of the log-likelihood in the term's effects, with the baseline moving against them.
  void find_gradients(int term);
  [[nodiscard]] double information(int term, int trait, int other) const;

  Chain& chain_;
  std::vector<Couple> couples_;
  Eigen::VectorXd products_;
  Eigen::VectorXd gradients_;
  double baseline_information_ = 0;
};

}  // namespace qtlmech::cqtl
