// The vector code, compiled for AVX-512.
#include "core/kernels/prelude.h"

#ifdef QTLMECH_X86_KERNELS
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,avx512f,avx512dq"))), \
                             apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,avx512f,avx512dq")
#endif

#define QTLMECH_ISA avx512

namespace qtlmech::avx512 {

constexpr int kVectorBytes = 64;
using FloatVector = float __attribute__((vector_size(kVectorBytes)));
using DoubleVector = double __attribute__((vector_size(kVectorBytes)));

inline FloatVector square_root(FloatVector x) { return _mm512_maskz_sqrt_ps(0xFFFF, x); }
inline DoubleVector square_root(DoubleVector x) { return _mm512_maskz_sqrt_pd(0xFF, x); }

}  // namespace qtlmech::avx512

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

qtlmech::Kernels qtlmech::avx512::kernels() {
  return {kLanes, prepare_block, fit_curves, fit_pairs, matrix_product, dot_products};
}
#endif
