// Least-squares affinities of each genotype class.
#pragma once

#include <vector>

#include <Eigen/Core>

namespace qtlmech {

struct ClassModel {
  Eigen::Map<const Eigen::MatrixXd> activities;  // samples x regulators
  Eigen::Map<const Eigen::MatrixXd> covariates;  // samples x columns
  std::vector<int> individuals;                  // of each sample; empty if none has several
};

// Both are regulators x classes, and NaN for a class with too few samples.
struct ClassAffinities {
  Eigen::MatrixXd estimates;
  Eigen::MatrixXd standard_errors;
};

// Regresses a gene on covariates, classes, and classes times activities. `classes` holds each
// sample's probabilities, and `expression` is NaN where missing. With several samples of an
// individual, the standard errors allow for any correlation among them.
ClassAffinities fit_class_affinities(const ClassModel& model,
                                     const Eigen::Ref<const Eigen::VectorXd>& expression,
                                     const std::vector<int>& regulators,
                                     const Eigen::Ref<const Eigen::MatrixXd>& classes);

}  // namespace qtlmech
