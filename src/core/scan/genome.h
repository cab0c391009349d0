// Genotypes arranged for fast scanning.
//
// Adjacent identical markers form one step, and a chromosome is cut into segments of steps. In a
// cross, few individuals change genotype between steps, so a segment lists just the changes and a
// scan walks along them. Where most values change, it holds the designs for a matrix product.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "core/support/parallel.h"

namespace qtlmech {

// Keeps a segment's working arrays in cache, and its rounding errors from adding up.
constexpr int kMaxSegmentSteps = 126;
// The matrix product handles this many steps at a time.
constexpr int kProductSteps = 6;

struct Genotypes {
  const double* probabilities = nullptr;  // stored individuals x classes x markers
  int stored_individuals = 0;
  int classes = 0;
  std::vector<int> individuals;  // those to scan
  int contrasts = 0;             // columns of a marker's design
  std::vector<double> coding;    // classes x contrasts
  std::vector<int> chromosome_sizes;
};

// Orthonormal columns, of which the first is the positive constant.
struct Covariates {
  int individuals = 0;
  int count = 0;
  std::vector<double> values;
};

// The eigendecomposition of a kinship matrix.
struct Spectrum {
  const double* values = nullptr;
  const double* vectors = nullptr;  // one per column
};

// Empty for unrelated individuals.
struct Kinship {
  std::vector<Spectrum> spectra;
  std::vector<int> of_chromosome;
};

template <class T>
struct Change {
  std::int32_t individual;
  T delta;
};

// One number per individual along a segment, starting from zero.
template <class T>
struct Track {
  std::vector<Change<T>> changes;
  std::vector<std::int32_t> step_ends;
};

template <class T>
struct SegmentDesigns {
  // For a walk:
  std::vector<Track<T>> contrasts;
  // g_a g_b, less g_a where a = b, as a triangle. Without changes for called classes.
  std::vector<Track<T>> excess_products;
  // Per step, the triangle that turns sums over contrasts into sums over orthonormal columns.
  std::vector<T> whitening;

  // For a product: orthonormal columns, as individuals x padded steps x contrasts.
  std::vector<T> columns;
};

struct Segment {
  int chromosome = 0;
  int steps = 0;
  bool dense = false;
  std::vector<int> step_starts;  // the first marker of each step, then the end
  std::vector<int> ranks;        // per step, after adjusting for covariates
  SegmentDesigns<double> exact;
  SegmentDesigns<float> fast;

  [[nodiscard]] int padded_steps() const {
    return (steps + kProductSteps - 1) / kProductSteps * kProductSteps;
  }

  template <class T>
  [[nodiscard]] const SegmentDesigns<T>& designs() const {
    if constexpr (std::is_same_v<T, double>) {
      return exact;
    } else {
      return fast;
    }
  }
};

struct Chromosome {
  int first_marker = 0;
  int markers = 0;
  std::vector<Segment> segments;
};

struct Genome {
  int markers = 0;
  std::vector<Chromosome> chromosomes;
  std::vector<int> marker_ranks;
};

struct GenomeParts {
  bool single_precision = false;  // for permutations
  bool products = false;          // for individuals of unequal weight
};

// With kinship, every segment holds columns, in the eigenvectors of its chromosome.
Genome build_genome(const Genotypes& genotypes, const Covariates& covariates,
                    const Kinship& kinship, GenomeParts parts, const Execution& execution);

}  // namespace qtlmech
