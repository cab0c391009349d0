// Tests whether affinities differ between genotypes: the sum of the LODs of some regressions.
//
// A block has one trait, so its lanes are permutations. Each moves whole individuals, with their
// expression, activities and covariates, against the genotypes.
#pragma once

#include "core/scan/lanes/interaction_design.h"
#include "core/scan/lanes/linear_tests.h"
#include "core/scan/lanes/slope_walk.h"

namespace qtlmech::QTLMECH_ISA {

struct AffinityTraits {
  Summaries summaries{};
  std::vector<AffinityRegression> regressions;
  MarkerRange markers;
};

inline Summaries summaries_of(const AffinityRegression& regression, const Model& model) {
  const bool joint = model.affinities.joint;
  return {all_lanes<double>(regression.individuals), all_lanes<double>(regression.observations),
          all_lanes<double>(regression.null_rank + (joint ? 0 : model.contrasts)),
          all_lanes<double>(regression.terms - (joint ? 0 : 1))};
}

inline AffinityTraits affinity_traits(const Model& model, int trait) {
  AffinityTraits traits{{}, affinity_regressions(model, trait), {0, model.genome->markers}};
  if (model.method == Method::kLocalAffinity) {
    traits.markers = model.affinities.tested_markers[trait];
  }
  Summaries& all = traits.summaries;
  for (const AffinityRegression& regression : traits.regressions) {
    const Summaries own = summaries_of(regression, model);
    all.individuals = max(all.individuals, own.individuals);
    all.observations += own.observations;
    all.null_rank += own.null_rank;
    all.dimension += own.dimension;
  }
  return traits;
}

template <class T>
class AffinityStatistic {
 public:
  AffinityStatistic(AffinityTraits& traits, Workspace<T>& workspace)
      : traits_(traits), workspace_(workspace), model_(workspace.model) {
    std::size_t steps = 0;
    for (const Chromosome& chromosome : model_.genome->chromosomes) {
      for (const Segment& segment : chromosome.segments) {
        const StepRange tested = tested_steps(segment);
        if (tested.first >= tested.end) continue;
        stretches_.emplace(segment.step_starts.front(), Stretch{&segment, tested, steps});
        steps += tested.end - tested.first;
      }
    }
    lods_.resize(steps);
    if constexpr (kObserved) {
      std::vector<int> order(model_.traits.samples.individuals);
      std::iota(order.begin(), order.end(), 0);
      scan_genome({order.data(), 1, 1});
    }
  }

  void relabel(const Relabelling& labels) {
    scan_genome(labels);
    if (model_.method == Method::kGlobalAffinity) add_to_null_moments(labels.count);
  }

  void evaluate(const Segment& segment, Pack<T>* lods) const {
    for (int step = 0; step < segment.steps; ++step) store(lods[step], all_lanes<T>(0));
    const auto found = stretches_.find(segment.step_starts.front());
    if (found == stretches_.end()) return;
    const auto& [owner, steps, offset] = found->second;
    std::copy_n(&lods_[offset], steps.end - steps.first, lods + steps.first);
  }

  [[nodiscard]] QTLMECH_INLINE Pack<T> lod(const Pack<T>& sum) const { return sum; }

 private:
  static constexpr bool kObserved = std::is_same_v<T, double>;

  struct Stretch {
    const Segment* segment;
    StepRange steps;
    std::size_t offset;  // in lods_
  };

  [[nodiscard]] StepRange tested_steps(const Segment& segment) const {
    const std::vector<int>& starts = segment.step_starts;
    const auto first = std::upper_bound(starts.begin() + 1, starts.end(), traits_.markers.first);
    const auto end = std::lower_bound(starts.begin(), starts.end() - 1, traits_.markers.end);
    return {static_cast<int>(first - starts.begin()) - 1, static_cast<int>(end - starts.begin())};
  }

  // Spreading a regression over the lanes costs as much as a chromosome, so it is done once for
  // all.
  void scan_genome(const Relabelling& labels) {
    find_sources(labels);
    for (Pack<T>& sum : lods_) store(sum, all_lanes<T>(0));
    const bool simple = model_.method == Method::kGlobalAffinity &&
                        model_.traits.samples.slots == 1 && model_.contrasts <= 2;
    std::vector<Stretch> walked;
    std::vector<Stretch> others;
    for (const auto& [marker, stretch] : stretches_) {
      (simple && !stretch.segment->dense ? walked : others).push_back(stretch);
    }
    if (!others.empty()) {
      const bool by_target = kObserved && model_.method == Method::kGlobalAffinity;
      by_target ? add_by_target(others) : add_by_design(others);
    }
    if (walked.empty()) return;
    model_.contrasts == 1 ? add_by_walk<1>(walked, labels.count)
                          : add_by_walk<2>(walked, labels.count);
  }

  class RegressionLod {
   public:
    RegressionLod(const Summaries& summaries, const Model& model)
        : scale_(summaries, Test::kSumOfSquares, model.contrasts), joint_(model.affinities.joint) {}

    QTLMECH_INLINE Pack<T> operator()(const Pack<T>& by_g, const Pack<T>& by_gx) const {
      return joint_ ? scale_(by_g + by_gx) : scale_(share_of(by_gx, 1 - by_g));
    }

   private:
    LikelihoodScale<T> scale_;
    bool joint_;
  };

  void add_by_design(const std::vector<Stretch>& stretches) {
    for (const AffinityRegression& regression : traits_.regressions) {
      spread(regression.term_values, regression.slots, columns_.terms);
      spread(regression.null_basis, regression.slots, columns_.null_basis);
      spread(regression.residuals, regression.slots, residuals_);
      InteractionDesign<T> design(std::move(columns_), workspace_);
      const RegressionLod lod_of(summaries_of(regression, model_), model_);
      for (const Stretch& stretch : stretches) {
        Pack<T>* sum = &lods_[stretch.offset];
        design.explain(
            *stretch.segment, stretch.steps, residuals_[0],
            [&](int, const Pack<T>& by_g, const Pack<T>& by_gx) { *sum++ += lod_of(by_g, by_gx); });
      }
      columns_ = design.release();
    }
  }

  // The data as observed need only one lane, so a regulator's targets take one each instead.
  void add_by_target(const std::vector<Stretch>& stretches) {
    const std::vector<AffinityRegression>& all = traits_.regressions;
    for (std::size_t first = 0; first < all.size(); first += kLanes) {
      const auto count = static_cast<int>(std::min<std::size_t>(kLanes, all.size() - first));
      const AffinityRegression* batch = &all[first];
      Summaries summaries{};
      for (int lane = 0; lane < count; ++lane) {
        const Summaries own = summaries_of(batch[lane], model_);
        summaries.observations[lane] = own.observations[0];
        summaries.null_rank[lane] = own.null_rank[0];
        summaries.dimension[lane] = own.dimension[0];
      }
      const RegressionLod lod_of(summaries, model_);
      const Panel<T> residuals = side_by_side(batch, count, &AffinityRegression::residuals);
      InteractionDesign<T> design({side_by_side(batch, count, &AffinityRegression::term_values),
                                   side_by_side(batch, count, &AffinityRegression::null_basis)},
                                  workspace_);
      for (const Stretch& stretch : stretches) {
        Pack<T>* sum = &lods_[stretch.offset];
        design.explain(*stretch.segment, stretch.steps, residuals[0],
                       [&](int, const Pack<T>& by_g, const Pack<T>& by_gx) {
                         const Pack<T> lods = lod_of(by_g, by_gx);
                         *sum++ += std::accumulate(lods.lanes(), lods.lanes() + count, T{0});
                       });
      }
    }
  }

  // One regression per lane, with zeros for the columns that it lacks.
  static Panel<T> side_by_side(const AffinityRegression* batch, int count,
                               std::vector<double> AffinityRegression::*part) {
    const std::size_t places = batch->residuals.size();
    std::size_t size = 0;
    for (int lane = 0; lane < count; ++lane) size = std::max(size, (batch[lane].*part).size());
    Panel<T> panel(static_cast<int>(places), static_cast<int>(size / places));
    for (int lane = 0; lane < count; ++lane) {
      Pack<T>* to = panel[0];
      for (const double value : batch[lane].*part) (*to++)[lane] = static_cast<T>(value);
    }
    return panel;
  }

  template <int kContrasts>
  void add_by_walk(const std::vector<Stretch>& stretches, int lanes) {
    constexpr int kParts = Pack<T>::kParts;
    SlopeWalk<T, kContrasts> walk;
    for (int part = 0; part * Pack<T>::kWidth < lanes; ++part) {
      for (const AffinityRegression& regression : traits_.regressions) {
        walk.load(regression, &sources_[std::size_t{1} * part * Pack<T>::kWidth],
                  model_.traits.samples.individuals);
        const RegressionLod lod_of(summaries_of(regression, model_), model_);
        for (const Stretch& stretch : stretches) {
          workspace_.worker.stop_if_cancelled();
          Pack<T>* sums = &lods_[stretch.offset];
          walk.explain(*stretch.segment, [&](int first, const Pack<T>& by_g, const Pack<T>& by_gx) {
            const Pack<T> lods = lod_of(by_g, by_gx);
            QTLMECH_UNROLL
            for (int k = 0; k < kParts; ++k) {
              if (first + k < stretch.steps.end) sums[first + k].part[part] += lods.part[k];
            }
          });
        }
      }
    }
  }

  // For each individual and lane, the individual whose values it takes.
  void find_sources(const Relabelling& labels) {
    const int individuals = model_.traits.samples.individuals;
    sources_.clear();
    for (int i = 0; i < individuals; ++i) {
      for (int lane = 0; lane < kLanes; ++lane) {
        const std::ptrdiff_t permutation = std::min(lane, labels.count - 1);
        sources_.push_back(labels.permutations[permutation * individuals + i]);
      }
    }
  }

  void spread(const std::vector<double>& values, std::ptrdiff_t slots, Panel<T>& panel) {
    const int individuals = model_.traits.samples.individuals;
    const auto places = static_cast<int>(individuals * slots);
    rounded_.assign(values.begin(), values.end());
    panel.resize(places, static_cast<int>(values.size() / places));
    for (int column = 0; column < panel.columns(); ++column) {
      Pack<T>* to = panel[column];
      for (const int* source = sources_.data(); to != panel[column + 1]; source += kLanes) {
        for (std::ptrdiff_t slot = 0; slot < slots; ++slot, ++to) {
          const T* from = rounded_.data() + std::ptrdiff_t{column} * places + slot;
          QTLMECH_UNROLL
          for (int lane = 0; lane < kLanes; ++lane) (*to)[lane] = from[source[lane] * slots];
        }
      }
    }
  }

  void add_to_null_moments(int permutations) {
    for (const auto& [marker, stretch] : stretches_) {
      const Pack<T>* sums = &lods_[stretch.offset];
      for (int step = stretch.steps.first; step < stretch.steps.end; ++step, ++sums) {
        for (int lane = 0; lane < permutations && stretch.segment->ranks[step] > 0; ++lane) {
          const double lod = (*sums)[lane];
          ++null_count_;
          null_sum_ += lod;
          null_squares_ += lod * lod;
        }
      }
    }
    const double mean = null_sum_ / std::max(null_count_, 1.0);
    traits_.summaries.null_mean = all_lanes<double>(mean);
    traits_.summaries.null_variance =
        all_lanes<double>(null_squares_ / std::max(null_count_, 1.0) - mean * mean);
  }

  AffinityTraits& traits_;
  Workspace<T>& workspace_;
  const Model& model_;
  std::map<int, Stretch> stretches_;  // by their segment's first marker
  Packs<T> lods_;
  std::vector<int> sources_;
  std::vector<T> rounded_;
  InteractionColumns<T> columns_;
  Panel<T> residuals_;
  double null_count_ = 0;
  double null_sum_ = 0;
  double null_squares_ = 0;
};

}  // namespace qtlmech::QTLMECH_ISA
