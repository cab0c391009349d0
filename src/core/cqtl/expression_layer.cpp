#include "core/cqtl/expression_layer.h"

#include <algorithm>
#include <cmath>

#include "core/cqtl/spike_slab.h"

namespace qtlmech::cqtl {
namespace {

// What hardly bears on the traits is redrawn only once in this many iterations.
constexpr int kIdlePeriod = 4;

}  // namespace

void ExpressionLayer::run(int iteration) {
  const Model& model = chain_.model;
  for (int gene = 0; gene < model.genes(); ++gene) {
    chain_.worker.stop_if_cancelled();
    const int term = model.genotypes + gene;
    const bool is_due = iteration % kIdlePeriod == 0;
    if (is_due) draw_eqtl(term);
    if (model.missing_expression[gene].empty()) continue;
    const bool is_active = affects_traits(term);
    if (is_due || is_active) draw_missing(term, is_active);
  }
}

bool ExpressionLayer::affects_traits(int term) const {
  const std::vector<int>& pairs = chain_.model.pairs_of[term];
  return chain_.is_included(term) || std::any_of(pairs.begin(), pairs.end(), [this](int pair) {
           return chain_.is_included(chain_.model.product_of(pair));
         });
}

// The variance has the prior InvGamma(1, 1).
void ExpressionLayer::draw_eqtl(int term) {
  const Model& model = chain_.model;
  const int profiled = model.profiled();
  RandomStream& random = chain_.random;
  const auto genotype_of = [&](int pair) {
    return chain_.design.col(model.pairs[pair].genotype).head(profiled);
  };
  const auto with_residuals = [&](const auto& column) {
    return model.dot(column.data(), residuals_.data(), model.cohorts[0]);
  };
  auto baseline = chain_.eqtl_baseline.col(term - model.genotypes);
  residuals_ = chain_.predictors.col(term).head(profiled);
  for (int covariate = 0; covariate < baseline.size(); ++covariate) {
    residuals_ -= baseline[covariate] * model.eqtl_covariates.col(covariate);
  }
  for (const int pair : model.pairs_of[term]) {
    if (chain_.eqtl_effects[pair] != 0) residuals_ -= chain_.eqtl_effects[pair] * genotype_of(pair);
  }

  const double precision =
      random.gamma(1 + 0.5 * profiled) / (1 + 0.5 * with_residuals(residuals_));
  chain_.eqtl_variance[term - model.genotypes] = 1 / precision;

  for (const int pair : model.pairs_of[term]) {
    const int genotype = model.pairs[pair].genotype;
    if (model.eqtl_prior_odds == 0 || !model.varies[genotype]) continue;
    const double old = chain_.eqtl_effects[pair];
    const double effect =
        draw_effect(old, precision * with_residuals(genotype_of(pair)),
                    precision * chain_.squared_norms(0, genotype), model.eqtl_prior_odds, random);
    chain_.eqtl_effects[pair] = effect;
    if (effect != old) residuals_ -= (effect - old) * genotype_of(pair);
  }

  // The covariates are orthogonal, so a step in one leaves the others' scores as they are.
  const double variance = 1 / (precision * profiled + kBaselinePrecision);
  for (int covariate = 0; covariate < baseline.size(); ++covariate) {
    const double score = precision * with_residuals(model.eqtl_covariates.col(covariate)) -
                         kBaselinePrecision * baseline[covariate];
    baseline[covariate] += score * variance + std::sqrt(variance) * random.normal();
  }
}

void ExpressionLayer::draw_missing(int term, bool affects_traits) {
  const Model& model = chain_.model;
  const double variance = chain_.eqtl_variance[term - model.genotypes];
  for (const int individual : model.missing_expression[term - model.genotypes]) {
    double mean = expected_expression(chain_, individual, term);
    double own_variance = variance;
    if (affects_traits) {
      slopes_ = chain_.effects.col(term);
      for (const int pair : model.pairs_of[term]) {
        slopes_ += chain_.predictors(individual, model.pairs[pair].genotype) *
                   chain_.effects.col(model.product_of(pair));
      }
      weights_.setZero(slopes_.size());
      for (int trait = 0; trait < slopes_.size(); ++trait) {
        if (slopes_[trait] != 0) weights_ += slopes_[trait] * chain_.precision_of(0).col(trait);
      }
      const double information = weights_.dot(slopes_);
      const double score = chain_.residuals.row(individual).dot(weights_) +
                           information * chain_.predictors(individual, term);
      own_variance = 1 / (1 / variance + information);
      mean = (mean / variance + score) * own_variance;
    }
    chain_.set_predictor(individual, term, mean + std::sqrt(own_variance) * chain_.random.normal());
  }
}

}  // namespace qtlmech::cqtl
