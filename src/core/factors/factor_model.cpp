#include "core/factors/factor_model.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <Eigen/Cholesky>

#include "core/factors/gene_weights.h"

namespace qtlmech {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kNoisePrior = 0.1;  // the shape and the rate of its Gamma distribution
constexpr int kIterationsPerThoroughPass = 5;
constexpr double kLeastAnnealedSd = 0.3;

// While it is hot, the prior would shrink weak factors to nothing, and they would not come back.
void keep_alive(MatrixXd& by_factor) {
  const double least_length = kLeastAnnealedSd * std::sqrt(by_factor.cols());
  for (Index factor = 0; factor < by_factor.rows(); ++factor) {
    auto activity = by_factor.row(factor);
    if (activity.norm() < least_length) activity = least_length * activity.normalized();
  }
}

class FactorModel {
 public:
  FactorModel(const FactorProblem& problem, FactorFit& fit, const Kernels& kernels)
      : problem_(problem), fit_(fit), kernels_(kernels), values_(problem.expression) {
    observed_.setConstant(values_.cols(), static_cast<double>(values_.rows()));
    for (Index gene = 0; gene < values_.cols(); ++gene) {
      blocks_.push_back(starting_block(problem.prior_log_odds.col(gene), problem.full_ep));
      for (Index sample = 0; sample < values_.rows(); ++sample) {
        if (!std::isnan(values_(sample, gene))) continue;
        missing_.emplace_back(sample, gene);
        values_(sample, gene) = 0;
        --observed_[gene];
      }
    }
    noise_precisions_ = (kNoisePrior + observed_.array() / 2) /
                        (kNoisePrior + values_.colwise().squaredNorm().transpose().array() / 2);
    fit_.weights.setZero();
    gram_ = fit_.activities.transpose() * fit_.activities;
  }

  // `heat` falls from 1 to 0.
  void set_heat(double heat) { temperatures_ = fit_.first_temperatures.array().pow(heat); }

  void update_weights_and_noise(bool thorough, const Worker& worker) {
    const MatrixXd by_factor = fit_.activities.transpose();
    product(by_factor, values_, false, moments_);
    product(gram_, fit_.weights, false, gradients_);
    gradients_ = moments_ - gradients_;
    weight_covariances_.setZero(gram_.rows(), gram_.rows());
    for (Index gene = 0; gene < values_.cols(); ++gene) {
      worker.stop_if_cancelled();
      const double temperature = temperatures_[gene];
      const GeneTerm term{gram_, noise_precisions_[gene] / temperature,
                          problem_.prior_log_odds.col(gene)};
      GeneState state{blocks_[gene], fit_.weights.col(gene), gradients_.col(gene),
                      fit_.inclusion.col(gene)};
      updater_.update_means(term, state, thorough);
      const double residual = values_.col(gene).squaredNorm() -
                              state.mean.dot(moments_.col(gene) + state.gradient) +
                              updater_.covariance_trace(term, state) / temperature;
      noise_precisions_[gene] =
          (kNoisePrior + observed_[gene] / 2) / (kNoisePrior + std::max(residual, 0.0) / 2);
      updater_.add_covariance(state, noise_precisions_[gene] / temperature, weight_covariances_);
      updater_.update_sites(term, state, thorough && !problem_.full_ep);
    }
  }

  void update_activities(bool hot) {
    // The gradients are not needed until they are made anew.
    MatrixXd& weighted = gradients_;
    weighted = fit_.weights * noise_precisions_.cwiseQuotient(temperatures_).asDiagonal();
    MatrixXd precision;
    product(weighted, fit_.weights, true, precision);
    precision += weight_covariances_;
    precision.diagonal().array() += 1;
    const MatrixXd covariance =
        precision.llt().solve(MatrixXd::Identity(gram_.rows(), gram_.rows()));
    MatrixXd shifts;
    product(weighted, values_, true, shifts);
    MatrixXd by_factor;
    product(covariance, shifts, false, by_factor);
    if (hot) keep_alive(by_factor);
    product(by_factor, by_factor, true, gram_);
    gram_ += static_cast<double>(values_.rows()) * covariance;
    fit_.activities = by_factor.transpose();
  }

  // A missing value that equals its prediction has no pull on the weights or the activities.
  void predict_missing() {
    for (const auto& [sample, gene] : missing_) {
      values_(sample, gene) = fit_.activities.row(sample).dot(fit_.weights.col(gene));
    }
  }

 private:
  // result = left * right, or left * right'.
  void product(const Eigen::Ref<const MatrixXd>& left, const Eigen::Ref<const MatrixXd>& right,
               bool transposed, MatrixXd& result) const {
    result.resize(left.rows(), transposed ? right.rows() : right.cols());
    kernels_.matrix_product({left.data(), right.data(), result.data(),
                             static_cast<int>(left.rows()), static_cast<int>(left.cols()),
                             static_cast<int>(result.cols()), transposed});
  }

  const FactorProblem& problem_;
  FactorFit& fit_;
  const Kernels& kernels_;
  MatrixXd values_;
  std::vector<std::pair<Index, Index>> missing_;
  VectorXd observed_;
  std::vector<std::vector<Site>> blocks_;
  VectorXd noise_precisions_;
  VectorXd temperatures_;
  MatrixXd gram_;                // E[X'X]
  MatrixXd moments_;             // E[X]'Y
  MatrixXd gradients_;           // E[X]'Y - E[X'X] E[W]
  MatrixXd weight_covariances_;  // the sum over genes of precision * Cov(w)
  WeightUpdater updater_;
};

}  // namespace

Convergence fit_factor_model(const FactorProblem& problem, FactorFit fit, const Kernels& kernels,
                             const Worker& worker) {
  FactorModel model(problem, fit, kernels);
  Convergence state{0, 1};
  MatrixXd earlier = fit.activities;
  while (state.iterations < problem.max_iterations) {
    const int to_cool = std::max(problem.annealing_iterations - state.iterations, 0);
    const bool thorough = ++state.iterations % kIterationsPerThoroughPass == 0;
    model.set_heat(to_cool == 0 ? 0 : static_cast<double>(to_cool) / problem.annealing_iterations);
    model.update_weights_and_noise(thorough, worker);
    model.update_activities(to_cool > 0);
    model.predict_missing();
    if (!thorough) continue;
    // Against a spread of 1, the prior's, so that a factor that is dying out still counts.
    state.change =
        std::sqrt((fit.activities - earlier).squaredNorm() / static_cast<double>(earlier.size())) /
        kIterationsPerThoroughPass;
    earlier = fit.activities;
    if (to_cool == 0 && state.change < problem.tolerance) break;
  }
  return state;
}

}  // namespace qtlmech
