// The vector code, compiled for AVX2 with FMA.
#include "core/kernels/prelude.h"

#ifdef QTLMECH_X86_KERNELS
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif

#define QTLMECH_ISA avx2

namespace qtlmech::avx2 {

constexpr int kVectorBytes = 32;
using FloatVector = float __attribute__((vector_size(kVectorBytes)));
using DoubleVector = double __attribute__((vector_size(kVectorBytes)));

inline FloatVector square_root(FloatVector x) { return _mm256_sqrt_ps(x); }
inline DoubleVector square_root(DoubleVector x) { return _mm256_sqrt_pd(x); }

}  // namespace qtlmech::avx2

#include "core/causality/pair_fits.h"
#include "core/kernels/dot_products.h"
#include "core/kernels/matrix_product.h"
#include "core/scan/lanes/block.h"
#include "core/scan/lanes/curve_fits.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

qtlmech::Kernels qtlmech::avx2::kernels() {
  return {kLanes, prepare_block, fit_curves, fit_pairs, matrix_product, dot_products};
}
#endif
