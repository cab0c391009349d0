// One line search per lane, sharing each evaluation of a vectorised function.
#pragma once

#include "core/support/pack.h"

namespace qtlmech::QTLMECH_ISA {

template <class Function>
Pack<double> minimise_lanes(double low, double high, double tolerance, Function function) {
  std::vector<LineSearch> searches(kLanes, {low, high, tolerance});
  Pack<double> trials;
  while (true) {
    bool done = true;
    for (int lane = 0; lane < kLanes; ++lane) {
      trials[lane] = searches[lane].trial();
      done = done && searches[lane].done();
    }
    if (done) return trials;
    const Pack<double> values = function(trials);
    for (int lane = 0; lane < kLanes; ++lane) searches[lane].report(values[lane]);
  }
}

}  // namespace qtlmech::QTLMECH_ISA
