// The vector code, compiled for any processor.
#include "core/kernels/prelude.h"

#define QTLMECH_ISA portable

namespace qtlmech::portable {

constexpr int kVectorBytes = 16;
using FloatVector = float __attribute__((vector_size(kVectorBytes)));
using DoubleVector = double __attribute__((vector_size(kVectorBytes)));

inline FloatVector square_root(FloatVector x) {
  return FloatVector{std::sqrt(x[0]), std::sqrt(x[1]), std::sqrt(x[2]), std::sqrt(x[3])};
}
inline DoubleVector square_root(DoubleVector x) {
  return DoubleVector{std::sqrt(x[0]), std::sqrt(x[1])};
}

}  // namespace qtlmech::portable

#include "core/causality/pair_fits.h"
#include "core/kernels/dot_products.h"
#include "core/kernels/matrix_product.h"
#include "core/scan/lanes/block.h"
#include "core/scan/lanes/curve_fits.h"

qtlmech::Kernels qtlmech::portable::kernels() {
  return {kLanes, prepare_block, fit_curves, fit_pairs, matrix_product, dot_products};
}
