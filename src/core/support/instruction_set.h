// Which vector instructions the kernels may use on this processor.
#pragma once

#include <vector>

// GCC on Windows does not align the stack for AVX values, so Windows gets portable kernels only.
#if defined(__x86_64__) && !defined(_WIN32)
#define QTLMECH_X86_KERNELS
#endif

namespace qtlmech {

enum class InstructionSet { kPortable, kAvx2, kAvx512 };

// Slowest first.
inline std::vector<InstructionSet> supported_instruction_sets() {
  std::vector<InstructionSet> sets{InstructionSet::kPortable};
#ifdef QTLMECH_X86_KERNELS
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    sets.push_back(InstructionSet::kAvx2);
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
      sets.push_back(InstructionSet::kAvx512);
    }
  }
#endif
  return sets;
}

}  // namespace qtlmech
