// Gibbs steps for the traits' covariance, baseline and missing values.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "core/cqtl/chain.h"

namespace qtlmech::cqtl {

class TraitLayer {
 public:
  explicit TraitLayer(Chain& chain);

  void draw_precisions();
  void draw_baseline();
  void draw_missing_traits();

 private:
  void draw_precision(int cohort);
  // Turns the score of a normal distribution with the precision in `factor_` into a draw.
  void draw_from_score(Eigen::VectorXd& score);

  Chain& chain_;
  Eigen::LLT<Eigen::MatrixXd> factor_;
  Eigen::MatrixXd square_;
  Eigen::VectorXd products_;
  Eigen::VectorXd draw_;
};

}  // namespace qtlmech::cqtl
