// A general matrix product for code that Eigen, fixed at its build's vector width, would slow.
#pragma once

#include "core/scan/lanes/sums.h"

namespace qtlmech::QTLMECH_ISA {

inline void matrix_product(const MatrixProduct& product) {
  // A slice of the left matrix this deep stays in cache while all columns pass.
  constexpr int kDepth = 256;
  const std::ptrdiff_t column_stride = product.right_transposed ? 1 : product.inner;
  const std::ptrdiff_t inner_stride = product.right_transposed ? product.columns : 1;
  const int last = product.columns - 1;
  Packs<double> slice(std::min(kDepth, product.inner));
  for (int first = 0; first < product.inner; first += kDepth) {
    const int depth = std::min(kDepth, product.inner - first);
    const double* right = product.right + first * inner_stride;
    for (int row = 0; row < product.rows; row += kLanes) {
      const int height = std::min(kLanes, product.rows - row);
      for (int i = 0; i < depth; ++i) {
        std::copy_n(product.left + std::ptrdiff_t{first + i} * product.rows + row, height,
                    slice[i].lanes());
      }
      const auto entry = [=](int column, int i) {
        return right[std::min(column, last) * column_stride + i * inner_stride];
      };
      multiply(product.columns, depth, slice.data(), entry,
               [&](int column, const Pack<double>& sum) {
                 double* result = product.result + std::ptrdiff_t{column} * product.rows + row;
                 if (first == 0) {
                   std::copy_n(sum.lanes(), height, result);
                 } else {
                   for (int lane = 0; lane < height; ++lane) result[lane] += sum[lane];
                 }
               });
    }
  }
}

}  // namespace qtlmech::QTLMECH_ISA
