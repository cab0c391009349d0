// Counts of permuted peaks by LOD, in memory that does not depend on their number.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

namespace qtlmech {

// A bin is a run of floats with the same leading bits, so it is at most 0.025% of its LOD wide.
class NullCounts {
 public:
  static constexpr int kBins = 28 << 12;  // LODs from 2^-6 to 2^22

  void add(float lod) {
    std::int32_t bits = 0;
    std::memcpy(&bits, &lod, sizeof bits);
    ++counts_[std::clamp(bits >> kDroppedBits, kFirstBin, kFirstBin + kBins - 1) - kFirstBin];
  }

  void add(const NullCounts& other) {
    for (int bin = 0; bin < kBins; ++bin) counts_[bin] += other.counts_[bin];
  }

  [[nodiscard]] std::int64_t count(int bin) const { return counts_[bin]; }

  static float upper_edge(int bin) {
    const std::int32_t bits = (kFirstBin + bin + 1) << kDroppedBits;
    float edge = 0;
    std::memcpy(&edge, &bits, sizeof edge);
    return edge;
  }

 private:
  static constexpr int kDroppedBits = 11;
  static constexpr std::int32_t kFirstBin = (127 - 6) << 12;

  std::vector<std::int64_t> counts_ = std::vector<std::int64_t>(kBins);
};

}  // namespace qtlmech
