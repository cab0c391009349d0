// What the scan engine and the vectorised statistics know of each other.
#pragma once

#include <vector>

#include "core/nca/links.h"
#include "core/scan/chi_square_tail.h"
#include "core/scan/genome.h"
#include "core/scan/traits.h"

namespace qtlmech {

enum class Method {
  kLm,
  kWilcoxon,
  kRobust,
  kMptga,
  kRegression,
  kManova,
  kAr,
  kUnion,
  kFisher,
  kInteraction,
  kLocalAffinity,
  kGlobalAffinity
};

inline bool tests_affinities(Method method) {
  return method == Method::kLocalAffinity || method == Method::kGlobalAffinity;
}

// A fit that leaves less than this share of the null model's residual counts as perfect.
constexpr double kPerfectFit = 1e-12;

// The variables whose interaction with genotype is tested. Both arrays have a row for each slot of
// each individual, which is zero where the slot is empty.
struct Modifiers {
  const double* values = nullptr;  // rows x columns x candidates x restarts
  int columns = 0;
  int candidates = 0;
  int restarts = 0;
  const double* covariate_values = nullptr;  // the first is 1
  int covariates = 0;
  int crossed_covariates = 0;  // the null model has this many of the first times the variable too
  int null_rank = 0;           // without the genotype
};

struct MarkerRange {
  int first = 0;
  int end = 0;
};

// The trait matrix holds the genes, and the modifiers are the regulators' activities. A scanned
// trait is a gene in a local test, and a regulator in a global one. A link to a modifier after the
// last regulator only adjusts the gene for it.
struct Affinities {
  Links links;
  bool joint = false;                       // whether a plain shift by genotype counts too
  std::vector<MarkerRange> tested_markers;  // of each gene, in a local test
};

struct Vote {
  int candidate = 0;
  int votes = 0;
};

struct Model {
  Method method = Method::kLm;
  Traits traits;
  Covariates covariates;
  int contrasts = 0;
  Kinship kinship;
  ChiSquareTails tails;  // for Fisher's method
  Modifiers modifiers;
  Affinities affinities;
  const Genome* genome = nullptr;  // set by the engine
  // Above 0, a trait's LOD is the mean over this many other columns, each a stride after the last.
  int restarts = 0;
  int restart_stride = 0;
};

// What a trait's p-values need.
struct TraitSummary {
  double individuals = 0;
  double observations = 0;  // rows of the regression; for rank tests, time points tested
  double null_rank = 0;
  double dimension = 0;  // effect parameters per contrast; for rank tests, independent times
  double rho = 0;
  // Of the permuted LODs at one marker, in a global affinity test.
  double null_mean = 0;
  double null_variance = 0;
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

  // For interactions, the variable behind an observed LOD.
  [[nodiscard]] virtual Vote vote(int lane, int marker) const = 0;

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
