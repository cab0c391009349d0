// Expectation propagation for one gene's spike-and-slab weights.
//
// Few weights are outside the spike. Those form a block that is solved exactly; the others are
// treated as independent, and are screened so that they can enter it.
#pragma once

#include <vector>

#include <Eigen/Core>

namespace qtlmech {

// A Gaussian stand-in for one weight's prior.
struct Site {
  int factor;
  double precision;
  double shift;
};

// The weights' likelihood is Gaussian, with precision noise_precision * gram.
struct GeneTerm {
  const Eigen::MatrixXd& gram;
  double noise_precision;
  Eigen::Ref<const Eigen::VectorXd> prior_log_odds;
};

struct GeneState {
  std::vector<Site>& block;
  Eigen::Ref<Eigen::VectorXd> mean;
  Eigen::Ref<Eigen::VectorXd> gradient;   // E[X]'y - gram * mean, kept up to date
  Eigen::Ref<Eigen::VectorXd> inclusion;  // outside the block, as of the last screening
};

// The weights that stay in the block whatever the data: all of them for full EP.
std::vector<Site> starting_block(const Eigen::Ref<const Eigen::VectorXd>& prior_log_odds, bool all);

class WeightUpdater {
 public:
  // Moves the block's means to their posterior under the sites. The weights in the spike change
  // slowly, so they move only in a `thorough` pass.
  void update_means(const GeneTerm& term, GeneState& gene, bool thorough);

  // For the gene last updated: tr(gram * Cov(weights)), and sum += scale * Cov(weights).
  [[nodiscard]] double covariance_trace(const GeneTerm& term, const GeneState& gene) const;
  void add_covariance(const GeneState& gene, double scale, Eigen::MatrixXd& sum) const;

  // Then one damped update of the sites. In a `screening`, weights may enter or leave the block.
  void update_sites(const GeneTerm& term, GeneState& gene, bool screening);

 private:
  void solve_block(const GeneTerm& term, const GeneState& gene);
  void change_block(const GeneTerm& term, GeneState& gene);

  Eigen::MatrixXd storage_;  // the block's covariance, in the top left corner
  Eigen::VectorXd block_mean_;
  Eigen::VectorXd scratch_;
  Eigen::VectorXd spike_variances_;  // 0 within the block
};

}  // namespace qtlmech
