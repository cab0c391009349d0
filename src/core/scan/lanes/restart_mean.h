// The mean LOD of a trait's several versions, such as an activity's in each restart of a fit.
#pragma once

#include "core/scan/lanes/linear_tests.h"

namespace qtlmech::QTLMECH_ISA {

struct RestartTraits {
  Summaries summaries{};
  std::vector<LinearTraits> restarts;
};

inline RestartTraits restart_traits(const Model& model, std::vector<int> columns,
                                    const Panel<double>& covariates) {
  RestartTraits traits{value_traits(BlockValues(model.traits, columns), covariates).summaries, {}};
  for (int restart = 0; restart < model.restarts; ++restart) {
    for (int& column : columns) column += model.restart_stride;
    traits.restarts.push_back(value_traits(BlockValues(model.traits, columns), covariates));
  }
  return traits;
}

template <class T>
class RestartStatistic {
 public:
  RestartStatistic(const RestartTraits& traits, Workspace<T>& workspace)
      : shares_(kMaxSegmentSteps) {
    restarts_.reserve(traits.restarts.size());
    for (const LinearTraits& restart : traits.restarts) restarts_.emplace_back(restart, workspace);
  }

  void relabel(const Relabelling& labels) {
    for (LinearStatistic<T>& restart : restarts_) restart.relabel(labels);
  }

  void evaluate(const Segment& segment, Pack<T>* sums) {
    for (int step = 0; step < segment.steps; ++step) store(sums[step], all_lanes<T>(0));
    for (LinearStatistic<T>& restart : restarts_) {
      restart.evaluate(segment, shares_.data());
      for (int step = 0; step < segment.steps; ++step) sums[step] += restart.lod(shares_[step]);
    }
  }

  [[nodiscard]] QTLMECH_INLINE Pack<T> lod(const Pack<T>& sum) const {
    return sum / static_cast<T>(restarts_.size());
  }

 private:
  std::vector<LinearStatistic<T>> restarts_;
  Packs<T> shares_;
};

}  // namespace qtlmech::QTLMECH_ISA
