// Sparse factor analysis by variational Bayes (Parts et al. 2011).
#pragma once

#include <Eigen/Core>

#include "core/kernels/kernels.h"
#include "core/support/parallel.h"

namespace qtlmech {

struct FactorProblem {
  Eigen::Map<const Eigen::MatrixXd> expression;      // samples x genes, centred; NaN where missing
  Eigen::Map<const Eigen::MatrixXd> prior_log_odds;  // factors x genes
  int annealing_iterations;
  int max_iterations;
  double tolerance;
  bool full_ep;
};

// The caller's buffers. `activities` also brings the start.
struct FactorFit {
  Eigen::Map<Eigen::MatrixXd> activities;  // samples x factors
  Eigen::Map<Eigen::MatrixXd> weights;     // factors x genes
  Eigen::Map<Eigen::MatrixXd> inclusion;   // factors x genes
  // Annealing starts with each gene's noise variance multiplied by this, and cools to 1.
  Eigen::Map<const Eigen::VectorXd> first_temperatures;
};

struct Convergence {
  int iterations;
  double change;  // the root mean square of the activities' last moves, per iteration
};

Convergence fit_factor_model(const FactorProblem& problem, FactorFit fit, const Kernels& kernels,
                             const Worker& worker);

}  // namespace qtlmech
