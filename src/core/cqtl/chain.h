// The state of one Markov chain.
#pragma once

#include <vector>

#include <Eigen/Core>

#include "core/cqtl/model.h"
#include "core/support/parallel.h"
#include "core/support/random.h"

namespace qtlmech::cqtl {

// All that is sampled, but for the missing traits, which a chain keeps as residuals. An effect is
// included if it is not 0. Its slab variance is drawn afresh by each step that needs it.
struct Parameters {
  Eigen::MatrixXd effects;    // traits by terms
  Eigen::MatrixXd baseline;   // covariates by traits
  Eigen::MatrixXd precision;  // of the residuals, with one cohort's below the other's
  Eigen::MatrixXd predictors;
  std::vector<int> classes;  // of the unknown calls

  Eigen::VectorXd eqtl_effects;   // by pair
  Eigen::MatrixXd eqtl_baseline;  // covariates by genes
  Eigen::VectorXd eqtl_variance;  // by gene
};

struct Coefficient {
  int term;
  int trait;
};

// Effects and predictors change only through the setters, which keep all that follows from them.
struct Chain : Parameters {
  Chain(const Model& model, Parameters start, RandomStream random, const Worker& worker);

  void set_effect(Coefficient coefficient, double value);
  void set_predictor(int individual, int term, double value);

  [[nodiscard]] bool is_included(int term) const { return traits_affected[term] > 0; }
  [[nodiscard]] auto precision_of(int cohort) {
    return precision.middleRows(Eigen::Index{cohort} * precision.cols(), precision.cols());
  }

  // A column's products with the traits' residuals, for one cohort after the other.
  void multiply_residuals(const double* column, double* products) const {
    for (const Cohort& cohort : model.cohorts) {
      model.kernels.dot_products({column + cohort.first, &residuals(cohort.first, 0), products,
                                  residuals.rows(), cohort.size, model.trait_count()});
      products += model.trait_count();
    }
  }

  const Model& model;
  const Worker& worker;
  RandomStream random;

  Eigen::MatrixXd design;
  Eigen::MatrixXd squared_norms;  // cohorts by terms
  Eigen::MatrixXd residuals;
  std::vector<Coefficient> included;
  std::vector<int> traits_affected;  // by term

 private:
  void shift_design(int individual, int term, double change) {
    double& value = design(individual, term);
    squared_norms(model.cohort_of(individual), term) += change * (2 * value + change);
    value += change;
    if (is_included(term)) residuals.row(individual) -= change * effects.col(term).transpose();
  }
};

inline void Chain::set_predictor(int individual, int term, double value) {
  const double change = value - predictors(individual, term);
  predictors(individual, term) = value;
  shift_design(individual, term, change);
  for (const int pair : model.pairs_of[term]) {
    const int other = model.pairs[pair].genotype + model.pairs[pair].expression - term;
    shift_design(individual, model.product_of(pair), change * predictors(individual, other));
  }
}

}  // namespace qtlmech::cqtl
