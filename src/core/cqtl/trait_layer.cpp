#include "core/cqtl/trait_layer.h"

#include <cmath>

namespace qtlmech::cqtl {

TraitLayer::TraitLayer(Chain& chain)
    : chain_(chain),
      square_(chain.model.trait_count(), chain.model.trait_count()),
      products_(chain.precision.rows()) {}

void TraitLayer::draw_precisions() {
  for (int cohort = 0; cohort < chain_.model.cohort_count(); ++cohort) draw_precision(cohort);
}

// A Wishart draw by Bartlett's decomposition, under the prior InvWishart(traits, identity).
void TraitLayer::draw_precision(int cohort) {
  const Model& model = chain_.model;
  const int traits = model.trait_count();
  for (int row = 0; row < traits; ++row) {
    for (int column = 0; column <= row; ++column) {
      square_(row, column) =
          model.dot(&chain_.residuals(0, row), &chain_.residuals(0, column), model.cohorts[cohort]);
    }
    square_(row, row) += 1;
  }
  factor_.compute(square_);
  square_.setZero();
  for (int row = 0; row < traits; ++row) {
    for (int column = 0; column < row; ++column) square_(row, column) = chain_.random.normal();
    const int degrees = traits + model.cohorts[cohort].size - row;
    square_(row, row) = std::sqrt(2 * chain_.random.gamma(0.5 * degrees));
  }
  for (int column = 0; column < traits; ++column) {
    factor_.matrixU().solveInPlace(square_.col(column));
  }
  chain_.precision_of(cohort) = square_.lazyProduct(square_.transpose());
}

void TraitLayer::draw_baseline() {
  const Model& model = chain_.model;
  for (int covariate = 0; covariate < model.covariates.cols(); ++covariate) {
    const double* column = &model.covariates(0, covariate);
    square_.setIdentity() *= kBaselinePrecision;
    for (int cohort = 0; cohort < model.cohort_count(); ++cohort) {
      square_ += model.dot(column, column, model.cohorts[cohort]) * chain_.precision_of(cohort);
    }
    factor_.compute(square_);
    chain_.multiply_residuals(column, products_.data());
    draw_ = chain_.precision.transpose().lazyProduct(products_) -
            kBaselinePrecision * chain_.baseline.row(covariate).transpose();
    draw_from_score(draw_);
    chain_.baseline.row(covariate) += draw_.transpose();
    for (int trait = 0; trait < model.trait_count(); ++trait) {
      chain_.residuals.col(trait) -= draw_[trait] * model.covariates.col(covariate);
    }
  }
}

void TraitLayer::draw_missing_traits() {
  for (const MissingTraits& group : chain_.model.missing_traits) {
    chain_.worker.stop_if_cancelled();
    const auto count = static_cast<int>(group.traits.size());
    const auto precision = chain_.precision_of(chain_.model.cohort_of(group.individuals[0]));
    for (int row = 0; row < count; ++row) {
      for (int column = 0; column <= row; ++column) {
        square_(row, column) = precision(group.traits[row], group.traits[column]);
      }
    }
    factor_.compute(square_.topLeftCorner(count, count));
    draw_.resize(count);
    for (const int individual : group.individuals) {
      auto residual = chain_.residuals.row(individual);
      for (int row = 0; row < count; ++row) {
        draw_[row] = -residual.dot(precision.col(group.traits[row]));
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
