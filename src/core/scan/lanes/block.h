// Plugs each method's statistic into the engine.
#pragma once

#include "core/scan/lanes/affinity_test.h"
#include "core/scan/lanes/interaction_test.h"
#include "core/scan/lanes/linear_tests.h"
#include "core/scan/lanes/mixed_model.h"
#include "core/scan/lanes/profile_test.h"
#include "core/scan/lanes/rank_tests.h"
#include "core/scan/lanes/restart_mean.h"

namespace qtlmech::QTLMECH_ISA {

// A Statistic is made from Prepared traits, in double precision for the data as observed and in
// single precision for permutations. It has:
//   relabel(labels)            to permute the individuals,
//   evaluate(segment, values)  for a value per step that rises with the LOD, and
//   lod(value)                 to turn that into the LOD.
template <template <class> class Statistic, class Prepared>
class Block final : public TraitBlock {
 public:
  Block(Prepared prepared, const Model& model, int traits, const Worker& worker)
      : prepared_(std::move(prepared)), model_(model), traits_(traits), worker_(worker) {}

  [[nodiscard]] TraitSummary summary(int lane) const override {
    const Summaries& all = prepared_.summaries;
    return {all.individuals[lane],  all.observations[lane], all.null_rank[lane],
            all.dimension[lane],    all.rho[lane],          all.null_mean[lane],
            all.null_variance[lane]};
  }

  const double* observed_lods(const Segment& segment) override {
    // Below this a LOD is the rounding error of a zero.
    const Pack<double> negligible = all_lanes<double>(1e-10);
    if (!observed_) observed_.emplace(prepared_, model_, worker_);
    Pack<double>* lods = observed_->values.data();
    observed_->statistic.evaluate(segment, lods);
    for (int step = 0; step < segment.steps; ++step) {
      const Pack<double> lod = observed_->statistic.lod(lods[step]);
      store(lods[step], if_greater(lod, negligible, lod, all_lanes<double>(0)));
    }
    return lods->lanes();
  }

  [[nodiscard]] Vote vote([[maybe_unused]] int lane, [[maybe_unused]] int marker) const override {
    if constexpr (std::is_same_v<Prepared, InteractionTraits>) {
      return observed_->statistic.vote(lane, marker);
    }
    return {};
  }

  void permute(const int* permutations, int count) override {
    observed_.reset();
    if (!permuted_) permuted_.emplace(prepared_, model_, worker_);
    permuted_->statistic.relabel({permutations, count, traits_});
  }

  const LanePeak* permuted_peaks(const Chromosome& chromosome, float located_from) override {
    Pack<float>* values = permuted_->values.data();
    peaks_.fill({0, chromosome.first_marker});
    for (const Segment& segment : chromosome.segments) {
      permuted_->statistic.evaluate(segment, values);
      Pack<float> best = all_lanes<float>(0);
      for (int step = 0; step < segment.steps; ++step) store(best, max(values[step], best));
      const Pack<float> lods = permuted_->statistic.lod(best);
      for (int lane = 0; lane < kLanes; ++lane) {
        if (lods[lane] >= located_from && lods[lane] > peaks_[lane].lod) {
          peaks_[lane].marker = marker_with(best[lane], lane, segment);
        }
        peaks_[lane].lod = std::max(peaks_[lane].lod, lods[lane]);
      }
    }
    return peaks_.data();
  }

 private:
  // The middle marker of the first step that has the value.
  [[nodiscard]] int marker_with(float value, int lane, const Segment& segment) const {
    int step = 0;
    while (step + 1 < segment.steps && permuted_->values[step][lane] != value) ++step;
    return (segment.step_starts[step] + segment.step_starts[step + 1] - 1) / 2;
  }

  template <class T>
  struct Pass {
    Pass(Prepared& prepared, const Model& model, const Worker& worker)
        : values(kMaxSegmentSteps), workspace(model, worker), statistic(prepared, workspace) {}

    Packs<T> values;
    Workspace<T> workspace;
    Statistic<T> statistic;
  };

  std::array<LanePeak, kLanes> peaks_{};
  Prepared prepared_;
  std::optional<Pass<double>> observed_;
  std::optional<Pass<float>> permuted_;
  const Model& model_;
  int traits_;
  const Worker& worker_;
};

inline LinearTraits linear_traits(Method method, BlockValues values,
                                  const Panel<double>& covariates, const Worker& worker) {
  if (method == Method::kLm || method == Method::kManova) return value_traits(values, covariates);
  if (method == Method::kAr) return lagged_traits(values, covariates);
  Curves curves(std::move(values), worker);
  if (method == Method::kRobust) return robust_traits(curves, covariates);
  return curve_traits(curves, all_lanes<double>(curves.scale().independent()), covariates);
}

inline std::unique_ptr<TraitBlock> prepare_block(const Model& model,
                                                 const std::vector<int>& columns,
                                                 const Worker& worker) {
  const auto traits = static_cast<int>(columns.size());
  if (tests_affinities(model.method)) {
    return std::make_unique<Block<AffinityStatistic, AffinityTraits>>(
        affinity_traits(model, columns.front()), model, traits, worker);
  }
  BlockValues values(model.traits, columns);
  const Panel<double> covariates = in_all_lanes<double>(model.covariates);
  if (!model.kinship.spectra.empty()) {
    return std::make_unique<Block<MixedStatistic, MixedTraits>>(
        mixed_traits(values, covariates, model.kinship, worker), model, traits, worker);
  }
  if (model.restarts > 0) {
    return std::make_unique<Block<RestartStatistic, RestartTraits>>(
        restart_traits(model, columns, covariates), model, traits, worker);
  }
  switch (model.method) {
    case Method::kInteraction:
      return std::make_unique<Block<InteractionStatistic, InteractionTraits>>(
          interaction_traits(values, model), model, traits, worker);
    case Method::kWilcoxon:
    case Method::kUnion:
    case Method::kFisher:
      return std::make_unique<Block<RankStatistic, RankTraits>>(
          rank_traits(values, covariates, model.method, worker), model, traits, worker);
    case Method::kMptga:
      return std::make_unique<Block<ProfileStatistic, ProfileTraits>>(
          ProfileTraits(std::move(values), covariates, worker), model, traits, worker);
    default:
      return std::make_unique<Block<LinearStatistic, LinearTraits>>(
          linear_traits(model.method, std::move(values), covariates, worker), model, traits,
          worker);
  }
}

}  // namespace qtlmech::QTLMECH_ISA
