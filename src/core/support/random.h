// Random numbers for tasks, which may not call R.
#pragma once

#include <array>
#include <cstdint>
#include <random>

namespace qtlmech {

// The xoshiro256++ generator of Blackman and Vigna. R draws the seed, and each task has a stream of
// its own, so results depend on set.seed() and not on threads.
class RandomStream {
 public:
  RandomStream(int seed, int stream) {
    std::seed_seq key{seed, stream};
    std::mt19937_64 source(key);
    for (std::uint64_t& word : state_) word = source();
  }

  std::uint64_t bits() {
    const std::uint64_t result = rotated(state_[0] + state_[3], 23) + state_[0];
    const std::uint64_t shifted = state_[1] << 17U;
    state_[2] ^= state_[0];
    state_[3] ^= state_[1];
    state_[1] ^= state_[2];
    state_[0] ^= state_[3];
    state_[2] ^= shifted;
    state_[3] = rotated(state_[3], 45);
    return result;
  }

  // Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(bits() >> 12U) + 0.5) * 0x1p-52; }

  // From 0 to count - 1.
  int below(int count) {
    return static_cast<int>((bits() >> 32U) * static_cast<std::uint64_t>(count) >> 32U);
  }

 private:
  static std::uint64_t rotated(std::uint64_t word, unsigned places) {
    return word << places | word >> (64U - places);
  }

  std::array<std::uint64_t, 4> state_{};
};

}  // namespace qtlmech
