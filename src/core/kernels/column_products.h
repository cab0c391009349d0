// Products of a vector with a few chosen columns of a matrix.
#pragma once

#include "core/kernels/dot_products.h"

namespace qtlmech::QTLMECH_ISA {

inline void dot_columns(const ChosenColumns& columns, const double* vector, double* dots) {
  for (int k = 0; k < columns.count; ++k)
    dot_products({vector, columns.start(k), &dots[k], 0, columns.rows, 1});
}

QTLMECH_INLINE void subtract_multiple(double* from, double weight, const double* values, int rows) {
  constexpr int kWidth = Pack<double>::kWidth;
  int row = 0;
  for (; row + kWidth <= rows; row += kWidth) {
    const DoubleVector difference = load_doubles(from + row) - weight * load_doubles(values + row);
    std::memcpy(from + row, &difference, sizeof difference);
  }
  for (; row < rows; ++row) from[row] -= weight * values[row];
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
