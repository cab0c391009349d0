// The best peak of a LOD profile on one chromosome.
#pragma once

#include <vector>

namespace qtlmech {

// Markers count from the start of the profile.
struct Peak {
  double lod = 0;
  double neighbour_lod = 0;  // the higher of the markers beside the peak and its ties
  int marker = 0;
  int interval_start = 0;
  int interval_end = 0;
};

// drops[r] is the fall in LOD that bounds the interval of a peak whose design has rank r.
Peak find_peak(const double* lods, const int* ranks, int markers, const std::vector<double>& drops);

}  // namespace qtlmech
