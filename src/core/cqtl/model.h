// The data and priors of the clinical QTL model of Mutshinda et al. (2012), which chains share.
#pragma once

#include <vector>

#include <Eigen/Core>

#include "core/cqtl/gaps.h"
#include "core/kernels/kernels.h"

namespace qtlmech::cqtl {

// The prior of an intercept, and of a covariate's coefficient, is N(0, 100).
constexpr double kBaselinePrecision = 0.01;

// Terms are numbered with the genotypes first, then the expressions, then their products. The first
// two kinds are the predictors. A pair joins one of each, so an F2 marker and a gene make two.
struct Pair {
  int genotype;
  int expression;
};

// Adjacent individuals that share a residual covariance.
struct Cohort {
  int first;
  int size;
};

// Individuals of one cohort that lack the same traits.
struct MissingTraits {
  std::vector<int> traits;
  std::vector<int> individuals;
};

struct Model {
  // Individuals by columns, with a first guess wherever a value is missing.
  Eigen::MatrixXd traits;
  Eigen::MatrixXd predictors;
  // The constant and the covariates: orthogonal columns whose mean square is 1.
  Eigen::MatrixXd covariates;
  // Covariates by terms: the part of each term that the covariates explain. The sampler moves the
  // baseline against it whenever an effect changes, or an uncentred term could hardly move.
  Eigen::MatrixXd overlap;

  // The first cohort has expression data, and `eqtl_covariates` are orthogonal within it. A second
  // has none: its expression is a fixed prediction, whose error is part of its residuals.
  std::vector<Cohort> cohorts;
  Eigen::MatrixXd eqtl_covariates;

  int genotypes = 0;
  std::vector<Pair> pairs;
  std::vector<std::vector<int>> pairs_of;  // by predictor
  std::vector<bool> varies;                // by term; the others never enter

  std::vector<MissingTraits> missing_traits;
  std::vector<std::vector<int>> missing_expression;  // the individuals, by gene
  Gaps gaps;

  double prior_odds = 0;
  double eqtl_prior_odds = 0;
  Kernels kernels{};

  [[nodiscard]] int cohort_count() const { return static_cast<int>(cohorts.size()); }
  [[nodiscard]] int profiled() const { return cohorts[0].size; }
  [[nodiscard]] int cohort_of(int individual) const { return individual < profiled() ? 0 : 1; }
  [[nodiscard]] int individuals() const { return static_cast<int>(traits.rows()); }
  [[nodiscard]] int trait_count() const { return static_cast<int>(traits.cols()); }
  [[nodiscard]] int genes() const { return static_cast<int>(predictors.cols()) - genotypes; }
  [[nodiscard]] int terms() const { return static_cast<int>(overlap.cols()); }
  [[nodiscard]] int product_of(int pair) const { return genotypes + genes() + pair; }

  // The product of two columns within a cohort.
  [[nodiscard]] double dot(const double* a, const double* b, Cohort cohort) const {
    double result = 0;
    kernels.dot_products({a + cohort.first, b + cohort.first, &result, 0, cohort.size, 1});
    return result;
  }

  // Individuals by terms, without the overlap, for these values of the predictors.
  [[nodiscard]] Eigen::MatrixXd design(const Eigen::MatrixXd& values) const {
    Eigen::MatrixXd result(individuals(), terms());
    result.leftCols(values.cols()) = values;
    for (int pair = 0; pair < static_cast<int>(pairs.size()); ++pair) {
      result.col(product_of(pair)) =
          values.col(pairs[pair].genotype).cwiseProduct(values.col(pairs[pair].expression));
    }
    for (int term = 0; term < terms(); ++term) {
      for (int covariate = 0; covariate < covariates.cols(); ++covariate) {
        result.col(term) -= overlap(covariate, term) * covariates.col(covariate);
      }
    }
    return result;
  }
};

}  // namespace qtlmech::cqtl
