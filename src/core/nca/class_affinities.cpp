#include "core/nca/class_affinities.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace qtlmech {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kPivotTolerance = 1e-10;

// Enters the columns of a cross-product matrix into the regression of its last column, but for
// redundant ones. It leaves the coefficients in that column, and minus the inverse on the diagonal.
std::vector<bool> sweep(MatrixXd& products) {
  const VectorXd scales = products.diagonal();
  std::vector<bool> entered(products.rows() - 1);
  for (Index k = 0; k + 1 < products.rows(); ++k) {
    const double pivot = products(k, k);
    entered[k] = pivot > kPivotTolerance * scales[k];
    if (!entered[k]) continue;
    const VectorXd multipliers = products.col(k) / pivot;
    products.noalias() -= pivot * multipliers * multipliers.transpose();
    products.col(k) = multipliers;
    products.row(k) = multipliers;
    products(k, k) = -1 / pivot;
  }
  return entered;
}

// The sandwich estimate of the coefficients' variances, from the swept cross-products.
VectorXd clustered_variances(const MatrixXd& design, MatrixXd swept,
                             const std::vector<bool>& entered,
                             const std::vector<int>& individuals) {
  const Index columns = design.cols() - 1;
  for (Index k = 0; k < columns; ++k) {
    if (!entered[k]) swept.row(k).setZero(), swept.col(k).setZero();
  }
  const VectorXd residuals =
      design.col(columns) - design.leftCols(columns) * swept.col(columns).head(columns);
  MatrixXd scores =
      MatrixXd::Zero(*std::max_element(individuals.begin(), individuals.end()) + 1, columns);
  for (Index sample = 0; sample < design.rows(); ++sample) {
    scores.row(individuals[sample]) += residuals[sample] * design.row(sample).head(columns);
  }
  const MatrixXd influences = scores * swept.topLeftCorner(columns, columns);
  const auto clusters = static_cast<double>(scores.rows());
  const auto rank = static_cast<double>(std::count(entered.begin(), entered.end(), true));
  return influences.colwise().squaredNorm() * clusters / std::max(clusters - rank, 1.0);
}

}  // namespace

ClassAffinities fit_class_affinities(const ClassModel& model,
                                     const Eigen::Ref<const VectorXd>& expression,
                                     const std::vector<int>& regulators,
                                     const Eigen::Ref<const MatrixXd>& classes) {
  const auto count = static_cast<Index>(regulators.size());
  const Index first_slope = model.covariates.cols() + classes.cols();
  const Index response = first_slope + count * classes.cols();
  const VectorXd used = 1 - expression.array().isNaN().cast<double>();
  MatrixXd design(expression.size(), response + 1);
  design.leftCols(first_slope) << model.covariates, classes;
  for (Index column = 0; column < count * classes.cols(); ++column) {
    design.col(first_slope + column) =
        classes.col(column / count).cwiseProduct(model.activities.col(regulators[column % count]));
  }
  design.col(response) = expression.array().isNaN().select(0, expression);
  design.col(response).array() -= design.col(response).sum() / used.sum();
  design = used.asDiagonal() * design;

  MatrixXd products = design.transpose() * design;
  const std::vector<bool> entered = sweep(products);
  const double df =
      used.sum() - static_cast<double>(std::count(entered.begin(), entered.end(), true));
  const VectorXd variances =
      model.individuals.empty()
          ? VectorXd(-std::max(products(response, response), 0.0) / df * products.diagonal())
          : clustered_variances(design, products, entered, model.individuals);
  const MatrixXd unknown =
      MatrixXd::Constant(count, classes.cols(), std::numeric_limits<double>::quiet_NaN());
  ClassAffinities fit{unknown, unknown};
  for (Index genotype = 0; genotype < classes.cols(); ++genotype) {
    const Index first = first_slope + genotype * count;
    const bool estimable =
        classes.col(genotype).dot(used) > static_cast<double>(count) + 1.5 &&
        std::count(entered.begin() + first, entered.begin() + first + count, true) == count;
    if (!estimable || df < 1) continue;
    fit.estimates.col(genotype) = products.col(response).segment(first, count);
    fit.standard_errors.col(genotype) = variances.segment(first, count).cwiseSqrt();
  }
  return fit;
}

}  // namespace qtlmech
