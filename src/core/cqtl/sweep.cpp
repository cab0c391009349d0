#include "core/cqtl/sweep.h"

#include <cmath>

#include <Eigen/LU>

#include "core/cqtl/spike_slab.h"

namespace qtlmech::cqtl {
namespace {

constexpr double kLeastPartialCorrelation = 0.4;
constexpr int kTraitsPerCouple = 4;

}  // namespace

// The sweep starts anywhere, so that chains do not all fall into the first mode along the map.
void Sweep::run() {
  const int terms = chain_.model.terms();
  choose_couples();
  int term = chain_.random.below(terms);
  for (int done = 0; done < terms; ++done, term = term + 1 < terms ? term + 1 : 0) {
    chain_.worker.stop_if_cancelled();
    if (!chain_.model.varies[term]) continue;
    find_gradients(term);
    for (int trait = 0; trait < gradients_.size(); ++trait) draw_single({term, trait});
    for (const Couple& couple : couples_) draw_couple(term, couple);
  }
}

// The choice may depend on the precision, which a sweep does not change.
void Sweep::choose_couples() {
  const int traits = chain_.model.trait_count();
  const Eigen::MatrixXd& precision = chain_.precision;
  couples_.clear();
  for (int a = 0; a < traits; ++a) {
    for (int b = 0; b < a; ++b) {
      if (std::abs(precision(a, b)) >
          kLeastPartialCorrelation * std::sqrt(precision(a, a) * precision(b, b))) {
        couples_.push_back({a, b});
      }
    }
  }
  for (auto count = static_cast<int>(couples_.size()); count > 1 + traits / kTraitsPerCouple;
       --count) {
    couples_[chain_.random.below(count)] = couples_.back();
    couples_.pop_back();
  }
}

// These sums are too short for Eigen's reductions to pay.
inline void Sweep::find_gradients(int term) {
  const Eigen::MatrixXd& overlap = chain_.model.overlap;
  chain_.multiply_residuals(&chain_.design(0, term), products_.data());
  for (int trait = 0; trait < gradients_.size(); ++trait) {
    double sum = 0;
    for (int row = 0; row < products_.size(); ++row)
      sum += chain_.precision(row, trait) * products_[row];
    for (int row = 0; row < overlap.rows(); ++row) {
      sum += kBaselinePrecision * overlap(row, term) * chain_.baseline(row, trait);
    }
    gradients_[trait] = sum;
  }
  baseline_information_ = kBaselinePrecision * overlap.col(term).squaredNorm();
}

inline double Sweep::information(int term, int trait, int other) const {
  double sum = trait == other ? baseline_information_ : 0;
  for (int cohort = 0; cohort < chain_.squared_norms.rows(); ++cohort) {
    sum += chain_.precision(cohort * gradients_.size() + trait, other) *
           chain_.squared_norms(cohort, term);
  }
  return sum;
}

inline void Sweep::draw_single(Coefficient coefficient) {
  const auto [term, trait] = coefficient;
  const double old = chain_.effects(trait, term);
  const double effect = draw_effect(old, gradients_[trait], information(term, trait, trait),
                                    chain_.model.prior_odds, chain_.random);
  if (effect != old) set_effect(coefficient, effect);
}

// As draw_effect(), between including the term for both traits and for neither.
void Sweep::draw_couple(int term, Couple traits) {
  const auto [first, second] = traits;
  const Eigen::Vector2d old(chain_.effects(first, term), chain_.effects(second, term));
  if ((old[0] == 0) != (old[1] == 0)) return;
  RandomStream& random = chain_.random;
  const double shared = information(term, first, second);
  Eigen::Matrix2d precision;
  precision << information(term, first, first), shared, shared, information(term, second, second);
  const Eigen::Vector2d score =
      Eigen::Vector2d(gradients_[first], gradients_[second]) + precision * old;
  const double prior_odds = chain_.model.prior_odds * chain_.model.prior_odds;
  const double uniform = random.uniform();
  Eigen::Vector2d effects = Eigen::Vector2d::Zero();
  if (!is_ruled_out(score.dot(precision.inverse() * score), prior_odds, uniform)) {
    Eigen::Vector2d slab;
    for (const int side : {0, 1}) slab[side] = draw_slab_precision(old[side], random);
    precision.diagonal() += slab;
    const Eigen::Matrix2d variance = precision.inverse();
    const Eigen::Vector2d mean = variance * score;
    if (is_drawn_in(score.dot(mean), slab.prod() * variance.determinant(), prior_odds, uniform)) {
      effects[0] = mean[0] + std::sqrt(variance(0, 0)) * random.normal();
      effects[1] = mean[1] - shared / precision(1, 1) * (effects[0] - mean[0]) +
                   random.normal() / std::sqrt(precision(1, 1));
    }
  }
  if (effects == old) return;
  set_effect({term, first}, effects[0]);
  set_effect({term, second}, effects[1]);
}

void Sweep::set_effect(Coefficient coefficient, double value) {
  const double change = value - chain_.effects(coefficient.trait, coefficient.term);
  chain_.set_effect(coefficient, value);
  for (int trait = 0; trait < gradients_.size(); ++trait) {
    gradients_[trait] -= change * information(coefficient.term, trait, coefficient.trait);
  }
}

}  // namespace qtlmech::cqtl
