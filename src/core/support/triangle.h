// The layout of a symmetric or lower triangular matrix that is stored row by row.
#pragma once

namespace qtlmech {

constexpr int triangle_size(int rows) { return rows * (rows + 1) / 2; }

constexpr int triangle_index(int row, int column) {
  return row >= column ? triangle_size(row) + column : triangle_size(column) + row;
}

}  // namespace qtlmech
