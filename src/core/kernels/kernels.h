// The entry points of the vector code, which exists once per instruction set.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/causality/pairs.h"
#include "core/scan/model.h"
#include "core/support/instruction_set.h"
#include "core/support/parallel.h"

namespace qtlmech {

// result = left * right, or left * right', all stored by column.
struct MatrixProduct {
  const double* left;
  const double* right;
  double* result;
  int rows;
  int inner;
  int columns;
  bool right_transposed;
};

// result[k] = vector' * column k, for `count` columns that start `stride` apart.
struct DotProducts {
  const double* vector;
  const double* columns;
  double* result;
  std::ptrdiff_t stride;
  int rows;
  int count;
};

// Some columns of a matrix.
struct ChosenColumns {
  double* matrix;
  int rows;
  const int* indices;
  int count;

  [[nodiscard]] double* start(int k) const { return matrix + std::ptrdiff_t{indices[k]} * rows; }
};

struct ColumnKernels {
  void (*dot)(const ChosenColumns& columns, const double* vector, double* dots);
  // vector -= columns * weights, and columns -= vector * weights'.
  void (*subtract)(const ChosenColumns& columns, const double* weights, double* vector);
  void (*subtract_from)(const ChosenColumns& columns, const double* weights, const double* vector);
};

struct Kernels {
  int lanes;
  std::unique_ptr<TraitBlock> (*prepare_block)(const Model& model, const std::vector<int>& traits,
                                               const Worker& worker);
  void (*fit_curves)(const Traits& traits, int columns, const std::vector<CurveFit>& fits,
                     const Worker& worker);
  void (*fit_pairs)(const PairModel& model, const std::vector<Pair>& pairs, const Worker& worker);
  void (*matrix_product)(const MatrixProduct& product);
  void (*dot_products)(const DotProducts& dots);
  ColumnKernels columns;
};

namespace portable {
Kernels kernels();
}
namespace avx2 {
Kernels kernels();
}
namespace avx512 {
Kernels kernels();
}

inline Kernels kernels_for([[maybe_unused]] InstructionSet set) {
#ifdef QTLMECH_X86_KERNELS
  if (set == InstructionSet::kAvx512) return avx512::kernels();
  if (set == InstructionSet::kAvx2) return avx2::kernels();
#endif
  return portable::kernels();
}

}  // namespace qtlmech
