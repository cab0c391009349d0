// Tests g:x for the best of several candidate variables x, and averages that LOD over restarts.
//
// A permutation moves whole individuals, with their traits, x and covariates, against genotypes.
#pragma once

#include "core/scan/lanes/interaction_design.h"
#include "core/scan/lanes/linear_tests.h"

namespace qtlmech::QTLMECH_ISA {

struct InteractionTraits {
  Summaries summaries{};
  Panel<double> used;       // by sample: 1 or 0
  Panel<double> residuals;  // on the covariates, of unit length
  bool complete = false;    // whether all lanes use the same samples
};

// Adds to the terms 1 and x their null model: the covariates, then x.
template <class T>
InteractionColumns<T> with_null_basis(Panel<T> terms, const Modifiers& modifiers) {
  const int places = terms.individuals();
  const int crossed = modifiers.crossed_covariates;
  Panel<T> basis(places, modifiers.covariates + (terms.columns() - 1) * crossed);
  for (int k = 0, column = 0; k < terms.columns(); ++k) {
    for (int j = 0; j < (k == 0 ? modifiers.covariates : crossed); ++j, ++column) {
      const double* covariate = modifiers.covariate_values + std::ptrdiff_t{j} * places;
      Pack<T>* values = basis[column];
      for (int at = 0; at < places; ++at) {
        store(values[at], terms[k][at] * static_cast<T>(covariate[at]));
      }
      orthonormalise(values, basis, column, dot(values, values, places) * kPivotTolerance<T>);
    }
  }
  return {std::move(terms), std::move(basis)};
}

inline InteractionTraits interaction_traits(const BlockValues& values, const Model& model) {
  const Samples& samples = values.samples();
  const int places = samples.individuals * samples.slots;
  InteractionTraits traits{{}, {places, 1}, {places, 1}};
  for (int at = 0; at < places; ++at) {
    store(traits.used[0][at], values.observed(0, at));
    store(traits.residuals[0][at], values.value(0, at));
  }
  const Panel<double> basis = with_null_basis(traits.used, model.modifiers).null_basis;
  Pack<double>* residuals = traits.residuals[0];
  orthonormalise(residuals, basis, basis.columns(),
                 dot(residuals, residuals, places) * kPivotTolerance<double>);

  const int columns = model.modifiers.columns;
  traits.summaries = {column_sum(values.individuals_with(1, 0, samples.slots)),
                      values.observations(),
                      all_lanes<double>(model.modifiers.null_rank + model.contrasts),
                      all_lanes<double>(columns),
                      {}};
  const auto sampled =
      std::count_if(samples.rows.begin(), samples.rows.end(), [](int row) { return row >= 0; });
  traits.complete = smallest_lane(values.observations()) == static_cast<double>(sampled);
  return traits;
}

template <class T>
class InteractionStatistic {
 public:
  InteractionStatistic(const InteractionTraits& traits, Workspace<T>& workspace)
      : scale_(traits.summaries, Test::kSumOfSquares, workspace.model.contrasts),
        workspace_(workspace),
        modifiers_(workspace.model.modifiers),
        samples_(workspace.model.traits.samples),
        used_(convert<T>(traits.used)),
        residuals_(convert<T>(traits.residuals)),
        shareable_(traits.complete && workspace.model.contrasts == 1 && modifiers_.columns == 1 &&
                   modifiers_.crossed_covariates == 1),
        order_(samples_.individuals),
        labels_{order_.data(), 1, kLanes},
        rows_(samples_.individuals),
        genotype_sums_(kMaxSegmentSteps),
        best_(kMaxSegmentSteps),
        best_candidate_(kMaxSegmentSteps) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  void relabel(const Relabelling& labels) {
    labels_ = labels;
    for (SharedDesign& shared : shared_) shared.design.relabel({labels.permutations, 1, kLanes});
  }

  void evaluate(const Segment& segment, Pack<T>* lods) {
    const bool share = shareable_ && labels_.count == 1;
    if (share) prepare_shared(segment);
    for (int step = 0; step < segment.steps; ++step) store(lods[step], all_lanes<T>(0));
    for (int restart = 0; restart < modifiers_.restarts; ++restart) {
      for (int step = 0; step < segment.steps; ++step) store(best_[step], all_lanes<T>(-1));
      for (int k = 0; k < modifiers_.candidates; ++k) {
        share ? test_shared(segment, restart, k) : test_by_lane(segment, restart, k);
      }
      for (int step = 0; step < segment.steps; ++step) lods[step] += scale_(best_[step]);
      if constexpr (kObserved) record_choices(segment);
    }
  }

  [[nodiscard]] QTLMECH_INLINE Pack<T> lod(const Pack<T>& sum) const {
    return sum / static_cast<T>(modifiers_.restarts);
  }

  // The candidate that most restarts found best at a marker.
  [[nodiscard]] Vote vote(int lane, int marker) const {
    const auto& [segment, choices] = std::prev(choices_.upper_bound(marker))->second;
    const std::vector<int>& starts = segment->step_starts;
    const auto step = std::upper_bound(starts.begin(), starts.end(), marker) - starts.begin() - 1;
    std::vector<int> votes(modifiers_.candidates);
    for (std::ptrdiff_t restart = 0; restart < modifiers_.restarts; ++restart) {
      ++votes[choices[(restart * segment->steps + step) * kLanes + lane]];
    }
    const auto most = std::max_element(votes.begin(), votes.end());
    return {static_cast<int>(most - votes.begin()), *most};
  }

 private:
  static constexpr bool kObserved = std::is_same_v<T, double>;

  // With complete data, genes share each candidate's design. It is then worked out for one
  // candidate per lane, and its entries serve as plain numbers.
  struct SharedDesign {
    InteractionDesign<T> design;
    Packs<T> on_x;  // per candidate: each gene's residual against x's
  };

  struct SharedStep {
    Pack<T> g_on_x;
    Pack<T> gx_on_x;
    Pack<T> gx_on_g;
    Pack<T> g_weight;
    Pack<T> gx_weight;
  };

  [[nodiscard]] int places() const { return used_.individuals(); }

  [[nodiscard]] const double* candidate(int restart, int k) const {
    return modifiers_.values +
           (std::ptrdiff_t{restart} * modifiers_.candidates + k) * modifiers_.columns * places();
  }

  QTLMECH_INLINE void consider(int step, const Pack<T>& share, int k) {
    if constexpr (kObserved) {
      store(best_candidate_[step],
            if_greater(share, best_[step], all_lanes<T>(k), best_candidate_[step]));
    }
    store(best_[step], max(share, best_[step]));
  }

  void record_choices(const Segment& segment) {
    auto& [owner, choices] = choices_[segment.step_starts.front()];
    owner = &segment;
    const T* lanes = best_candidate_.front().lanes();
    choices.insert(choices.end(), lanes, lanes + std::ptrdiff_t{segment.steps} * kLanes);
  }

  void test_by_lane(const Segment& segment, int restart, int k) {
    Panel<T> terms(places(), 1 + modifiers_.columns);
    const double* x = candidate(restart, k);
    std::copy_n(used_[0], places(), terms[0]);
    for (int at = 0; at < places() * modifiers_.columns; ++at) {
      store(terms[1][at], used_[0][at % places()] * static_cast<T>(x[at]));
    }
    InteractionDesign<T> design(with_null_basis(std::move(terms), modifiers_), workspace_);
    Panel<T> residuals = residuals_;
    orthonormalise(residuals[0], design.null_basis(), design.null_basis().columns(),
                   all_lanes<T>(kPivotTolerance<T>));
    design.relabel(labels_);
    design.explain(segment, {0, segment.steps}, residuals[0],
                   [this, k](int step, const Pack<T>& by_g, const Pack<T>& by_gx) {
                     consider(step, share_of(by_gx, 1 - by_g), k);
                   });
  }

  void build_shared() {
    for (int restart = 0; restart < modifiers_.restarts; ++restart) {
      for (int first = 0; first < modifiers_.candidates; first += kLanes) {
        workspace_.worker.stop_if_cancelled();
        Panel<T> terms(places(), 2);
        std::copy_n(used_[0], places(), terms[0]);
        const int count = std::min(kLanes, modifiers_.candidates - first);
        for (int lane = 0; lane < count; ++lane) {
          const double* x = candidate(restart, first + lane);
          for (int at = 0; at < places(); ++at) terms[1][at][lane] = static_cast<T>(x[at]);
        }
        SharedDesign& shared = shared_.emplace_back(SharedDesign{
            {with_null_basis(std::move(terms), modifiers_), workspace_}, Packs<T>(count)});
        const Pack<T>* x = shared.design.null_basis()[modifiers_.covariates];
        for (int lane = 0; lane < count; ++lane) {
          for (int at = 0; at < places(); ++at)
            shared.on_x[lane] += residuals_[0][at] * x[at][lane];
        }
        shared.design.relabel({labels_.permutations, 1, kLanes});
      }
    }
    shared_steps_.resize(kMaxSegmentSteps);
  }

  void prepare_shared(const Segment& segment) {
    if (shared_.empty()) build_shared();
    const Pack<T>* rows = shared_.front().design.by_individual(used_[0], residuals_[0]);
    SegmentSums<T>(segment, samples_.individuals)
        .contrast(0, rows, StoreIn<T>{genotype_sums_.data()});
  }

  void factorise_shared(const Segment& segment, InteractionDesign<T>& design) {
    design.sum_over(segment, {0, segment.steps});
    for (int step = 0; step < segment.steps; ++step) {
      const Ldl<T>& factors = design.factorise(step);
      SharedStep& shared = shared_steps_[step];
      store(shared.g_on_x, design.overlap(0, 0, modifiers_.covariates, step));
      store(shared.gx_on_x, design.overlap(1, 0, modifiers_.covariates, step));
      store(shared.gx_on_g, factors.row(1)[0]);
      store(shared.g_weight, factors.weight(0));
      store(shared.gx_weight, factors.weight(1));
    }
  }

  void test_shared(const Segment& segment, int restart, int k) {
    const int lane = k % kLanes;
    SharedDesign& shared =
        shared_[restart * ((modifiers_.candidates + kLanes - 1) / kLanes) + k / kLanes];
    if (lane == 0) factorise_shared(segment, shared.design);

    const double* x = candidate(restart, k);
    Pack<T>* rows = rows_.data();
    for (int i = 0; i < samples_.individuals; ++i) {
      const int first = labels_.permutations[i] * samples_.slots;
      Pack<T> sum = residuals_[0][first] * static_cast<T>(x[first]);
      for (int at = first + 1; at < first + samples_.slots; ++at)
        sum += residuals_[0][at] * static_cast<T>(x[at]);
      store(rows[i], sum);
    }
    const Pack<T> on_x = shared.on_x[lane];
    const Pack<T> after_x = 1 - on_x * on_x;
    const Pack<T>* genotype_sums = genotype_sums_.data();
    const SharedStep* steps = shared_steps_.data();
    SegmentSums<T>(segment, samples_.individuals)
        .contrast(
            0, rows,
            [on_x, after_x, genotype_sums, steps, this, lane, k](int step, const Pack<T>& sum) {
              const SharedStep& design = steps[step];
              const Pack<T> g = genotype_sums[step] - on_x * design.g_on_x[lane];
              const Pack<T> gx = sum - on_x * design.gx_on_x[lane] - g * design.gx_on_g[lane];
              consider(step,
                       share_of(gx * gx * design.gx_weight[lane],
                                after_x - g * g * design.g_weight[lane]),
                       k);
            });
  }

  LikelihoodScale<T> scale_;
  Workspace<T>& workspace_;
  const Modifiers& modifiers_;
  const Samples& samples_;
  Panel<T> used_;
  Panel<T> residuals_;
  bool shareable_;
  std::vector<int> order_;  // of the individuals as observed
  Relabelling labels_;
  Packs<T> rows_;           // each individual's sum of residual times x
  Packs<T> genotype_sums_;  // of the residuals, by step
  Packs<T> best_;
  Packs<T> best_candidate_;
  std::vector<SharedDesign> shared_;
  std::vector<SharedStep> shared_steps_;
  // By a segment's first marker: the best candidates, as lanes x steps x restarts.
  std::map<int, std::pair<const Segment*, std::vector<std::uint16_t>>> choices_;
};

}  // namespace qtlmech::QTLMECH_ISA
