// Wilcoxon tests at each time, combined by their maximum (union) or by Fisher's method.
// The static Wilcoxon test is the union over one time.
#pragma once

#include "core/scan/lanes/linear_tests.h"

namespace qtlmech::QTLMECH_ISA {

struct RankTraits {
  Summaries summaries{};
  std::vector<LinearTraits> times;
};

inline Panel<double> mid_ranks(const BlockValues& values, int slot) {
  const int individuals = values.samples().individuals;
  Panel<double> ranks(individuals, 1);
  std::vector<std::pair<double, int>> sorted;
  for (int lane = 0; lane < kLanes; ++lane) {
    sorted.clear();
    for (int i = 0; i < individuals; ++i) {
      if (values.observed(i, slot)[lane] > 0) sorted.emplace_back(values.value(i, slot)[lane], i);
    }
    std::sort(sorted.begin(), sorted.end());
    for (std::size_t first = 0, end = 0; first < sorted.size(); first = end) {
      while (end < sorted.size() && sorted[end].first == sorted[first].first) ++end;
      const double centred = static_cast<double>(first + end) - static_cast<double>(sorted.size());
      for (std::size_t at = first; at < end; ++at) ranks[0][sorted[at].second][lane] = centred;
    }
  }
  return ranks;
}

// The number of independent tests whose sum varies as much as that of these correlated ones
// (Brown 1975). Two two-sided tests correlate about as the square of their data's correlation.
inline Pack<double> independent_times(const RankTraits& traits) {
  const Pack<double>& tested = traits.summaries.observations;
  const Pack<double> chance = 1 / max(traits.summaries.individuals - 1, all_lanes<double>(2));
  Pack<double> correlations = tested;
  for (std::size_t t = 0; t < traits.times.size(); ++t) {
    const Scores<double>& later = traits.times[t].scores;
    for (std::size_t s = 0; s < t; ++s) {
      const Scores<double>& earlier = traits.times[s].scores;
      const Pack<double> r = dot(later.values[0], earlier.values[0], later.individuals());
      correlations += 2 * (r * r - chance) / (1 - chance) * later.total * earlier.total;
    }
  }
  return tested * tested / max(correlations, max(tested, all_lanes<double>(1)));
}

inline RankTraits rank_traits(const BlockValues& values, const Panel<double>& covariates,
                              Method method, const Worker& worker) {
  const int slots = values.samples().slots;
  RankTraits traits;
  Summaries& summaries = traits.summaries;
  for (int slot = 0; slot < slots; ++slot) {
    worker.stop_if_cancelled();
    traits.times.push_back(wilks_traits(mid_ranks(values, slot),
                                        values.individuals_with(1, slot, slot + 1), covariates));
    summaries.observations += traits.times.back().summaries.dimension;
  }
  summaries.individuals = column_sum(values.individuals_with(1, 0, slots));
  summaries.dimension =
      method == Method::kFisher ? independent_times(traits) : summaries.observations;
  return traits;
}

template <class T>
class RankStatistic {
 public:
  RankStatistic(const RankTraits& traits, Workspace<T>& workspace)
      : model_(workspace.model), shares_(kMaxSegmentSteps), ranks_(kMaxSegmentSteps) {
    projections_.reserve(traits.times.size());
    for (const LinearTraits& time : traits.times) {
      projections_.emplace_back(time.scores, time.test, workspace);
      residual_dfs_.push_back(convert<T>(time.summaries.observations - time.summaries.null_rank));
    }
    for (const std::vector<double>& series : model_.tails.series) {
      const int terms = terms_needed(series, std::is_same_v<T, double> ? 1e-10 : 2e-5);
      tail_series_.emplace_back(series.begin(), series.begin() + terms);
    }
  }

  void relabel(const Relabelling& labels) {
    for (Projection<T>& projection : projections_) projection.relabel(labels);
  }

  void evaluate(const Segment& segment, Pack<T>* lods) {
    const bool fisher = model_.method == Method::kFisher;
    const bool ranks_vary = fisher && model_.contrasts > 1;
    for (int step = 0; step < segment.steps; ++step) store(lods[step], all_lanes<T>(0));
    for (std::size_t time = 0; time < projections_.size(); ++time) {
      projections_[time].evaluate(segment, shares_.data(), ranks_vary ? ranks_.data() : nullptr);
      for (int step = 0; step < segment.steps; ++step) {
        const Pack<T> chi_square = shares_[step] * residual_dfs_[time];
        if (!fisher) {
          store(lods[step], max(lods[step], chi_square * kLodPerChiSquare));
        } else if (ranks_vary) {
          lods[step] += tail_by_rank(chi_square, ranks_[step]);
        } else {
          lods[step] += tail(chi_square, 1);
        }
      }
    }
  }

  static QTLMECH_INLINE Pack<T> lod(const Pack<T>& value) { return max(value, all_lanes<T>(0)); }

 private:
  static constexpr T kLodPerChiSquare = 1 / (2 * M_LN10);

  // -log10 of the p-value, by Clenshaw's recurrence.
  [[nodiscard]] QTLMECH_INLINE Pack<T> tail(const Pack<T>& chi_square, int df) const {
    const std::vector<T>& series = tail_series_[df - 1];
    const Pack<T> z = sqrt(chi_square);
    const Pack<T> twice_x = z * static_cast<T>(2 * model_.tails.stretch) / (z + kTailBend) - 2;
    Pack<T> last = all_lanes<T>(0);
    Pack<T> before = last;
    for (std::size_t term = series.size() - 1; term > 0; --term) {
      const Pack<T> next = twice_x * last + (series[term] - before);
      store(before, last);
      store(last, next);
    }
    const Pack<T> remainder = twice_x * last * 0.5 + (series[0] - before);
    return if_equal(chi_square, 0, chi_square, remainder + chi_square * kLodPerChiSquare);
  }

  [[nodiscard]] Pack<T> tail_by_rank(const Pack<T>& chi_square, const Pack<T>& ranks) const {
    Pack<T> result = all_lanes<T>(0);
    const int highest = static_cast<int>(largest_lane(ranks));
    for (int df = std::max(1, static_cast<int>(smallest_lane(ranks))); df <= highest; ++df) {
      store(result, if_equal(ranks, static_cast<T>(df), tail(chi_square, df), result));
    }
    return result;
  }

  const Model& model_;
  std::vector<Projection<T>> projections_;
  Packs<T> residual_dfs_;
  std::vector<std::vector<T>> tail_series_;
  Packs<T> shares_;
  Packs<T> ranks_;
};

}  // namespace qtlmech::QTLMECH_ISA
