// Every test here is a regression in which individual i has rows Z_i and values y_i, and each
// covariate and genotype contrast has its own coefficients on Z. It depends on the data only
// through each individual's score Z_i'y_i and information Z_i'Z_i.
#pragma once

#include "core/scan/lanes/panel.h"
#include "core/support/ldl.h"
#include "core/support/pack.h"

namespace qtlmech::QTLMECH_ISA {

template <class T>
struct Scores {
  int terms = 1;         // columns of Z
  Panel<T> values;       // terms x responses
  Panel<T> information;  // a triangle of terms; no columns if it is 1 for everyone
  Pack<T> total{};       // y'y, over all responses

  [[nodiscard]] int individuals() const { return values.individuals(); }
  [[nodiscard]] int responses() const { return values.columns() / terms; }
  [[nodiscard]] bool equal_weights() const { return information.columns() == 0; }
};

template <class T>
Scores<T> convert(const Scores<double>& from) {
  return {from.terms, convert<T>(from.values), convert<T>(from.information),
          convert<T>(from.total)};
}

// The least-squares fit of scores on a design, which must be orthonormal under equal weights.
template <class T>
class LinearFit {
 public:
  void fit(const Scores<T>& scores, const Panel<T>& design) {
    const int terms = scores.terms;
    const int individuals = scores.individuals();
    size_ = design.columns() * terms;
    if (!scores.equal_weights()) factorise_information(scores, design);
    coefficients_.resize(std::size_t{1} * size_ * scores.responses());
    explained_ = all_lanes<T>(0);
    for (int response = 0; response < scores.responses(); ++response) {
      Pack<T>* solution = &coefficients_[std::size_t{1} * size_ * response];
      for (int row = 0; row < size_; ++row) {
        store(solution[row],
              dot(design[row / terms], scores.values[response * terms + row % terms], individuals));
      }
      moments_.assign(solution, solution + size_);
      if (!scores.equal_weights()) factors_.solve(solution, size_);
      explained_ += dot(solution, moments_.data(), size_);
    }
  }

  // Turns the fitted scores into those of the residuals.
  void subtract_from(Scores<T>& scores, const Panel<T>& design) const {
    const int terms = scores.terms;
    for (int response = 0; response < scores.responses(); ++response) {
      for (int term = 0; term < terms; ++term) {
        for (int i = 0; i < scores.individuals(); ++i) {
          const Pack<T> own = coefficient_of(i, design, response, term, terms);
          if (scores.equal_weights()) {
            scores.values[response][i] -= own;
            continue;
          }
          for (int k = 0; k < terms; ++k) {
            scores.values[response * terms + k][i] -=
                scores.information[triangle_index(k, term)][i] * own;
          }
        }
      }
    }
    scores.total -= explained_;
  }

  // Individual i's fitted coefficient on one column of Z.
  [[nodiscard]] QTLMECH_INLINE Pack<T> coefficient_of(int i, const Panel<T>& design, int response,
                                                      int term, int terms) const {
    const Pack<T>* solution = &coefficients_[std::size_t{1} * size_ * response + term];
    Pack<T> sum = design[0][i] * *solution;
    for (int column = 1; column < design.columns(); ++column) {
      solution += terms;
      sum += design[column][i] * *solution;
    }
    return sum;
  }

  [[nodiscard]] Pack<T> log_residual(const Scores<T>& fitted) const {
    return log(max(fitted.total - explained_, all_lanes<T>(std::numeric_limits<T>::min())));
  }

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const Pack<T>& explained() const { return explained_; }
  [[nodiscard]] const Packs<T>& coefficients() const { return coefficients_; }  // terms x columns
  [[nodiscard]] const Ldl<T>& factors() const { return factors_; }

 private:
  void factorise_information(const Scores<T>& scores, const Panel<T>& design) {
    const int terms = scores.terms;
    factors_.resize(size_);
    products_.resize(scores.individuals());
    for (int a = 0; a < design.columns(); ++a) {
      for (int b = 0; b <= a; ++b) {
        for (int i = 0; i < scores.individuals(); ++i) {
          store(products_[i], design[a][i] * design[b][i]);
        }
        for (int k = 0; k < terms; ++k) {
          for (int l = 0; l <= k; ++l) {
            const Pack<T> sum = dot(products_.data(), scores.information[triangle_index(k, l)],
                                    scores.individuals());
            store(factors_.row(a * terms + k)[b * terms + l], sum);
            if (b < a) store(factors_.row(a * terms + l)[b * terms + k], sum);
          }
        }
      }
    }
    for (int row = 0; row < size_; ++row) {
      factors_.factorise_row(row, factors_.row(row)[row] * kPivotTolerance<T>);
    }
  }

  Pack<T> explained_{};
  int size_ = 0;
  Ldl<T> factors_;
  Packs<T> coefficients_;
  Packs<T> moments_;
  Packs<T> products_;
};

// How several responses make one statistic.
enum class Test {
  kSumOfSquares,  // they share one variance
  kWilks          // their covariance is estimated; information must be 0 or 1
};

template <class T>
struct Standardised {
  Pack<T> residual;   // sum of squares under the null model, before scaling
  Pack<T> responses;  // how many are left that vary, for Wilks' test
};

// Removes the covariates, and scales so that what a marker explains is a share of what is left.
// Responses that are left with rounding error alone become exactly zero.
template <class T>
Standardised<T> standardise(Scores<T>& scores, const Panel<T>& covariates, Test test,
                            LinearFit<T>& null_fit) {
  constexpr T kNegligible = std::is_same_v<T, double> ? 1e-13 : 1e-5;
  const int individuals = scores.individuals();
  const Pack<T> floor = scores.total * kNegligible;
  null_fit.fit(scores, covariates);
  null_fit.subtract_from(scores, covariates);

  Standardised<T> left{if_greater(scores.total, floor, scores.total, all_lanes<T>(0)),
                       all_lanes<T>(0)};
  const Pack<T> scale = sqrt(inverse_above(left.residual, floor));
  for (int column = 0; column < scores.values.columns(); ++column) {
    Pack<T>* values = scores.values[column];
    if (test == Test::kWilks) {
      left.responses += orthonormalise(values, scores.values, column, floor);
    } else {
      for (int i = 0; i < individuals; ++i) values[i] *= scale;
    }
  }
  scores.total = test == Test::kWilks ? left.responses : is_positive(left.residual);
  return left;
}

}  // namespace qtlmech::QTLMECH_ISA
