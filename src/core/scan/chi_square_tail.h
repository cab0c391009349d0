// Polynomials for -log10 of the chi-square tail, which vector code can evaluate without branches.
#pragma once

#include <functional>
#include <vector>

namespace qtlmech {

// With z = sqrt(x):  -log10 P(X > x) = x / (2 ln 10) + a Chebyshev series in
// stretch * z / (z + kTailBend) - 1, which runs from -1 to 1.
constexpr double kTailBend = 3;

struct ChiSquareTails {
  double stretch = 0;
  std::vector<std::vector<double>> series;  // by degrees of freedom, from 1
};

// log_tail(x, df) is the natural logarithm of the exact tail.
ChiSquareTails fit_chi_square_tails(int largest_df, double largest_x,
                                    const std::function<double(double, int)>& log_tail);

// How many leading terms reach the given absolute accuracy.
int terms_needed(const std::vector<double>& series, double accuracy);

}  // namespace qtlmech
