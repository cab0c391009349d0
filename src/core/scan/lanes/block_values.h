// The values of one block of traits, one trait per lane.
#pragma once

#include "core/scan/lanes/scores.h"

namespace qtlmech::QTLMECH_ISA {

// Each trait is shifted by its first value and scaled to at most 1, so that units do not matter
// and a constant trait is exactly zero. Missing values are zero too.
class BlockValues {
 public:
  BlockValues(const Traits& traits, const std::vector<int>& columns)
      : samples_(traits.samples), values_(samples_.rows.size()) {
    for (int first = 0; first < kLanes; first += kLanesPerCacheLine) gather(traits, columns, first);
    mark_missing();
    normalise();
  }

  [[nodiscard]] const Samples& samples() const { return samples_; }
  [[nodiscard]] bool complete() const { return observed_.empty(); }
  [[nodiscard]] const Pack<double>& offset() const { return offset_; }
  [[nodiscard]] const Pack<double>& scale() const { return scale_; }
  [[nodiscard]] const Pack<double>& observations() const { return observations_; }

  QTLMECH_INLINE Pack<double>& value(int i, int slot) { return values_[index(i, slot)]; }
  [[nodiscard]] QTLMECH_INLINE const Pack<double>& value(int i, int slot) const {
    return values_[index(i, slot)];
  }
  // 1 or 0.
  [[nodiscard]] QTLMECH_INLINE const Pack<double>& observed(int i, int slot) const {
    return complete() ? ones_ : observed_[index(i, slot)];
  }
  [[nodiscard]] QTLMECH_INLINE std::size_t index(int i, int slot) const {
    return std::size_t{1} * i * samples_.slots + slot;
  }

  // 1 for each individual that has at least `needed` values in the slots [first, end).
  [[nodiscard]] Panel<double> individuals_with(int needed, int first, int end) const {
    Panel<double> present(samples_.individuals, 1);
    for (int i = 0; i < samples_.individuals; ++i) {
      Pack<double> count = all_lanes<double>(1 - needed);
      for (int slot = first; slot < end; ++slot) count += observed(i, slot);
      store(present[0][i], is_positive(count));
    }
    return present;
  }

  void subtract_shared_time_means() {
    Packs<double> means(samples_.shared_times.size());
    Packs<double> counts(means.size());
    for (int i = 0; i < samples_.individuals; ++i) {
      for (int slot = 0; slot < samples_.slots; ++slot) {
        means[samples_.times[index(i, slot)]] += value(i, slot);
        counts[samples_.times[index(i, slot)]] += observed(i, slot);
      }
    }
    for (std::size_t time = 0; time < means.size(); ++time) {
      means[time] *=
          inverse_above(counts[time], all_lanes<double>(0)) * samples_.shared_times[time];
    }
    for (int i = 0; i < samples_.individuals; ++i) {
      for (int slot = 0; slot < samples_.slots; ++slot) {
        value(i, slot) -= means[samples_.times[index(i, slot)]] * observed(i, slot);
      }
    }
    clear_rounding_error();
  }

  // After a subtraction, zeroes the traits of which nothing real is left.
  void clear_rounding_error() {
    constexpr double kRoundingSquared = 1e-26;
    const Pack<double> squares =
        dot(values_.data(), values_.data(), static_cast<int>(values_.size()));
    const Pack<double> keep = is_positive(squares - observations_ * kRoundingSquared);
    if (smallest_lane(keep) > 0) return;
    for (Pack<double>& value : values_) value *= keep;
  }

 private:
  static constexpr int kLanesPerCacheLine = 8;

  // The processor can prefetch this many columns at once, but not all of a block's.
  void gather(const Traits& traits, const std::vector<int>& columns, int first_lane) {
    std::array<const double*, kLanesPerCacheLine> sources{};
    for (int k = 0; k < kLanesPerCacheLine; ++k) {
      sources[k] = traits.column(columns[(first_lane + k) % columns.size()]);
    }
    for (std::size_t at = 0; at < values_.size(); ++at) {
      const int row = samples_.rows[at];
      double* lanes = values_[at].lanes() + first_lane;
      if (row < 0) {
        std::fill_n(lanes, kLanesPerCacheLine, std::numeric_limits<double>::quiet_NaN());
        continue;
      }
      QTLMECH_UNROLL
      for (int k = 0; k < kLanesPerCacheLine; ++k) lanes[k] = sources[k][row];
    }
  }

  void mark_missing() {
    const Pack<double> zeros = all_lanes<double>(0);
    const Pack<double> lowest = all_lanes<double>(-std::numeric_limits<double>::infinity());
    for (const Pack<double>& value : values_) {
      offset_ = if_greater(observations_, zeros, offset_, if_greater(value, lowest, value, zeros));
      observations_ += if_greater(value, lowest, ones_, zeros);
    }
    if (smallest_lane(observations_) == static_cast<double>(values_.size())) return;
    observed_.resize(values_.size());
    for (std::size_t at = 0; at < values_.size(); ++at) {
      store(observed_[at], if_greater(values_[at], lowest, ones_, zeros));
      store(values_[at], if_greater(values_[at], lowest, values_[at], offset_));
    }
  }

  void normalise() {
    for (Pack<double>& value : values_) {
      value -= offset_;
      store(scale_, max(scale_, max(value, 0 - value)));
    }
    const Pack<double> inverse =
        inverse_above(scale_, all_lanes<double>(std::numeric_limits<double>::min()));
    for (Pack<double>& value : values_) value *= inverse;
  }

  Pack<double> ones_ = all_lanes<double>(1);
  Pack<double> offset_{};
  Pack<double> scale_{};
  Pack<double> observations_{};
  const Samples& samples_;
  Packs<double> values_;
  Packs<double> observed_;  // empty when nothing is missing
};

}  // namespace qtlmech::QTLMECH_ISA
