// Minimises smooth functions, one per lane and step, that can be evaluated only at whole numbers.
#pragma once

#include "core/support/pack.h"

namespace qtlmech::QTLMECH_ISA {

// Evaluates outwards from 0 until each function's lowest node has neighbours on both sides, then
// minimises the polynomial through them. No lane's result depends on the others.
template <class T>
class GridMinimum {
 public:
  GridMinimum(const Pack<T>& lowest, const Pack<T>& highest)
      : lowest_(lowest), highest_(highest), best_(kMaxSegmentSteps), best_at_(kMaxSegmentSteps) {
    for (int node = -kReach; node <= kReach; ++node) {
      std::array<double, kNodes> lagrange{1};
      for (int other = -kReach; other <= kReach; ++other) {
        for (int power = kNodes - 1; other != node && power >= 0; --power) {
          const double shifted = power > 0 ? lagrange[power - 1] : 0;
          lagrange[power] = (shifted - other * lagrange[power]) / (node - other);
        }
      }
      for (int power = 0; power < kNodes; ++power) {
        interpolation_[power][node + kReach] = static_cast<T>(lagrange[power]);
      }
    }
  }

  // evaluate(node, values) writes the `steps` values at one node.
  template <class Evaluate>
  void minimise(int steps, Evaluate evaluate, Pack<T>* minima) {
    int first = 0;
    int last = 0;
    add_node(0, steps, evaluate);
    while (true) {
      Pack<T> leftmost = all_lanes<T>(0);
      Pack<T> rightmost = leftmost;
      for (int step = 0; first < 0 && step < steps; ++step) {
        store(leftmost, min(leftmost, best_at_[step]));
        store(rightmost, max(rightmost, best_at_[step]));
      }
      const int first_needed = std::min(static_cast<int>(smallest_lane(leftmost)) + 1, 0) - kReach;
      const int last_needed = std::max(static_cast<int>(largest_lane(rightmost)) - 1, 0) + kReach;
      if (first <= first_needed && last >= last_needed) break;
      while (first > first_needed) add_node(--first, steps, evaluate);
      while (last < last_needed) add_node(++last, steps, evaluate);
    }
    for (int step = 0; step < steps; ++step) store(minima[step], refine(step));
  }

 private:
  static constexpr int kReach = std::is_same_v<T, double> ? 4 : 2;
  static constexpr int kNodes = 2 * kReach + 1;
  static constexpr int kNewtonSteps = std::is_same_v<T, double> ? 3 : 2;

  // Nodes 0, -1, 1, -2, ... are stored in that order.
  static std::size_t place_of(int node) { return node < 0 ? -2 * node - 1 : 2 * node; }

  template <class Evaluate>
  void add_node(int node, int steps, Evaluate& evaluate) {
    if (values_.size() <= place_of(node)) values_.resize(place_of(node) + 1);
    Packs<T>& values = values_[place_of(node)];
    values.resize(kMaxSegmentSteps);
    evaluate(node, values.data());
    const Pack<T> at = all_lanes<T>(static_cast<T>(node));
    const Pack<T> penalty =
        if_greater(max(lowest_ - at, at - highest_), all_lanes<T>(0),
                   all_lanes<T>(std::numeric_limits<T>::infinity()), all_lanes<T>(0));
    for (int step = 0; step < steps; ++step) {
      if (node == 0) {
        store(best_[step], values[step]);
        store(best_at_[step], at);
        continue;
      }
      const Pack<T> value = values[step] + penalty;
      store(best_at_[step], if_greater(best_[step], value, at, best_at_[step]));
      store(best_[step], min(best_[step], value));
    }
  }

  [[nodiscard]] QTLMECH_INLINE Pack<T> refine(int step) const {
    // Centring one node nearer to 0 lets most minima share the first window.
    const Pack<T>& at = best_at_[step];
    const Pack<T> start = max(min(at, all_lanes<T>(1)), all_lanes<T>(-1));
    const Pack<T> centre = at - start;
    std::array<Pack<T>, kNodes> window;
    for (int k = 0; k < kNodes; ++k) store(window[k], values_[place_of(k - kReach)][step]);
    if (largest_lane(centre * centre) > 0) shift_window(step, centre, window);

    std::array<Pack<T>, kNodes> polynomial;
    for (int k = 0; k < kNodes; ++k) window[k] -= best_[step];
    store(polynomial[0], window[kReach]);
    for (int power = 1; power < kNodes; ++power) {
      Pack<T> sum = window[0] * interpolation_[power][0];
      for (int k = 1; k < kNodes; ++k) sum += window[k] * interpolation_[power][k];
      store(polynomial[power], sum);
    }
    const Pack<T> gain = polynomial_minimum(polynomial, start, max(start - 1, lowest_ - centre),
                                            min(start + 1, highest_ - centre));
    return best_[step] + min(gain, all_lanes<T>(0));
  }

  void shift_window(int step, const Pack<T>& centre, std::array<Pack<T>, kNodes>& window) const {
    const auto last = static_cast<int>(largest_lane(centre));
    for (auto node = static_cast<int>(smallest_lane(centre)); node <= last; ++node) {
      if (node == 0 || smallest_lane((centre - node) * (centre - node)) > 0) continue;
      for (int k = 0; k < kNodes; ++k) {
        const Pack<T>& value = values_[place_of(node + k - kReach)][step];
        store(window[k], if_equal(centre, static_cast<T>(node), value, window[k]));
      }
    }
  }

  static QTLMECH_INLINE Pack<T> polynomial_minimum(const std::array<Pack<T>, kNodes>& polynomial,
                                                   const Pack<T>& start, const Pack<T>& low,
                                                   const Pack<T>& high) {
    Pack<T> x = start;
    for (int iteration = 0; iteration < kNewtonSteps; ++iteration) {
      Pack<T> slope = polynomial[kNodes - 1] * (kNodes - 1);
      Pack<T> curvature = all_lanes<T>(0);
      for (int power = kNodes - 2; power >= 1; --power) {
        store(curvature, curvature * x + slope);
        store(slope, slope * x + polynomial[power] * static_cast<T>(power));
      }
      // Without upward curvature, the step runs downhill to the edge.
      const Pack<T> move = slope / max(curvature, all_lanes<T>(1e-20));
      store(x, max(min(x - move, high), low));
    }
    Pack<T> value = polynomial[kNodes - 1];
    for (int power = kNodes - 2; power >= 0; --power) store(value, value * x + polynomial[power]);
    return value;
  }

  Pack<T> lowest_;
  Pack<T> highest_;
  std::array<std::array<T, kNodes>, kNodes> interpolation_{};  // from values to coefficients
  std::vector<Packs<T>> values_;
  Packs<T> best_;
  Packs<T> best_at_;
};

}  // namespace qtlmech::QTLMECH_ISA
