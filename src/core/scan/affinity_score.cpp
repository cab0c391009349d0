#include "core/scan/affinity_score.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <unsupported/Eigen/SpecialFunctions>

namespace qtlmech {
namespace {

double f_test_tail(const TraitSummary& trait, int contrasts, double lod) {
  const double df = contrasts * trait.dimension;
  return Eigen::numext::betainc((trait.observations - trait.null_rank - df) / 2, df / 2,
                                std::pow(10, -2 * lod / trait.observations));
}

double gamma_tail(const TraitSummary& trait, double lod) {
  if (trait.null_variance <= 0) return 1;
  const double rate = trait.null_mean / trait.null_variance;
  return Eigen::numext::igammac(trait.null_mean * rate, lod * rate);
}

}  // namespace

float affinity_score(const Model& model, const TraitSummary& trait, double lod) {
  if (lod <= 0) return 0;
  const double p = model.method == Method::kLocalAffinity ? f_test_tail(trait, model.contrasts, lod)
                                                          : gamma_tail(trait, lod);
  return static_cast<float>(-std::log10(std::max(p, std::numeric_limits<double>::min())));
}

}  // namespace qtlmech
