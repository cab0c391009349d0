#include "core/scan/peaks.h"

#include <algorithm>

#include <Eigen/Core>

namespace qtlmech {
namespace {

// Markers with the same genotypes need not be adjacent, and then differ by rounding.
constexpr double kTieTolerance = 1e-10;

struct Span {
  int first;
  int last;
};

Span outermost_at_least(const double* lods, int markers, double level) {
  Span span{0, markers - 1};
  while (span.first < span.last && lods[span.first] < level) ++span.first;
  while (span.last > span.first && lods[span.last] < level) --span.last;
  return span;
}

int middle_at_least(const double* lods, Span span, double level) {
  const auto ties = std::count_if(lods + span.first, lods + span.last + 1,
                                  [level](double lod) { return lod >= level; });
  int marker = span.first;
  for (auto to_pass = (ties - 1) / 2; to_pass > 0;) {
    if (lods[++marker] >= level) --to_pass;
  }
  return marker;
}

}  // namespace

Peak find_peak(const double* lods, const int* ranks, int markers,
               const std::vector<double>& drops) {
  const double highest = Eigen::Map<const Eigen::VectorXd>(lods, markers).maxCoeff();
  const double tie_level = highest * (1 - kTieTolerance);
  const Span tied = outermost_at_least(lods, markers, tie_level);
  Peak peak;
  peak.marker = middle_at_least(lods, tied, tie_level);
  peak.lod = lods[peak.marker];
  peak.neighbour_lod = std::max(tied.first > 0 ? lods[tied.first - 1] : 0,
                                tied.last + 1 < markers ? lods[tied.last + 1] : 0);
  const Span supported = outermost_at_least(lods, markers, tie_level - drops[ranks[peak.marker]]);
  peak.interval_start = std::max(supported.first - 1, 0);
  peak.interval_end = std::min(supported.last + 1, markers - 1);
  return peak;
}

}  // namespace qtlmech
