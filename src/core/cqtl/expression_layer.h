// Gibbs steps for the regression of each gene on its markers, and for missing expression.
#pragma once

#include <Eigen/Core>

#include "core/cqtl/chain.h"

namespace qtlmech::cqtl {

// `term` is a gene's expression.
inline double expected_expression(const Chain& chain, int individual, int term) {
  const Model& model = chain.model;
  double mean =
      model.eqtl_covariates.row(individual).dot(chain.eqtl_baseline.col(term - model.genotypes));
  for (const int pair : model.pairs_of[term]) {
    mean += chain.eqtl_effects[pair] * chain.design(individual, model.pairs[pair].genotype);
  }
  return mean;
}

class ExpressionLayer {
 public:
  explicit ExpressionLayer(Chain& chain) : chain_(chain) {}

  void run(int iteration);

 private:
  [[nodiscard]] bool affects_traits(int term) const;
  void draw_eqtl(int term);
  void draw_missing(int term, bool affects_traits);

  Chain& chain_;
  Eigen::VectorXd residuals_;
  Eigen::VectorXd slopes_;
  Eigen::VectorXd weights_;
};

}  // namespace qtlmech::cqtl
