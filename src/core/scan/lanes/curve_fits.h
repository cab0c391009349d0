// Effect estimates: each lane fits one trait on the design of one marker.
#pragma once

#include "core/scan/lanes/curves.h"

namespace qtlmech::QTLMECH_ISA {

inline void write_covariances(const LinearFit<double>& fit, const Pack<double>& variance,
                              const std::vector<CurveFit>& fits) {
  const int size = fit.size();
  for (int column = 0; column < size; ++column) {
    Packs<double> inverse(size);
    inverse[column] = variance;
    fit.factors().solve(inverse.data(), size);
    for (int lane = 0; lane < static_cast<int>(fits.size()); ++lane) {
      for (int row = 0; row < size; ++row) {
        fits[lane].covariance[column * size + row] = inverse[row][lane];
      }
    }
  }
}

// The first column of each design, and the first term of the basis, must be 1.
inline void fit_curves(const Traits& traits, int columns, const std::vector<CurveFit>& fits,
                       const Worker& worker) {
  constexpr double kThetaTolerance = 1e-6;
  Curves curves(BlockValues(traits, members(fits, &CurveFit::trait)), worker);
  const BlockValues& values = curves.values();
  const Panel<double> design =
      by_lane(members(fits, &CurveFit::design), traits.samples.individuals, columns);

  const Pack<double> theta = curves.fit_theta(design, Information::kPerIndividual, kThetaTolerance);
  Scores<double> scores;
  curves.weigh(theta, Information::kPerIndividual, scores);
  LinearFit<double> fit;
  fit.fit(scores, design);

  const Pack<double> rho = curves.rho(theta);
  for (int lane = 0; lane < static_cast<int>(fits.size()); ++lane) {
    for (int row = 0; row < fit.size(); ++row) {
      fits[lane].coefficients[row] = fit.factors().weight(row)[lane] > 0
                                         ? fit.coefficients()[row][lane] * values.scale()[lane]
                                         : std::numeric_limits<double>::quiet_NaN();
    }
    fits[lane].coefficients[0] += values.offset()[lane];
    *fits[lane].rho = rho[lane];
  }
  if (fits.front().covariance == nullptr) return;
  const Pack<double> residual = max(scores.total - fit.explained(), all_lanes<double>(0));
  const Pack<double> residual_df = values.observations() - fit.factors().rank(0, fit.size());
  write_covariances(fit, residual * values.scale() * values.scale() / residual_df, fits);
}

}  // namespace qtlmech::QTLMECH_ISA
