#include "core/factors/gene_weights.h"

#include <algorithm>
#include <cmath>

namespace qtlmech {
namespace {

using Eigen::Index;

constexpr double kSpikePrecision = 1e4;
constexpr double kSlabPrecision = 1;
// Matching a mixture's variance can ask for a negative precision.
constexpr double kLeastSitePrecision = 0.1;
constexpr double kDamping = 0.5;
// The gap between these two keeps a weight from going in and out of the block.
constexpr double kEnteringInclusion = 0.02;
constexpr double kLeavingInclusion = 0.005;
// The log odds of a prior probability of 0.1, above which a weight never leaves.
constexpr double kLikelyLink = -2.2;

// Loops over a small block run faster in fixed pieces than through Eigen's general code.
constexpr int kChunk = 4;

struct Moments {
  double inclusion;
  double mean;
  double variance;
};

// Of the prior times a Gaussian with this precision and shift.
Moments tilted(double prior_log_odds, double precision, double shift) {
  const double slab = 1 / (precision + kSlabPrecision);
  const double spike = 1 / (precision + kSpikePrecision);
  const double odds_against = std::sqrt(spike * kSpikePrecision / (slab * kSlabPrecision)) *
                              std::exp(-prior_log_odds - shift * shift * (slab - spike) / 2);
  const double inclusion = 1 / (1 + odds_against);
  const double variance = inclusion * slab + (1 - inclusion) * spike;
  const double gap = shift * (slab - spike);
  return {inclusion, shift * variance, variance + inclusion * (1 - inclusion) * gap * gap};
}

void set_mean(const GeneTerm& term, GeneState& gene, Index factor, double mean) {
  gene.gradient -= term.gram.col(factor) * (mean - gene.mean[factor]);
  gene.mean[factor] = mean;
}

}  // namespace

std::vector<Site> starting_block(const Eigen::Ref<const Eigen::VectorXd>& prior_log_odds,
                                 bool all) {
  std::vector<Site> block;
  for (int factor = 0; factor < prior_log_odds.size(); ++factor) {
    if (all || prior_log_odds[factor] > kLikelyLink) {
      block.push_back({factor, 1 / tilted(prior_log_odds[factor], 0, 0).variance, 0});
    }
  }
  return block;
}

void WeightUpdater::update_means(const GeneTerm& term, GeneState& gene, bool thorough) {
  storage_.resize(term.gram.rows() + kChunk, term.gram.rows());
  block_mean_.resize(term.gram.rows());
  scratch_.resize(term.gram.rows());
  spike_variances_ = 1 / (term.noise_precision * term.gram.diagonal().array() + kSpikePrecision);
  for (const Site& site : gene.block) spike_variances_[site.factor] = 0;
  for (Index factor = 0; thorough && factor < spike_variances_.size(); ++factor) {
    if (spike_variances_[factor] == 0) continue;
    const double slope =
        term.noise_precision * gene.gradient[factor] - kSpikePrecision * gene.mean[factor];
    set_mean(term, gene, factor, gene.mean[factor] + slope * spike_variances_[factor]);
  }
  solve_block(term, gene);
  for (Index a = 0; a < static_cast<Index>(gene.block.size()); ++a) {
    set_mean(term, gene, gene.block[a].factor, block_mean_[a]);
  }
}

// The block's covariance and mean under its sites, with the other weights at their means.
void WeightUpdater::solve_block(const GeneTerm& term, const GeneState& gene) {
  const auto size = static_cast<Index>(gene.block.size());
  auto covariance = storage_.topLeftCorner(size, size);
  storage_.block(size, 0, kChunk, size).setZero();
  for (Index a = 0; a < size; ++a) {
    const Site& site = gene.block[a];
    for (Index b = 0; b < size; ++b) {
      covariance(b, a) = term.noise_precision * term.gram(gene.block[b].factor, site.factor);
    }
    covariance(a, a) += site.precision;
  }
  // Gauss-Jordan inversion in place: at this size, faster than a Cholesky factor and two solves.
  for (Index pivot = 0; pivot < size; ++pivot) {
    const double inverse = 1 / covariance(pivot, pivot);
    covariance(pivot, pivot) = 1;
    covariance.col(pivot) *= inverse;
    for (Index other = 0; other < size; ++other) {
      if (other == pivot) continue;
      const double multiple = covariance(pivot, other);
      for (Index row = 0; row < size; row += kChunk) {
        storage_.block<kChunk, 1>(row, other) -= multiple * storage_.block<kChunk, 1>(row, pivot);
      }
      covariance(pivot, other) = -multiple * inverse;
    }
  }
  for (Index a = 0; a < size; ++a) {
    const Site& site = gene.block[a];
    scratch_[a] = term.noise_precision * gene.gradient[site.factor] + site.shift -
                  site.precision * gene.mean[site.factor];
  }
  for (Index a = 0; a < size; ++a) {
    block_mean_[a] = gene.mean[gene.block[a].factor] + covariance.col(a).dot(scratch_.head(size));
  }
}

void WeightUpdater::update_sites(const GeneTerm& term, GeneState& gene, bool screening) {
  for (Index a = 0; a < static_cast<Index>(gene.block.size()); ++a) {
    Site& site = gene.block[a];
    const double cavity_precision = std::max(1 / storage_(a, a) - site.precision, 0.0);
    const double cavity_shift = block_mean_[a] / storage_(a, a) - site.shift;
    const Moments wanted = tilted(term.prior_log_odds[site.factor], cavity_precision, cavity_shift);
    const double precision = std::max(1 / wanted.variance - cavity_precision, kLeastSitePrecision);
    const double shift = wanted.mean * (cavity_precision + precision) - cavity_shift;
    site.precision += kDamping * (precision - site.precision);
    site.shift += kDamping * (shift - site.shift);
    gene.inclusion[site.factor] = wanted.inclusion;
  }
  if (screening) change_block(term, gene);
}

// A weight outside the block is judged with the block's weights free to make up for it.
void WeightUpdater::change_block(const GeneTerm& term, GeneState& gene) {
  const auto size = static_cast<Index>(gene.block.size());
  const double tau = term.noise_precision;
  Eigen::MatrixXd overlaps(term.gram.rows(), size);
  std::vector<bool> in_block(term.gram.rows());
  for (Index a = 0; a < size; ++a) {
    const int factor = gene.block[a].factor;
    overlaps.col(a) = tau * term.gram.col(factor);
    in_block[factor] = true;
  }
  const Eigen::VectorXd precisions =
      tau * term.gram.diagonal() -
      (overlaps * storage_.topLeftCorner(size, size)).cwiseProduct(overlaps).rowwise().sum();

  const auto leaves = [&](const Site& site) {
    return gene.inclusion[site.factor] < kLeavingInclusion &&
           site.precision > kSpikePrecision / 2 && term.prior_log_odds[site.factor] <= kLikelyLink;
  };
  gene.block.erase(std::remove_if(gene.block.begin(), gene.block.end(), leaves), gene.block.end());
  for (int factor = 0; factor < term.gram.rows(); ++factor) {
    if (in_block[factor]) continue;
    const double precision = std::max(precisions[factor], 0.0);
    const double shift = tau * gene.gradient[factor] + precision * gene.mean[factor];
    gene.inclusion[factor] = tilted(term.prior_log_odds[factor], precision, shift).inclusion;
    if (gene.inclusion[factor] > kEnteringInclusion)
      gene.block.push_back({factor, kSpikePrecision, 0});
  }
}

double WeightUpdater::covariance_trace(const GeneTerm& term, const GeneState& gene) const {
  // For the block, tr(tau gram Cov) = size - tr(site precisions Cov).
  double block = 0;
  for (Index a = 0; a < static_cast<Index>(gene.block.size()); ++a) {
    block += 1 - gene.block[a].precision * storage_(a, a);
  }
  return block / term.noise_precision + spike_variances_.dot(term.gram.diagonal());
}

void WeightUpdater::add_covariance(const GeneState& gene, double scale,
                                   Eigen::MatrixXd& sum) const {
  sum.diagonal() += scale * spike_variances_;
  const auto size = static_cast<Index>(gene.block.size());
  for (Index a = 0; a < size; ++a) {
    for (Index b = 0; b < size; ++b) {
      sum(gene.block[b].factor, gene.block[a].factor) += scale * storage_(b, a);
    }
  }
}

}  // namespace qtlmech
