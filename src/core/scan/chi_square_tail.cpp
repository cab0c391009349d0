#include "core/scan/chi_square_tail.h"

#include <cmath>

namespace qtlmech {
namespace {

constexpr int kNodes = 128;

}  // namespace

ChiSquareTails fit_chi_square_tails(int largest_df, double largest_x,
                                    const std::function<double(double, int)>& log_tail) {
  const double largest_z = std::sqrt(largest_x);
  ChiSquareTails tails{2 * (largest_z + kTailBend) / largest_z, {}};
  for (int df = 1; df <= largest_df; ++df) {
    std::vector<double>& series = tails.series.emplace_back(kNodes, 0.0);
    for (int node = 0; node < kNodes; ++node) {
      const double angle = M_PI * (node + 0.5) / kNodes;
      const double share = (std::cos(angle) + 1) / tails.stretch;
      const double x = std::pow(kTailBend * share / (1 - share), 2);
      const double remainder = (-log_tail(x, df) - x / 2) / M_LN10;
      for (int term = 0; term < kNodes; ++term) {
        series[term] += remainder * std::cos(term * angle) * (term == 0 ? 1 : 2) / kNodes;
      }
    }
  }
  return tails;
}

int terms_needed(const std::vector<double>& series, double accuracy) {
  auto terms = static_cast<int>(series.size());
  double dropped = 0;
  while (terms > 1 && (dropped += std::abs(series[terms - 1])) < accuracy) --terms;
  return terms;
}

}  // namespace qtlmech
