// All the vector code, for the file of each instruction set to include.
#pragma once

#include "core/causality/pair_fits.h"
#include "core/kernels/column_products.h"
#include "core/kernels/matrix_product.h"
#include "core/scan/lanes/block.h"
#include "core/scan/lanes/curve_fits.h"

namespace qtlmech::QTLMECH_ISA {

constexpr Kernels kKernels{kLanes,
                           prepare_block,
                           fit_curves,
                           fit_pairs,
                           matrix_product,
                           dot_products,
                           {dot_columns, subtract_columns, subtract_from_columns}};

}  // namespace qtlmech::QTLMECH_ISA
