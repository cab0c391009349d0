// Sums over individuals of genotype times a row of numbers, at every step of a segment.
// Each function hands them to emit(step, sum).
#pragma once

#include "core/support/pack.h"

namespace qtlmech::QTLMECH_ISA {

// The genotype walk: from step to step, only individuals whose genotype changes are added.
template <class T, class Emit>
QTLMECH_INLINE void walk(const Track<T>& track, const Pack<T>* rows, Emit emit) {
  const Change<T>* const changes = track.changes.data();
  const std::int32_t* const step_ends = track.step_ends.data();
  const auto steps = static_cast<int>(track.step_ends.size());
  const Change<T>* change = changes;
  Pack<T> sum = all_lanes<T>(0);
  for (int step = 0; step < steps; ++step) {
    for (const Change<T>* const end = changes + step_ends[step]; change != end; ++change) {
      sum += rows[change->individual] * change->delta;
    }
    emit(step, sum);
  }
}

// A blocked matrix product. weight(step, i) multiplies rows[i], and is also asked for
// the steps up to the next multiple of kProductSteps.
template <class T, class Weight, class Emit>
QTLMECH_INLINE void multiply(int steps, int individuals, const Pack<T>* rows, Weight weight,
                             Emit emit) {
  // kProductSteps times this many sums fill the vector registers.
  constexpr int kParts = kVectorBytes == 64 ? 4 : 2;
  for (int first = 0; first < steps; first += kProductSteps) {
    std::array<Pack<T>, kProductSteps> tile;
    for (int part = 0; part < Pack<T>::kParts; part += kParts) {
      typename Pack<T>::Vector sums[kProductSteps][kParts] = {};  // NOLINT(*-avoid-c-arrays)
      for (int i = 0; i < individuals; ++i) {
        QTLMECH_UNROLL
        for (int step = 0; step < kProductSteps; ++step) {
          const T factor = weight(first + step, i);
          QTLMECH_UNROLL
          for (int p = 0; p < kParts; ++p) sums[step][p] += rows[i].part[part + p] * factor;
        }
      }
      QTLMECH_UNROLL
      for (int step = 0; step < kProductSteps; ++step) {
        QTLMECH_UNROLL
        for (int p = 0; p < kParts; ++p) tile[step].part[part + p] = sums[step][p];
      }
    }
    for (int step = first; step < std::min(first + kProductSteps, steps); ++step) {
      emit(step, tile[step - first]);
    }
  }
}

template <class T>
class SegmentSums {
 public:
  SegmentSums(const Segment& segment, int individuals)
      : segment_(segment), designs_(segment.designs<T>()), individuals_(individuals) {}

  template <class Emit>
  __attribute__((noinline)) void contrast(int a, const Pack<T>* rows, Emit emit) const {
    if (!segment_.dense) return walk(designs_.contrasts[a], rows, emit);
    multiply(segment_.steps, individuals_, rows, column(a), emit);
  }

  // Weighted by g_a (g_b - less). Only for a dense segment.
  template <class Emit>
  __attribute__((noinline)) void product(int a, int b, const Pack<T>* rows, Emit emit,
                                         T less = 0) const {
    const auto weight = [g = column(a), h = column(b), less](int step, int i) {
      return g(step, i) * (h(step, i) - less);
    };
    multiply(segment_.steps, individuals_, rows, weight, emit);
  }

  // Weighted by g_a g_b, less g_a where a = b. This is zero for called classes, and then free.
  template <class Emit>
  __attribute__((noinline)) void excess_product(int a, int b, const Pack<T>* rows,
                                                Emit emit) const {
    if (!segment_.dense) return walk(designs_.excess_products[triangle_index(a, b)], rows, emit);
    product(a, b, rows, emit, a == b ? 1 : 0);
  }

  // Stores the sums weighted by g_a g_b, given those weighted by g_a / scale.
  void plain_product(int a, int b, const Pack<T>* rows, const Pack<T>* linear, T scale,
                     Pack<T>* sums) const {
    const T own = a == b ? scale : 0;
    excess_product(a, b, rows, [=](int step, const Pack<T>& sum) {
      store(sums[step], sum + linear[step] * own);
    });
  }

  [[nodiscard]] bool has_excess(int a, int b) const {
    return segment_.dense || !designs_.excess_products[triangle_index(a, b)].changes.empty();
  }

  // The size that a contrast's sum of squares can reach.
  [[nodiscard]] T scale() const { return segment_.dense ? 1 : static_cast<T>(individuals_); }

 private:
  struct Column {
    const T* values;
    std::ptrdiff_t individuals;
    QTLMECH_INLINE T operator()(int step, int i) const { return values[step * individuals + i]; }
  };

  [[nodiscard]] Column column(int a) const {
    return {&designs_.columns[std::size_t{1} * a * segment_.padded_steps() * individuals_],
            individuals_};
  }

  const Segment& segment_;
  const SegmentDesigns<T>& designs_;
  int individuals_;
};

template <class T>
struct StoreIn {
  Pack<T>* sums;
  QTLMECH_INLINE void operator()(int step, const Pack<T>& sum) const { store(sums[step], sum); }
};

}  // namespace qtlmech::QTLMECH_ISA
