// The products of one vector with each of a few columns, which is most of a Gibbs sweep's work.
#pragma once

#include "core/support/pack.h"

namespace qtlmech::QTLMECH_ISA {

QTLMECH_INLINE DoubleVector load_doubles(const double* from) {
  DoubleVector values;
  std::memcpy(&values, from, sizeof values);
  return values;
}

template <int kColumns>
QTLMECH_INLINE void add_products(DoubleVector values, const double* row, std::ptrdiff_t stride,
                                 DoubleVector* sums) {
  QTLMECH_UNROLL
  for (int column = 0; column < kColumns; ++column) {
    sums[column] += values * load_doubles(row + column * stride);
  }
}

// Takes `kColumns` columns from `first` on, which must be at least as long as a vector register.
template <int kColumns>
QTLMECH_INLINE void some_dot_products(const DotProducts& dots, int first) {
  constexpr int kWidth = Pack<double>::kWidth;
  static constexpr std::array<double, 16> kMasks{0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1};
  const double* columns = dots.columns + first * dots.stride;
  // Two sums for each column hide the latency of an addition.
  Pack<double> sums = all_lanes<double>(0);
  DoubleVector* even = sums.part;
  DoubleVector* odd = sums.part + kColumns;
  int row = 0;
  for (; row + 2 * kWidth <= dots.rows; row += 2 * kWidth) {
    const int next = row + kWidth;
    add_products<kColumns>(load_doubles(dots.vector + row), columns + row, dots.stride, even);
    add_products<kColumns>(load_doubles(dots.vector + next), columns + next, dots.stride, odd);
  }
  if (row + kWidth <= dots.rows) {
    add_products<kColumns>(load_doubles(dots.vector + row), columns + row, dots.stride, even);
  }
  // The last load overlaps the one before, and masks the rows that are already counted.
  const int last = dots.rows - kWidth;
  const DoubleVector mask = load_doubles(&kMasks[8 - kWidth + dots.rows % kWidth]);
  add_products<kColumns>(mask * load_doubles(dots.vector + last), columns + last, dots.stride, odd);

  QTLMECH_UNROLL
  for (int column = 0; column < kColumns; ++column) {
    const DoubleVector sum = even[column] + odd[column];
    double total = 0;
    QTLMECH_UNROLL
    for (int lane = 0; lane < kWidth; lane += 2) total += sum[lane] + sum[lane + 1];
    dots.result[first + column] = total;
  }
}

inline void dot_products(const DotProducts& dots) {
  if (dots.rows < Pack<double>::kWidth) {
    for (int column = 0; column < dots.count; ++column) {
      dots.result[column] = std::inner_product(dots.vector, dots.vector + dots.rows,
                                               dots.columns + column * dots.stride, 0.0);
    }
    return;
  }
  int first = 0;
  for (; first + 4 <= dots.count; first += 4) some_dot_products<4>(dots, first);
  if (dots.count - first == 3) some_dot_products<3>(dots, first);
  if (dots.count - first == 2) some_dot_products<2>(dots, first);
  if (dots.count - first == 1) some_dot_products<1>(dots, first);
}

}  // namespace qtlmech::QTLMECH_ISA
