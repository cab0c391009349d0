#include "core/scan/engine.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "core/scan/affinity_score.h"

namespace qtlmech {
namespace {

using Offset = std::ptrdiff_t;

// Enough tasks to keep threads evenly busy.
constexpr int kWantedTasks = 64;
// Preparing a block costs a few passes, so a task should do many more.
constexpr int kMinPassesPerTask = 16;

// Scores below this are too common to list.
constexpr float kLeastListedScore = 4;

// The individuals that lack all of a trait's values, and those that lack any.
using Gaps = std::pair<int, int>;

Gaps gaps_in(const Traits& traits, int column) {
  const double* values = traits.column(column);
  const Samples& samples = traits.samples;
  Gaps gaps;
  for (auto row = samples.rows.begin(); row != samples.rows.end(); row += samples.slots) {
    const auto missing = std::count_if(row, row + samples.slots, [values](int index) {
      return index < 0 || std::isnan(values[index]);
    });
    gaps.first += missing == samples.slots ? 1 : 0;
    gaps.second += missing > 0 ? 1 : 0;
  }
  return gaps;
}

// Traits are indices into ScanRequest::traits. The task with the first permutations also scans
// the data as observed.
struct Task {
  std::vector<int> traits;
  int first_permutation;
  int end_permutation;
  std::vector<NullPeak> null_peaks;
};

class Scan {
 public:
  Scan(const ScanRequest& request, const Kernels& kernels, const Execution& execution)
      : request_(request),
        model_(request.model),
        kernels_(kernels),
        execution_(execution),
        individuals_(request.model.covariates.individuals),
        permutations_(static_cast<int>(request.permutations.size() / individuals_)) {}

  ScanPlan plan() {
    const Execution preparation{execution_.threads, [this](double) { execution_.monitor(0); }};
    const std::vector<Gaps> gaps = find_gaps(preparation);
    const bool unequal_weights =
        model_.method == Method::kAr || model_.method == Method::kInteraction || is_scored() ||
        !model_.traits.samples.on_grid ||
        std::any_of(gaps.begin(), gaps.end(), [](Gaps trait) { return trait.second > 0; });
    genome_ = build_genome(request_.genotypes, model_.covariates, model_.kinship,
                           {permutations_ > 0, unequal_weights}, preparation);
    model_.genome = &genome_;

    // One trait with gaps slows its whole block, so like is put with like.
    std::vector<int> order(gaps.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return gaps[a] < gaps[b]; });
    return {std::move(order), is_scored() ? 1 : kernels_.lanes,
            request_.listed_from ? *request_.listed_from : choose_listed_from(preparation)};
  }

  ScanResult run() {
    const ScanPlan planned = plan();
    result_.summaries.resize(request_.traits.size());
    result_.peaks.resize(request_.traits.size() * genome_.chromosomes.size());
    result_.votes.resize(result_.peaks.size());
    result_.marker_ranks = genome_.marker_ranks;
    result_.listed_from = planned.listed_from;

    std::vector<Task> tasks = is_scored() ? task_per_trait() : plan_tasks(planned.order);
    const int workers = std::min(execution_.threads, static_cast<int>(tasks.size()));
    null_counts_.resize(permutations_ > 0 ? workers : 0);
    for_each_task(static_cast<int>(tasks.size()), execution_,
                  [&](int index, const Worker& worker) { run_task(tasks[index], worker); });
    for (const NullCounts& counts : null_counts_) result_.null_counts.add(counts);
    for (const Task& task : tasks) {
      result_.null_peaks.insert(result_.null_peaks.end(), task.null_peaks.begin(),
                                task.null_peaks.end());
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_scored() const { return tests_affinities(model_.method); }

  [[nodiscard]] std::vector<Gaps> find_gaps(const Execution& execution) const {
    const auto traits = static_cast<int>(request_.traits.size());
    const int lanes = kernels_.lanes;
    std::vector<Gaps> gaps(traits);
    if (is_scored()) return gaps;
    for_each_task((traits + lanes - 1) / lanes, execution, [&](int block, const Worker&) {
      for (int trait = block * lanes; trait < std::min((block + 1) * lanes, traits); ++trait) {
        gaps[trait] = gaps_in(model_.traits, request_.traits[trait]);
      }
    });
    return gaps;
  }

  // Hotspots need the permuted peaks down to a false discovery threshold, which is seldom passed
  // by more than a tenth of a peak per trait. A few permutations of a few traits find that LOD.
  [[nodiscard]] float choose_listed_from(const Execution& execution) const {
    if (is_scored()) return kLeastListedScore;
    constexpr int kPilotPeaksPerChromosome = 256;
    const auto traits = static_cast<int>(request_.traits.size());
    const double scans = static_cast<double>(traits) * permutations_;
    const double share =
        std::clamp(scans / 10, 2e4, 2e6) / scans / static_cast<double>(genome_.chromosomes.size());
    if (share >= 1) return 0;

    // Every instruction set has room for 16 traits.
    std::vector<int> columns(std::min(traits, 16));
    const auto count = static_cast<int>(columns.size());
    if (count == 0) return 0;
    for (int k = 0; k < count; ++k) columns[k] = request_.traits[Offset{k} * traits / count];
    const int permutations = std::min(permutations_, kPilotPeaksPerChromosome / count);
    std::vector<float> lods;
    for_each_task(1, execution, [&](int, const Worker& worker) {
      const std::unique_ptr<TraitBlock> block = kernels_.prepare_block(model_, columns, worker);
      for (int first = 0; first < permutations; first += kernels_.lanes / count) {
        const int repeats = std::min(kernels_.lanes / count, permutations - first);
        block->permute(&request_.permutations[Offset{individuals_} * first], repeats);
        for (const Chromosome& chromosome : genome_.chromosomes) {
          const LanePeak* peaks =
              block->permuted_peaks(chromosome, std::numeric_limits<float>::infinity());
          for (int lane = 0; lane < count * repeats; ++lane) lods.push_back(peaks[lane].lod);
        }
      }
    });
    const auto last = lods.begin() + static_cast<Offset>(share * static_cast<double>(lods.size()));
    std::nth_element(lods.begin(), last, lods.end(), std::greater<>());
    return std::max(*last, 1.0F);
  }

  [[nodiscard]] std::vector<Task> plan_tasks(const std::vector<int>& order) const {
    const auto traits = static_cast<int>(order.size());
    const int blocks = (traits + kernels_.lanes - 1) / kernels_.lanes;
    const int tasks_per_block = (kWantedTasks + blocks - 1) / blocks;
    std::vector<Task> tasks;
    for (int first = 0; first < traits; first += kernels_.lanes) {
      const int count = std::min(kernels_.lanes, traits - first);
      const int per_pass = kernels_.lanes / count;
      const int passes = (permutations_ + per_pass - 1) / per_pass;
      const int per_task =
          per_pass * std::max(kMinPassesPerTask, (passes + tasks_per_block - 1) / tasks_per_block);
      for (int start = 0; start == 0 || start < permutations_; start += per_task) {
        tasks.push_back({{order.begin() + first, order.begin() + first + count},
                         start,
                         std::min(start + per_task, permutations_),
                         {}});
      }
    }
    return tasks;
  }

  // A trait's scores need all of its permutations.
  [[nodiscard]] std::vector<Task> task_per_trait() const {
    std::vector<Task> tasks;
    tasks.reserve(request_.traits.size());
    for (int trait = 0; trait < static_cast<int>(request_.traits.size()); ++trait) {
      tasks.push_back({{trait}, 0, permutations_, {}});
    }
    return tasks;
  }

  void run_task(Task& task, const Worker& worker) {
    std::vector<int> columns;
    for (const int trait : task.traits) columns.push_back(request_.traits[trait]);
    const std::unique_ptr<TraitBlock> block = kernels_.prepare_block(model_, columns, worker);
    if (task.first_permutation == 0) scan_observed(task, *block);
    const int per_pass = kernels_.lanes / static_cast<int>(columns.size());
    std::vector<NullPeak> peaks;
    for (int first = task.first_permutation; first < task.end_permutation; first += per_pass) {
      scan_permuted(task, first, std::min(per_pass, task.end_permutation - first), *block, peaks);
      if (!is_scored()) pool(peaks, task, worker);
    }
    for (std::size_t lane = 0; lane < columns.size() && task.first_permutation == 0; ++lane) {
      result_.summaries[task.traits[lane]] = block->summary(static_cast<int>(lane));
    }
    for (NullPeak& peak : peaks) {
      peak.lod = affinity_score(model_, result_.summaries[task.traits.front()], peak.lod);
    }
    pool(peaks, task, worker);
  }

  void pool(std::vector<NullPeak>& peaks, Task& task, const Worker& worker) {
    for (const NullPeak& peak : peaks) {
      null_counts_[worker.index()].add(static_cast<float>(peak.lod));
      if (peak.lod >= result_.listed_from) task.null_peaks.push_back(peak);
    }
    peaks.clear();
  }

  void scan_observed(const Task& task, TraitBlock& block) {
    const auto traits = static_cast<int>(task.traits.size());
    const auto chromosomes = static_cast<Offset>(genome_.chromosomes.size());
    std::vector<double> scratch;
    std::vector<double*> profiles(traits);
    for (Offset index = 0; index < chromosomes; ++index) {
      const Chromosome& chromosome = genome_.chromosomes[index];
      if (request_.lods == nullptr) scratch.resize(Offset{chromosome.markers} * traits);
      for (int lane = 0; lane < traits; ++lane) {
        profiles[lane] = request_.lods == nullptr
                             ? &scratch[Offset{chromosome.markers} * lane]
                             : request_.lods + Offset{request_.lod_rows} * task.traits[lane] +
                                   request_.lod_starts[index];
      }
      for (const Segment& segment : chromosome.segments) {
        spread_to_markers(block.observed_lods(segment), segment, chromosome, profiles);
      }
      for (int lane = 0; lane < traits; ++lane) {
        const Offset place = task.traits[lane] * chromosomes + index;
        result_.peaks[place] = peak_on(chromosome, profiles[lane], task.traits[lane]);
        result_.votes[place] = block.vote(lane, result_.peaks[place].marker);
      }
    }
  }

  void spread_to_markers(const double* step_lods, const Segment& segment,
                         const Chromosome& chromosome, const std::vector<double*>& profiles) const {
    const int first = segment.step_starts.front();
    std::vector<int> sources;
    for (int step = 0; step < segment.steps; ++step) {
      sources.resize(segment.step_starts[step + 1] - first, step * kernels_.lanes);
    }
    for (std::size_t lane = 0; lane < profiles.size(); ++lane) {
      double* profile = profiles[lane] + (first - chromosome.first_marker);
      for (const int source : sources) *profile++ = step_lods[source + lane];
    }
  }

  [[nodiscard]] Peak peak_on(const Chromosome& chromosome, const double* profile, int trait) const {
    Peak peak = find_peak(profile, &genome_.marker_ranks[chromosome.first_marker],
                          chromosome.markers, request_.drops[trait % request_.drops.size()]);
    peak.marker += chromosome.first_marker;
    peak.interval_start += chromosome.first_marker;
    peak.interval_end += chromosome.first_marker;
    return peak;
  }

  void scan_permuted(const Task& task, int first, int count, TraitBlock& block,
                     std::vector<NullPeak>& found) const {
    const auto traits = static_cast<int>(task.traits.size());
    const int lanes = traits * count;
    block.permute(&request_.permutations[Offset{individuals_} * first], count);
    std::vector<float> genome_maxima(lanes);
    for (const Chromosome& chromosome : genome_.chromosomes) {
      const LanePeak* peaks =
          block.permuted_peaks(chromosome, is_scored() ? 0 : result_.listed_from);
      for (int lane = 0; lane < lanes; ++lane) {
        const LanePeak peak = peaks[lane];
        genome_maxima[lane] = std::max(genome_maxima[lane], peak.lod);
        if (peak.lod > 0 || !is_scored())
          found.push_back({first + lane / traits, peak.marker, peak.lod});
      }
    }
    for (int lane = 0; lane < lanes; ++lane) {
      const Offset column = Offset{permutations_} * task.traits[lane % traits];
      request_.permuted_maxima[column + first + lane / traits] = genome_maxima[lane];
    }
  }

  const ScanRequest& request_;
  Model model_;
  const Kernels& kernels_;
  const Execution& execution_;
  int individuals_;
  int permutations_;
  Genome genome_;
  std::vector<NullCounts> null_counts_;  // one per worker
  ScanResult result_;
};

}  // namespace

ScanPlan plan_scan(const ScanRequest& request, const Kernels& kernels, const Execution& execution) {
  return Scan(request, kernels, execution).plan();
}

ScanResult run_scan(const ScanRequest& request, const Kernels& kernels,
                    const Execution& execution) {
  return Scan(request, kernels, execution).run();
}

}  // namespace qtlmech
