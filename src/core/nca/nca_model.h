// Network component analysis: minimises |E - 1 mu' - C A'|^2 + lambda (|A|^2 + |C|^2) over the
// observed values of E, with A zero off the network.
#pragma once

#include <vector>

#include <Eigen/Core>

#include "core/kernels/kernels.h"
#include "core/nca/links.h"
#include "core/support/parallel.h"

namespace qtlmech {

struct NcaProblem {
  Eigen::Map<const Eigen::MatrixXd> expression;  // samples x genes, centred; NaN where missing
  Links links;
  double lambda;
  double tolerance;  // of the objective's relative change
  int max_iterations;
};

struct NcaFit {
  Eigen::MatrixXd activities;  // C: samples x regulators
  Eigen::VectorXd affinities;  // A's entries, in the order of the links
  double objective = 0;
  int iterations = 0;
  bool converged = false;
};

// An annealed fit lowers the penalty by stages. Strong activities then settle first, which tends to
// end in a lower minimum.
NcaFit fit_nca_model(const NcaProblem& problem, const Eigen::MatrixXd& start, bool annealed,
                     const Kernels& kernels, const Worker& worker);

}  // namespace qtlmech
