// All that the vector code takes from outside. It must be included before an instruction set is
// switched on: the linker keeps one copy of each shared inline function, for every processor.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/kernels/kernels.h"
#include "core/nca/affinity_regressions.h"
#include "core/support/line_search.h"
#include "core/support/members.h"
#include "core/support/triangle.h"
