// Random numbers for tasks, which may not call R.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <random>

namespace qtlmech {

// The ziggurat of Marsaglia and Tsang: layers of equal area that cover half a normal curve.
struct Ziggurat {
  static constexpr int kLayers = 128;
  static constexpr double kTailStart = 3.442619855899;
  static constexpr double kLayerArea = 9.91256303526217e-3;

  static double height(double x) { return std::exp(-0.5 * x * x); }

  Ziggurat() noexcept {
    width[0] = kLayerArea / height(kTailStart);
    width[1] = kTailStart;
    for (int layer = 2; layer < kLayers; ++layer) {
      const double below = width[layer - 1];
      width[layer] = std::sqrt(-2 * std::log(kLayerArea / below + height(below)));
    }
  }

  std::array<double, kLayers + 1> width{};
};

inline const Ziggurat kZiggurat;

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

  double exponential() { return -std::log(uniform()); }

  double normal() {
    for (;;) {
      const std::uint64_t word = bits();
      const auto layer = static_cast<int>(word % Ziggurat::kLayers);
      const double x = (static_cast<double>(word >> 11U) * 0x1p-52 - 1) * kZiggurat.width[layer];
      if (std::abs(x) < kZiggurat.width[layer + 1]) return x;
      if (layer == 0) return std::copysign(normal_tail(), x);
      const double bottom = Ziggurat::height(kZiggurat.width[layer]);
      const double top = Ziggurat::height(kZiggurat.width[layer + 1]);
      if (bottom + uniform() * (top - bottom) < Ziggurat::height(x)) return x;
    }
  }

  // With scale 1 and a shape of at least 1, by the method of Marsaglia and Tsang.
  double gamma(double shape) {
    const double centre = shape - 1.0 / 3;
    const double spread = 1 / std::sqrt(9 * centre);
    for (;;) {
      const double x = normal();
      const double root = 1 + spread * x;
      if (root <= 0) continue;
      const double cube = root * root * root;
      const double u = uniform();
      if (u < 1 - 0.0331 * (x * x) * (x * x) ||
          std::log(u) < 0.5 * x * x + centre * (1 - cube + std::log(cube))) {
        return centre * cube;
      }
    }
  }

 private:
  double normal_tail() {
    for (;;) {
      const double excess = exponential() / Ziggurat::kTailStart;
      if (2 * exponential() > excess * excess) return Ziggurat::kTailStart + excess;
    }
  }

  static std::uint64_t rotated(std::uint64_t word, unsigned places) {
    return word << places | word >> (64U - places);
  }

  std::array<std::uint64_t, 4> state_{};
};

}  // namespace qtlmech
