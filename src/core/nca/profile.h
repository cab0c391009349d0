// The objective of network component analysis as a function of the activities alone: each gene's
// mean and affinities take their best values.
#pragma once

#include <vector>

#include <Eigen/Core>

#include "core/nca/nca_model.h"

namespace qtlmech {

struct NcaPoint {
  Eigen::MatrixXd activities;
  Eigen::VectorXd affinities;
  Eigen::MatrixXd gradient;  // of half the objective
  double objective = 0;
};

class NcaProfile {
 public:
  NcaProfile(const NcaProblem& problem, const Kernels& kernels, const Worker& worker);

  NcaPoint at(Eigen::MatrixXd activities, double lambda);

  [[nodiscard]] const Kernels& kernels() const { return kernels_; }

  // A'A.
  [[nodiscard]] Eigen::MatrixXd affinity_gram(const Eigen::VectorXd& affinities) const;

 private:
  void solve_affinities(int gene, const Eigen::MatrixXd& activities, double lambda,
                        Eigen::Ref<Eigen::VectorXd> affinities);
  void subtract_intercept(int gene, const Eigen::Ref<const Eigen::VectorXd>& affinities);

  const NcaProblem& problem_;
  const Kernels& kernels_;
  const Worker& worker_;
  std::vector<std::vector<int>> missing_;  // each gene's samples
  Eigen::Index links_ = 0;
  Eigen::MatrixXd activity_gram_;
  Eigen::MatrixXd gene_gram_;
  Eigen::VectorXd missing_sums_;
  Eigen::VectorXd residuals_;
};

}  // namespace qtlmech
