// One effect under its prior: 0, or else normal with a variance that is InvGamma(1, 1).
#pragma once

#include <cmath>

#include "core/support/random.h"

namespace qtlmech::cqtl {

// The inverse of the slab's variance, given the effect.
inline double draw_slab_precision(double effect, RandomStream& random) {
  return effect == 0 ? random.exponential() : random.gamma(1.5) / (1 + 0.5 * effect * effect);
}

// Whether `uniform` rules an effect out whatever its slab. No Bayes factor exceeds exp(x), with
// x = z^2 / 2, and that is below (1 - x / 8)^-8. This settles most draws without a logarithm.
inline bool is_ruled_out(double score, double information, double prior_odds, double uniform) {
  const double root = 1 - score * score / (16 * information);
  const double fourth = (root * root) * (root * root);
  return root > 0 && uniform * fourth * fourth > prior_odds;
}

// A Gibbs draw of the indicator with the effect integrated out, and then of the effect. The
// log-likelihood has the slope `gradient` at the present effect, and the curvature -`information`.
inline double draw_effect(double effect, double gradient, double information, double prior_odds,
                          RandomStream& random) {
  const double score = gradient + information * effect;
  const double uniform = random.uniform();
  if (is_ruled_out(score, information, prior_odds, uniform)) return 0;
  const double slab = draw_slab_precision(effect, random);
  const double variance = 1 / (information + slab);
  const double odds_against =
      std::exp(-0.5 * score * score * variance) / (prior_odds * std::sqrt(slab * variance));
  if (uniform * (1 + odds_against) >= 1) return 0;
  return score * variance + std::sqrt(variance) * random.normal();
}

}  // namespace qtlmech::cqtl
