// The one scan engine: it walks the genome, finds peaks and runs permutations for any statistic.
#pragma once

#include <optional>
#include <vector>

#include "core/kernels/kernels.h"
#include "core/scan/genome.h"
#include "core/scan/null_counts.h"
#include "core/scan/peaks.h"
#include "core/support/parallel.h"

namespace qtlmech {

struct ScanRequest {
  Model model;
  Genotypes genotypes;
  std::vector<int> traits;        // columns of the trait matrix
  std::vector<int> permutations;  // individuals x permutations
  // By the rank of a peak's design, for all traits or for each.
  std::vector<std::vector<double>> drops;
  // The LOD from which permuted peaks are listed. By default, one that keeps the list short.
  std::optional<float> listed_from;

  // The caller's buffers.
  double* lods = nullptr;       // lod_rows x traits; optional
  std::vector<int> lod_starts;  // the row at which each chromosome starts
  int lod_rows = 0;
  double* permuted_maxima = nullptr;  // permutations x traits
};

struct NullPeak {
  int permutation;
  int marker;
  double lod;
};

struct ScanResult {
  std::vector<TraitSummary> summaries;
  std::vector<Peak> peaks;  // chromosomes x traits; markers count from the start of the genome
  std::vector<Vote> votes;  // for each peak
  std::vector<int> marker_ranks;
  NullCounts null_counts;
  std::vector<NullPeak> null_peaks;  // those of at least listed_from
  float listed_from = 0;
};

// What run_scan() decides from all traits together. Requests for whole blocks, with this
// `listed_from`, give the same numbers as one request for all.
struct ScanPlan {
  std::vector<int> order;  // of the traits
  int block_size = 0;
  float listed_from = 0;
};

ScanPlan plan_scan(const ScanRequest& request, const Kernels& kernels, const Execution& execution);

ScanResult run_scan(const ScanRequest& request, const Kernels& kernels, const Execution& execution);

}  // namespace qtlmech
