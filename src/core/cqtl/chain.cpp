#include "core/cqtl/chain.h"

#include <algorithm>
#include <utility>

namespace qtlmech::cqtl {

Chain::Chain(const Model& model, Parameters start, RandomStream random, const Worker& worker)
    : Parameters(std::move(start)),
      model(model),
      worker(worker),
      random(random),
      design(model.design(predictors)),
      squared_norms(model.cohort_count(), model.terms()),
      residuals(model.traits),
      traits_affected(model.terms()) {
  Eigen::MatrixXd whole_baseline = baseline;
  for (int term = 0; term < model.terms(); ++term) {
    for (int cohort = 0; cohort < model.cohort_count(); ++cohort) {
      squared_norms(cohort, term) =
          model.dot(&design(0, term), &design(0, term), model.cohorts[cohort]);
    }
    for (int trait = 0; trait < model.trait_count(); ++trait) {
      if (effects(trait, term) == 0) continue;
      included.push_back({term, trait});
      ++traits_affected[term];
      residuals.col(trait) -= effects(trait, term) * design.col(term);
      whole_baseline.col(trait) += effects(trait, term) * model.overlap.col(term);
    }
  }
  residuals -= model.covariates.lazyProduct(whole_baseline);
}

void Chain::set_effect(Coefficient coefficient, double value) {
  const int term = coefficient.term;
  const int trait = coefficient.trait;
  const double old = std::exchange(effects(trait, term), value);
  if (value == old) return;
  residuals.col(trait) -= (value - old) * design.col(term);
  baseline.col(trait) -= (value - old) * model.overlap.col(term);
  if (old == 0) {
    included.push_back(coefficient);
    ++traits_affected[term];
  } else if (value == 0) {
    *std::find_if(included.begin(), included.end(), [=](Coefficient other) {
      return other.term == term && other.trait == trait;
    }) = included.back();
    included.pop_back();
    --traits_affected[term];
  }
}

}  // namespace qtlmech::cqtl
