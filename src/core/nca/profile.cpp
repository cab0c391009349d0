#include "core/nca/profile.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace qtlmech {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

ChosenColumns columns_of(MatrixXd& matrix, const std::vector<int>& indices) {
  return {matrix.data(), static_cast<int>(matrix.rows()), indices.data(),
          static_cast<int>(indices.size())};
}

// Gaussian elimination on the lower triangle. Most genes have so few regulators that a library
// call would cost more than the arithmetic.
void solve_in_place(MatrixXd& gram, Eigen::Ref<VectorXd>& x) {
  for (Index k = 0; k < x.size(); ++k) {
    gram(k, k) = 1 / gram(k, k);
    for (Index l = k + 1; l < x.size(); ++l) {
      const double multiplier = gram(l, k) * gram(k, k);
      x[l] -= multiplier * x[k];
      for (Index row = l; row < x.size(); ++row) gram(row, l) -= multiplier * gram(row, k);
    }
  }
  for (Index k = x.size() - 1; k >= 0; --k) {
    for (Index l = k + 1; l < x.size(); ++l) x[k] -= gram(l, k) * x[l];
    x[k] *= gram(k, k);
  }
}

}  // namespace

NcaProfile::NcaProfile(const NcaProblem& problem, const Kernels& kernels, const Worker& worker)
    : problem_(problem), kernels_(kernels), worker_(worker), missing_(problem.links.genes()) {
  Index most = 0;
  for (int gene = 0; gene < problem.links.genes(); ++gene) {
    for (int sample = 0; sample < problem.expression.rows(); ++sample) {
      if (std::isnan(problem.expression(sample, gene))) missing_[gene].push_back(sample);
    }
    const auto count = static_cast<Index>(problem.links.of_gene[gene].size());
    links_ += count;
    most = std::max(most, count);
  }
  activity_gram_.resize(problem.links.regulators, problem.links.regulators);
  gene_gram_.resize(most, most);
  missing_sums_.resize(most);
}

NcaPoint NcaProfile::at(MatrixXd activities, double lambda) {
  activities.rowwise() -= activities.colwise().mean().eval();
  const MatrixXd transposed = activities.transpose();
  const int regulators = problem_.links.regulators;
  kernels_.matrix_product({transposed.data(), activities.data(), activity_gram_.data(), regulators,
                           static_cast<int>(activities.rows()), regulators, false});

  NcaPoint point{{}, VectorXd(links_), lambda * activities, lambda * activities.squaredNorm()};
  Index link = 0;
  for (int gene = 0; gene < problem_.links.genes(); ++gene) {
    worker_.stop_if_cancelled();
    const std::vector<int>& own = problem_.links.of_gene[gene];
    auto affinities = point.affinities.segment(link, static_cast<Index>(own.size()));
    residuals_ = problem_.expression.col(gene);
    for (const int sample : missing_[gene]) residuals_[sample] = 0;
    kernels_.columns.dot(columns_of(activities, own), residuals_.data(), affinities.data());
    solve_affinities(gene, activities, lambda, affinities);
    kernels_.columns.subtract(columns_of(activities, own), affinities.data(), residuals_.data());
    if (!missing_[gene].empty()) subtract_intercept(gene, affinities);
    double squares = 0;
    kernels_.dot_products({residuals_.data(), residuals_.data(), &squares, 0,
                           static_cast<int>(residuals_.size()), 1});
    point.objective += squares + lambda * affinities.squaredNorm();
    kernels_.columns.subtract_from(columns_of(point.gradient, own), affinities.data(),
                                   residuals_.data());
    link += affinities.size();
  }
  point.activities = std::move(activities);
  return point;
}

// A ridge regression on the gene's observed samples, about their mean. `affinities` brings the
// products of activities and expression.
void NcaProfile::solve_affinities(int gene, const MatrixXd& activities, double lambda,
                                  Eigen::Ref<VectorXd> affinities) {
  // Keeps the equations solvable without a penalty.
  constexpr double kLeastRidge = 1e-13;
  const std::vector<int>& own = problem_.links.of_gene[gene];
  const std::vector<int>& missing = missing_[gene];
  const Index count = affinities.size();
  const double per_sample =
      1 / static_cast<double>(activities.rows() - static_cast<Index>(missing.size()));
  for (Index k = 0; k < count; ++k) {
    const auto activity = activities.col(own[k]);
    missing_sums_[k] = 0;
    for (const int sample : missing) missing_sums_[k] += activity[sample];
    for (Index l = 0; l <= k; ++l) {
      double entry =
          activity_gram_(own[l], own[k]) - missing_sums_[k] * missing_sums_[l] * per_sample;
      for (const int sample : missing) entry -= activity[sample] * activities(sample, own[l]);
      gene_gram_(k, l) = entry;
    }
    gene_gram_(k, k) += std::max(lambda, kLeastRidge * (activity_gram_(own[k], own[k]) + 1));
  }
  solve_in_place(gene_gram_, affinities);
}

void NcaProfile::subtract_intercept(int gene, const Eigen::Ref<const VectorXd>& affinities) {
  const std::vector<int>& missing = missing_[gene];
  const auto observed = static_cast<double>(residuals_.size() - static_cast<Index>(missing.size()));
  residuals_.array() -= missing_sums_.head(affinities.size()).dot(affinities) / observed;
  for (const int sample : missing) residuals_[sample] = 0;
}

MatrixXd NcaProfile::affinity_gram(const VectorXd& affinities) const {
  MatrixXd gram = MatrixXd::Zero(problem_.links.regulators, problem_.links.regulators);
  Index first = 0;
  for (const std::vector<int>& own : problem_.links.of_gene) {
    const auto count = static_cast<Index>(own.size());
    for (Index k = 0; k < count; ++k) {
      for (Index l = 0; l < count; ++l) {
        gram(own[l], own[k]) += affinities[first + k] * affinities[first + l];
      }
    }
    first += count;
  }
  return gram;
}

}  // namespace qtlmech
