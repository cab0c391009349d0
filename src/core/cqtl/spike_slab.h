// One effect under its prior: 0, or else normal with a variance that is InvGamma(1, 1).
#pragma once

#include <cmath>

#include "core/support/random.h"

namespace qtlmech::cqtl {

// The inverse of the slab's variance, given the effect.
inline double draw_slab_precision(double effect, RandomStream& random) {
  return effect == 0 ? random.exponential() : random.gamma(1.5) / (1 + 0.5 * effect * effect);
}

// Whether `uniform` rules effects out whatever their slabs. No Bayes factor exceeds exp(x), with
// x = chi_square / 2, and that is below (1 - x / 8)^-8. This settles most draws without a
// logarithm.
inline bool is_ruled_out(double chi_square, double prior_odds, double uniform) {
  const double root = 1 - chi_square / 16;
  const double fourth = (root * root) * (root * root);
  return root > 0 && uniform * fourth * fourth > prior_odds;
}

// `chi_square` is that of the posterior mean, and `shrinkage` the posterior variance over the
// slab's.
inline bool is_drawn_in(double chi_square, double shrinkage, double prior_odds, double uniform) {
  const double odds_against = std::exp(-0.5 * chi_square) / (prior_odds * std::sqrt(shrinkage));
  return uniform * (1 + odds_against) < 1;
}

// A Gibbs draw of the indicator with the effect integrated out, and then of the effect. The
// log-likelihood has the slope `gradient` at the present effect, and the curvature -`information`.
inline double draw_effect(double effect, double gradient, double information, double prior_odds,
                          RandomStream& random) {
  const double score = gradient + information * effect;
  const double uniform = random.uniform();
  if (is_ruled_out(score * score / information, prior_odds, uniform)) return 0;
  const double slab = draw_slab_precision(effect, random);
  const double variance = 1 / (information + slab);
  if (!is_drawn_in(score * score * variance, slab * variance, prior_odds, uniform)) return 0;
  return score * variance + std::sqrt(variance) * random.normal();
}

}  // namespace qtlmech::cqtl
