#include "core/cqtl/diagnostics.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace qtlmech::cqtl {
namespace {

// Chains that disagree stay correlated at every lag, and summing all would take quadratic time.
constexpr Eigen::Index kLongestLag = 5000;

}  // namespace

Diagnosis diagnose(const Eigen::Ref<const Eigen::MatrixXd>& draws) {
  const Eigen::Index length = draws.rows() / 2;
  Eigen::MatrixXd halves(length, 2 * draws.cols());
  halves << draws.topRows(length), draws.bottomRows(length);
  if (length < 2 || halves.minCoeff() == halves.maxCoeff()) {
    return {std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::quiet_NaN()};
  }
  const Eigen::RowVectorXd means = halves.colwise().mean();
  halves.rowwise() -= means;
  const auto size = static_cast<double>(halves.size());
  const auto autocovariance = [&](Eigen::Index lag) {
    return halves.topRows(length - lag).cwiseProduct(halves.bottomRows(length - lag)).sum() / size;
  };
  const double within = halves.squaredNorm() / (size - static_cast<double>(halves.cols()));
  const double total = autocovariance(0) + (means.array() - means.mean()).square().sum() /
                                               static_cast<double>(halves.cols() - 1);
  const auto correlation = [&](Eigen::Index lag) {
    return lag == 0 ? 1 : 1 - (within - autocovariance(lag)) / total;
  };

  // Geyer's initial monotone sequence: sums of two lags are positive, and fall.
  double time = -1;
  double two_lags = 2;
  for (Eigen::Index lag = 0; lag + 1 < std::min(length, kLongestLag); lag += 2) {
    two_lags = std::min(two_lags, correlation(lag) + correlation(lag + 1));
    if (two_lags <= 0) break;
    time += 2 * two_lags;
  }
  return {std::sqrt(total / within), size / std::max(time, 1 / std::log10(size))};
}

}  // namespace qtlmech::cqtl
