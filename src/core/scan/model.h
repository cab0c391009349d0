// What the scan engine and the vectorised statistics know of each other.
#pragma once

#include <vector>

#include "core/scan/chi_square_tail.h"
#include "core/scan/genome.h"
#include "core/scan/traits.h"

namespace qtlmech {

enum class Method { kLm, kWilcoxon, kRobust, kMptga, kRegression, kManova, kAr, kUnion, kFisher };

// A fit that leaves less than this share of the null model's residual counts as perfect.
constexpr double kPerfectFit = 1e-12;

struct Model {
  Method method = Method::kLm;
  Traits traits;
  Covariates covariates;
  int contrasts = 0;
  Kinship kinship;
  ChiSquareTails tails;  // for Fisher's method
};

// What a trait's p-values need.
struct TraitSummary {
  double individuals = 0;
  double observations = 0;  // rows of the regression; for rank tests, time points tested
  double null_rank = 0;
  double dimension = 0;  // effect parameters per contrast; for rank tests, independent times
  double rho = 0;
};

struct LanePeak {
  float lod;
  int marker;
};

// Up to Kernels::lanes traits, ready to scan. With fewer, lane l repeats trait l % traits, so
// that one pass can serve several permutations.
class TraitBlock {
 public:
  virtual ~TraitBlock() = default;

  [[nodiscard]] virtual TraitSummary summary(int lane) const = 0;

  // LODs as lanes x steps, valid until the next call.
  virtual const double* observed_lods(const Segment& segment) = 0;

  // Each repeat of the traits takes the next of the `count` permutations of the individuals.
  virtual void permute(const int* permutations, int count) = 0;

  // Each lane's best peak under its permutation, valid until the next call. Peaks below
  // `located_from` have no marker.
  virtual const LanePeak* permuted_peaks(const Chromosome& chromosome, float located_from) = 0;
};

// Curves fitted to one trait, on a design of its own.
struct CurveFit {
  int trait = 0;
  const double* design = nullptr;  // individuals x columns
  double* coefficients = nullptr;  // terms x columns; NaN where not estimable
  double* covariance = nullptr;    // of the coefficients; optional
  double* rho = nullptr;
};

}  // namespace qtlmech
