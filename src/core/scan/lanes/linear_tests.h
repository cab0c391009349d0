// The tests that are one projection: lm, manova, mptga_robust, regression and ar.
#pragma once

#include "core/scan/lanes/block_values.h"
#include "core/scan/lanes/curves.h"
#include "core/scan/lanes/projection.h"

namespace qtlmech::QTLMECH_ISA {

// TraitSummary, by lane.
struct Summaries {
  Pack<double> individuals;
  Pack<double> observations;
  Pack<double> null_rank;
  Pack<double> dimension;
  Pack<double> rho{};
  Pack<double> null_mean{};
  Pack<double> null_variance{};
};

// LOD = -(observations / 2) log10(1 - share), capped at a perfect fit.
template <class T>
class LikelihoodScale {
 public:
  LikelihoodScale(const Summaries& summaries, Test test, int contrasts) {
    const Pack<double> parameters = test == Test::kWilks ? summaries.dimension + (contrasts - 1)
                                                         : summaries.dimension * contrasts;
    // With no residual left, every marker would fit perfectly.
    const Pack<double> testable =
        is_positive(summaries.observations - summaries.null_rank - parameters);
    factor_ = convert<T>(summaries.observations * testable / (2 * M_LN10));
  }

  QTLMECH_INLINE Pack<T> operator()(const Pack<T>& share) const {
    // Single precision cannot tell a nearly perfect fit from a perfect one, and must not rate it
    // below the observed one.
    constexpr T kResolution = std::is_same_v<T, double> ? kPerfectFit : 1e-5;
    const Pack<T> left = min(1 - share, all_lanes<T>(1));
    return factor_ *
           (0 - log(if_greater(left, all_lanes<T>(kResolution), left, all_lanes<T>(kPerfectFit))));
  }

 private:
  Pack<T> factor_;
};

struct LinearTraits {
  Summaries summaries{};
  Scores<double> scores;
  Test test = Test::kWilks;
};

inline Pack<double> column_sum(const Panel<double>& panel) {
  Pack<double> sum = all_lanes<double>(0);
  for (int i = 0; i < panel.individuals(); ++i) sum += panel[0][i];
  return sum;
}

inline Pack<double> null_rank(const Scores<double>& scores, const LinearFit<double>& fit,
                              Test test) {
  if (!scores.equal_weights()) return fit.factors().rank(0, fit.size());
  return all_lanes<double>(fit.size() * (test == Test::kWilks ? 1 : scores.responses()));
}

// Wilks' test of several responses, on the individuals that are `present`.
inline LinearTraits wilks_traits(Panel<double> responses, Panel<double> present,
                                 const Panel<double>& covariates) {
  LinearTraits traits;
  Scores<double>& scores = traits.scores;
  Summaries& summaries = traits.summaries;
  summaries.individuals = summaries.observations = column_sum(present);
  scores.values = std::move(responses);
  for (int column = 0; column < scores.values.columns(); ++column) {
    Pack<double>* values = scores.values[column];
    for (int i = 0; i < scores.individuals(); ++i) values[i] *= present[0][i];
    scores.total += dot(values, values, scores.individuals());
  }
  if (smallest_lane(summaries.individuals) < scores.individuals()) {
    scores.information = std::move(present);
  }
  LinearFit<double> fit;
  summaries.dimension = standardise(scores, covariates, Test::kWilks, fit).responses;
  summaries.null_rank = null_rank(scores, fit, Test::kWilks);
  return traits;
}

// lm and manova: the values themselves, of the individuals that have them all.
inline LinearTraits value_traits(const BlockValues& values, const Panel<double>& covariates) {
  const Samples& samples = values.samples();
  Panel<double> responses(samples.individuals, samples.slots);
  for (int slot = 0; slot < samples.slots; ++slot) {
    for (int i = 0; i < samples.individuals; ++i) store(responses[slot][i], values.value(i, slot));
  }
  return wilks_traits(std::move(responses),
                      values.individuals_with(samples.slots, 0, samples.slots), covariates);
}

// mptga_robust: each individual's score under the null model's AR(1) weights.
inline LinearTraits robust_traits(Curves& curves, const Panel<double>& covariates) {
  // The LOD depends on theta to first order, so theta must be nearly exact.
  constexpr double kThetaTolerance = 1e-7;
  const Samples& samples = curves.values().samples();
  if (std::count(samples.shared_times.begin(), samples.shared_times.end(), 0) > 0) {
    // Samples at times of their own have no mean to lose, so all first lose the mean curve.
    Panel<double> intercept(samples.individuals, 1);
    std::copy_n(covariates[0], samples.individuals, intercept[0]);
    curves.subtract_fit(all_lanes<double>(curves.scale().independent()), intercept);
  }
  curves.values().subtract_shared_time_means();
  const Pack<double> theta =
      curves.fit_theta(covariates, Information::kFoldIfCommon, kThetaTolerance);
  Scores<double> scores;
  curves.weigh(theta, Information::kFoldIfCommon, scores);
  LinearFit<double> fit;
  standardise(scores, covariates, Test::kSumOfSquares, fit);
  LinearTraits traits = wilks_traits(
      std::move(scores.values), curves.values().individuals_with(1, 0, samples.slots), covariates);
  traits.summaries.rho = curves.rho(theta);
  return traits;
}

// The F test of a regression over samples, with `terms` coefficients per contrast.
inline LinearTraits regression_traits(Scores<double> scores, int terms,
                                      const Pack<double>& individuals,
                                      const Pack<double>& observations,
                                      const Panel<double>& covariates) {
  LinearFit<double> fit;
  standardise(scores, covariates, Test::kSumOfSquares, fit);
  const Summaries summaries{
      individuals, observations, null_rank(scores, fit, Test::kSumOfSquares),
      scores.equal_weights() ? all_lanes<double>(terms) : fit.factors().rank(0, terms),
      all_lanes<double>(0)};
  return {summaries, std::move(scores), Test::kSumOfSquares};
}

// regression, and mptga at one theta.
inline LinearTraits curve_traits(Curves& curves, const Pack<double>& theta,
                                 const Panel<double>& covariates) {
  const BlockValues& values = curves.values();
  Scores<double> scores;
  curves.weigh(theta, Information::kFoldIfCommon, scores);
  LinearTraits traits =
      regression_traits(std::move(scores), values.samples().terms,
                        column_sum(values.individuals_with(1, 0, values.samples().slots)),
                        values.observations(), covariates);
  traits.summaries.rho = curves.rho(theta);
  return traits;
}

// ar: each value on an intercept and the value before it.
inline LinearTraits lagged_traits(const BlockValues& values, const Panel<double>& covariates) {
  const Samples& samples = values.samples();
  Scores<double> scores{2, {samples.individuals, 2}, {samples.individuals, 3}, {}};
  Pack<double> individuals = all_lanes<double>(0);
  for (int i = 0; i < samples.individuals; ++i) {
    for (int slot = 1; slot < samples.slots; ++slot) {
      const Pack<double> paired = values.observed(i, slot) * values.observed(i, slot - 1);
      const Pack<double> now = values.value(i, slot) * paired;
      const Pack<double> before = values.value(i, slot - 1) * paired;
      scores.values[0][i] += now;
      scores.values[1][i] += now * before;
      scores.information[0][i] += paired;
      scores.information[1][i] += before;
      scores.information[2][i] += before * before;
      scores.total += now * now;
    }
    individuals += is_positive(scores.information[0][i]);
  }
  const Pack<double> pairs = column_sum(scores.information);
  return regression_traits(std::move(scores), 2, individuals, pairs, covariates);
}

template <class T>
class LinearStatistic {
 public:
  LinearStatistic(const LinearTraits& traits, Workspace<T>& workspace)
      : lod(traits.summaries, traits.test, workspace.model.contrasts),
        projection_(traits.scores, traits.test, workspace) {}

  void relabel(const Relabelling& labels) { projection_.relabel(labels); }
  void evaluate(const Segment& segment, Pack<T>* values) { projection_.evaluate(segment, values); }

  const LikelihoodScale<T> lod;

 private:
  Projection<T> projection_;
};

}  // namespace qtlmech::QTLMECH_ISA
