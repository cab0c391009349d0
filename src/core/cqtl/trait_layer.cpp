#include "core/cqtl/trait_layer.h"

#include <cmath>

#include "core/cqtl/spike_slab.h"

namespace qtlmech::cqtl {

TraitLayer::TraitLayer(Chain& chain)
    : chain_(chain),
      square_(chain.model.trait_count(), chain.model.trait_count()),
      products_(chain.model.trait_count()) {}

// A Wishart draw by Bartlett's decomposition, under the prior InvWishart(traits, identity).
void TraitLayer::draw_precision() {
  const int traits = chain_.model.trait_count();
  for (int row = 0; row < traits; ++row) {
    for (int column = 0; column <= row; ++column) {
      square_(row, column) = chain_.residuals.col(row).dot(chain_.residuals.col(column));
    }
    square_(row, row) += 1;
  }
  factor_.compute(square_);
  square_.setZero();
  for (int row = 0; row < traits; ++row) {
    for (int column = 0; column < row; ++column) square_(row, column) = chain_.random.normal();
    const int degrees = traits + chain_.model.individuals() - row;
    square_(row, row) = std::sqrt(2 * chain_.random.gamma(0.5 * degrees));
  }
  for (int column = 0; column < traits; ++column) {
    factor_.matrixU().solveInPlace(square_.col(column));
  }
  chain_.precision = square_.lazyProduct(square_.transpose());
}

void TraitLayer::draw_baseline() {
  const Model& model = chain_.model;
  square_ = model.individuals() * chain_.precision;
  square_.diagonal().array() += kBaselinePrecision;
  factor_.compute(square_);
  for (int covariate = 0; covariate < model.covariates.cols(); ++covariate) {
    products_ = chain_.residuals.transpose().lazyProduct(model.covariates.col(covariate));
    draw_ = chain_.precision.lazyProduct(products_) -
            kBaselinePrecision * chain_.baseline.row(covariate).transpose();
    draw_from_score(draw_);
    chain_.baseline.row(covariate) += draw_.transpose();
    for (int trait = 0; trait < model.trait_count(); ++trait) {
      chain_.residuals.col(trait) -= draw_[trait] * model.covariates.col(covariate);
    }
  }
}

// The sweep starts anywhere, so that chains do not all fall into the first mode along the map.
void TraitLayer::draw_effects() {
  const int terms = chain_.model.terms();
  int term = chain_.random.below(terms);
  for (int done = 0; done < terms; ++done) {
    chain_.worker.stop_if_cancelled();
    if (chain_.model.varies[term]) draw_effects_of(term);
    term = term + 1 < terms ? term + 1 : 0;
  }
}

void TraitLayer::draw_effects_of(int term) {
  const Model& model = chain_.model;
  const auto overlap = model.overlap.col(term);
  const double squared_norm = chain_.squared_norms[term];
  const double baseline_information = kBaselinePrecision * overlap.squaredNorm();
  products_ = chain_.residuals.transpose().lazyProduct(chain_.design.col(term));
  for (int trait = 0; trait < model.trait_count(); ++trait) {
    const double gradient = chain_.precision.col(trait).dot(products_) +
                            kBaselinePrecision * overlap.dot(chain_.baseline.col(trait));
    const double information = chain_.precision(trait, trait) * squared_norm + baseline_information;
    const double old = chain_.effects(trait, term);
    const double effect = draw_effect(old, gradient, information, model.prior_odds, chain_.random);
    if (effect == old) continue;
    chain_.set_effect({term, trait}, effect);
    products_[trait] -= (effect - old) * squared_norm;
  }
}

void TraitLayer::draw_missing_traits() {
  for (const MissingTraits& group : chain_.model.missing_traits) {
    chain_.worker.stop_if_cancelled();
    const auto count = static_cast<int>(group.traits.size());
    for (int row = 0; row < count; ++row) {
      for (int column = 0; column <= row; ++column) {
        square_(row, column) = chain_.precision(group.traits[row], group.traits[column]);
      }
    }
    factor_.compute(square_.topLeftCorner(count, count));
    draw_.resize(count);
    for (const int individual : group.individuals) {
      auto residual = chain_.residuals.row(individual);
      for (int row = 0; row < count; ++row) {
        draw_[row] = -residual.dot(chain_.precision.col(group.traits[row]));
      }
      draw_from_score(draw_);
      for (int row = 0; row < count; ++row) residual[group.traits[row]] += draw_[row];
    }
  }
}

void TraitLayer::draw_from_score(Eigen::VectorXd& score) {
  factor_.matrixL().solveInPlace(score);
  for (int row = 0; row < score.size(); ++row) score[row] += chain_.random.normal();
  factor_.matrixU().solveInPlace(score);
}

}  // namespace qtlmech::cqtl
