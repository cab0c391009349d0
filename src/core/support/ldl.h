// A = L D L' for one small positive semi-definite matrix per lane.
#pragma once

#include "core/support/pack.h"

namespace qtlmech::QTLMECH_ISA {

// Rows are factorised in order, so the last rows can be replaced while the first are kept.
// A row that depends on earlier ones gets weight 0, which drops it from every solution.
template <class T>
class Ldl {
 public:
  void resize(int rows) {
    entries_.resize(triangle_size(rows));
    weights_.resize(rows);
  }

  // Entries of A before factorise_row(index). After it, those of L, with D on the diagonal.
  Pack<T>* row(int index) { return &entries_[triangle_size(index)]; }
  [[nodiscard]] const Pack<T>* row(int index) const { return &entries_[triangle_size(index)]; }

  // 1 / D.
  [[nodiscard]] const Pack<T>& weight(int index) const { return weights_[index]; }

  QTLMECH_INLINE void factorise_row(int index, const Pack<T>& smallest_pivot) {
    Pack<T>* entries = row(index);
    solve_lower(entries, 0, index);
    Pack<T> pivot = entries[index];
    for (int column = 0; column < index; ++column) {
      const Pack<T> multiplier = entries[column] * weights_[column];
      pivot -= multiplier * entries[column];
      store(entries[column], multiplier);
    }
    store(entries[index], pivot);
    store(weights_[index], inverse_above(pivot, smallest_pivot));
  }

  // x = L^-1 x, within the diagonal block of `count` rows that starts at `first`.
  QTLMECH_INLINE void solve_lower(Pack<T>* x, int first, int count) const {
    for (int i = 1; i < count; ++i) x[i] -= dot(row(first + i) + first, x, i);
  }

  // The sum of squares that some rows explain, from the x that solve_lower() leaves.
  [[nodiscard]] QTLMECH_INLINE Pack<T> explained(const Pack<T>* x, int first, int end) const {
    Pack<T> sum = all_lanes<T>(0);
    for (int i = first; i < end; ++i) sum += x[i] * x[i] * weights_[i];
    return sum;
  }

  // x = A^-1 x for the first `count` rows.
  void solve(Pack<T>* x, int count) const {
    solve_lower(x, 0, count);
    for (int i = count - 1; i >= 0; --i) {
      Pack<T> value = x[i] * weights_[i];
      for (int later = i + 1; later < count; ++later) value -= row(later)[i] * x[later];
      store(x[i], value);
    }
  }

  [[nodiscard]] Pack<T> rank(int first, int count) const {
    Pack<T> kept = all_lanes<T>(0);
    for (int i = first; i < first + count; ++i) kept += is_positive(weights_[i]);
    return kept;
  }

 private:
  Packs<T> entries_;
  Packs<T> weights_;
};

// A pivot below this share of its row's scale is rounding error.
template <class T>
constexpr T kPivotTolerance = std::is_same_v<T, double> ? 1e-11 : 2e-5;

}  // namespace qtlmech::QTLMECH_ISA
