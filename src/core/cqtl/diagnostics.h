// Split R-hat and effective sample size, as in Gelman et al. (2013) and Stan.
#pragma once

#include <Eigen/Core>

namespace qtlmech::cqtl {

struct Diagnosis {
  double rhat;
  double effective_size;
};

// `draws` has a column for each chain. Both numbers are NaN if no draw differs from another.
Diagnosis diagnose(const Eigen::Ref<const Eigen::MatrixXd>& draws);

}  // namespace qtlmech::cqtl
