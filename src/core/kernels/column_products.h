// Products of a vector with a few chosen columns of a matrix.
#pragma once

#include "core/support/pack.h"

namespace qtlmech::QTLMECH_ISA {

// May start at any double.
using LooseVector =
    double __attribute__((vector_size(kVectorBytes), aligned(sizeof(double)), may_alias));
constexpr int kDoublesPerVector = Pack<double>::kWidth;

inline void dot_columns(const ChosenColumns& columns, const double* vector, double* dots) {
  const int whole = columns.rows / kDoublesPerVector;
  const auto* right = reinterpret_cast<const LooseVector*>(vector);
  for (int k = 0; k < columns.count; ++k) {
    const double* column = columns.start(k);
    const auto* left = reinterpret_cast<const LooseVector*>(column);
    DoubleVector sums{};
    for (int at = 0; at < whole; ++at) sums += left[at] * right[at];
    double sum = 0;
    QTLMECH_UNROLL
    for (int lane = 0; lane < kDoublesPerVector; ++lane) sum += sums[lane];
    for (int row = whole * kDoublesPerVector; row < columns.rows; ++row)
      sum += column[row] * vector[row];
    dots[k] = sum;
  }
}

QTLMECH_INLINE void subtract_multiple(double* from, double weight, const double* values, int rows) {
  const int whole = rows / kDoublesPerVector;
  for (int at = 0; at < whole; ++at) {
    reinterpret_cast<LooseVector*>(from)[at] -=
        weight * reinterpret_cast<const LooseVector*>(values)[at];
  }
  for (int row = whole * kDoublesPerVector; row < rows; ++row) from[row] -= weight * values[row];
}

inline void subtract_columns(const ChosenColumns& columns, const double* weights, double* vector) {
  for (int k = 0; k < columns.count; ++k)
    subtract_multiple(vector, weights[k], columns.start(k), columns.rows);
}

inline void subtract_from_columns(const ChosenColumns& columns, const double* weights,
                                  const double* vector) {
  for (int k = 0; k < columns.count; ++k)
    subtract_multiple(columns.start(k), weights[k], vector, columns.rows);
}

}  // namespace qtlmech::QTLMECH_ISA
