// The share of a block's variation that each marker explains: 1 - RSS1 / RSS0, or one minus
// Wilks' lambda. Every method is built on this.
#pragma once

#include "core/scan/lanes/scores.h"
#include "core/scan/lanes/sums.h"

namespace qtlmech::QTLMECH_ISA {

// Lane l takes permutation l / traits, or the last if there are too few.
struct Relabelling {
  const int* permutations;
  int count;
  int traits;
};

template <class T>
void relabel_rows(const Panel<T>& from, const Relabelling& labels, Panel<T>& to) {
  const int individuals = from.individuals();
  for (int column = 0; column < from.columns(); ++column) {
    const Pack<T>* source = from[column];
    Pack<T>* target = to[column];
    for (int i = 0; i < individuals; ++i) store(target[i], source[labels.permutations[i]]);
    for (int lane = labels.traits; lane < labels.traits * labels.count; ++lane) {
      const int* order = labels.permutations + std::ptrdiff_t{lane / labels.traits} * individuals;
      for (int i = 0; i < individuals; ++i) target[i][lane] = source[order[i]][lane];
    }
  }
}

// What the projections of one block share.
template <class T>
struct Workspace {
  Workspace(const Model& model, const Worker& worker)
      : model(model), worker(worker), covariates(in_all_lanes<T>(model.covariates)) {}

  const Model& model;
  const Worker& worker;
  Panel<T> covariates;
  Panel<T> sums;  // one column of steps for each sum
  Packs<T> effects;
  Ldl<T> wilks;
};

template <class T>
class Projection {
 public:
  // The scores must be standardised.
  Projection(const Scores<double>& scores, Test test, Workspace<T>& workspace)
      : observed_(convert<T>(scores)),
        scores_(observed_),
        test_(test),
        contrasts_(workspace.model.contrasts),
        workspace_(workspace) {
    if (!scores_.equal_weights()) {
      null_fit_.fit(scores_, workspace_.covariates);
      weigh_covariates();
    }
  }

  // Permutes the residuals, with their weights, and adjusts them for the covariates again.
  void relabel(const Relabelling& labels) {
    relabel_rows(observed_.values, labels, scores_.values);
    relabel_rows(observed_.information, labels, scores_.information);
    // No permutation changes the fit of an intercept.
    if (workspace_.covariates.columns() > 1) {
      scores_.total = observed_.total;
      residual_ = standardise(scores_, workspace_.covariates, test_, null_fit_).residual;
    }
    if (!scores_.equal_weights()) weigh_covariates();
  }

  // RSS0 under the current labels, as a share of the observed one.
  [[nodiscard]] const Pack<T>& residual() const { return residual_; }

  // `ranks`, if given, gets each lane's rank of the marker design; it needs several contrasts.
  void evaluate(const Segment& segment, Pack<T>* shares, Pack<T>* ranks = nullptr) {
    workspace_.worker.stop_if_cancelled();
    if (!scores_.equal_weights()) {
      if (contrasts_ == 1 && null_fit_.size() == 1) return evaluate_one_weight(segment, shares);
      return evaluate_weighted(segment, shares, ranks);
    }
    if (contrasts_ == 1 || (segment.dense && shares_add_up())) {
      add_squares(segment, shares);
    } else {
      evaluate_whitened(segment, shares);
    }
    for (int step = 0; ranks != nullptr && step < segment.steps; ++step) {
      store(ranks[step], all_lanes<T>(static_cast<T>(segment.ranks[step])));
    }
  }

 private:
  [[nodiscard]] bool shares_add_up() const {
    return test_ == Test::kSumOfSquares || scores_.responses() == 1 || contrasts_ == 1;
  }

  [[nodiscard]] SegmentSums<T> sums_over(const Segment& segment) const {
    return {segment, scores_.individuals()};
  }

  // Equal weights, and contrasts that need no mixing: squares are added as the sums arrive.
  void add_squares(const Segment& segment, Pack<T>* shares) const {
    const T* whitening = segment.dense ? nullptr : segment.designs<T>().whitening.data();
    for (int column = 0; column < scores_.values.columns(); ++column) {
      for (int a = 0; a < contrasts_; ++a) {
        const bool first = column == 0 && a == 0;
        sums_over(segment).contrast(a, scores_.values[column], [=](int step, const Pack<T>& sum) {
          const Pack<T> effect = sum * (whitening == nullptr ? 1 : whitening[step]);
          if (first) {
            store(shares[step], effect * effect);
          } else {
            shares[step] += effect * effect;
          }
        });
      }
    }
  }

  // Equal weights: all lanes share each marker's whitening.
  void evaluate_whitened(const Segment& segment, Pack<T>* shares) {
    const int responses = scores_.responses();
    Panel<T>& sums = workspace_.sums;
    sums.resize(kMaxSegmentSteps, responses * contrasts_);
    store_sums(segment, scores_.values, 0);
    Packs<T>& effects = workspace_.effects;
    effects.resize(sums.columns());
    for (int step = 0; step < segment.steps; ++step) {
      for (int first = 0; first < sums.columns(); first += contrasts_) {
        for (int a = 0; a < contrasts_; ++a) {
          store(effects[first + a],
                segment.dense ? sums[first + a][step] : whiten(segment, step, first, a));
        }
      }
      store(shares[step], share_of(effects.data(), contrasts_));
    }
  }

  [[nodiscard]] QTLMECH_INLINE Pack<T> whiten(const Segment& segment, int step, int first,
                                              int a) const {
    const T* recipe =
        &segment.designs<T>().whitening[step * triangle_size(contrasts_) + triangle_size(a)];
    Pack<T> effect = workspace_.sums[first][step] * recipe[0];
    for (int b = 1; b <= a; ++b) effect += workspace_.sums[first + b][step] * recipe[b];
    return effect;
  }

  // The common case of missing values: one contrast, one term and no covariates.
  void evaluate_one_weight(const Segment& segment, Pack<T>* shares) {
    const SegmentSums<T> sums = sums_over(segment);
    const Pack<T>* weights = scores_.information[0];
    workspace_.sums.resize(kMaxSegmentSteps, 1);
    Pack<T>* precisions = workspace_.sums[0];
    const bool has_excess = sums.has_excess(0, 0);
    if (has_excess) sums.excess_product(0, 0, weights, StoreIn<T>{precisions});

    const Pack<T> floor = pivot_floors_[0] * sums.scale();
    const Pack<T> inverse_total =
        null_fit_.factors().weight(0) / static_cast<T>(scores_.individuals());
    sums.contrast(0, weights, [&, precisions, has_excess](int step, const Pack<T>& sum) {
      Pack<T> squares = sum - sum * sum * inverse_total;
      if (has_excess) squares += precisions[step];
      store(precisions[step], inverse_above(squares, floor));
    });
    for (int response = 0; response < scores_.responses(); ++response) {
      sums.contrast(0, scores_.values[response], [=](int step, const Pack<T>& sum) {
        if (response == 0) {
          store(shares[step], sum * sum * precisions[step]);
        } else {
          shares[step] += sum * sum * precisions[step];
        }
      });
    }
  }

  // Any weights: each lane extends its null model's factorisation by the marker's rows.
  void evaluate_weighted(const Segment& segment, Pack<T>* shares, Pack<T>* ranks) {
    const int terms = scores_.terms;
    const int size = contrasts_ * terms;
    const int null_size = null_fit_.size();
    store_weighted_sums(segment);
    const Panel<T>& sums = workspace_.sums;
    Packs<T>& effects = workspace_.effects;
    effects.resize(std::size_t{1} * size * scores_.responses());
    const T scale = sums_over(segment).scale();

    for (int step = 0; step < segment.steps; ++step) {
      Pack<T>* entry = factors_.row(null_size);
      for (const int source : row_sources_) store(*entry++, sums[source][step]);
      for (int row = 0, term = 0; row < size; ++row, term = term + 1 == terms ? 0 : term + 1) {
        factors_.factorise_row(null_size + row, pivot_floors_[term] * scale);
      }
      for (int response = 0; response < scores_.responses(); ++response) {
        Pack<T>* effect = &effects[std::size_t{1} * size * response];
        for (int a = 0; a < contrasts_; ++a) {
          for (int k = 0; k < terms; ++k) {
            store(effect[a * terms + k], sums[(response * terms + k) * contrasts_ + a][step]);
          }
        }
        factors_.solve_lower(effect, null_size, size);
      }
      store(shares[step], weighted_share_of(effects.data(), size));
      if (ranks != nullptr) store(ranks[step], factors_.rank(null_size, size));
    }
  }

  // The columns of workspace_.sums are: scores by contrast, weighted covariates by contrast, and
  // information by pair of contrasts.
  [[nodiscard]] int cross_column(int covariate, int entry, int a) const {
    const int column = scores_.values.columns() + covariate * scores_.information.columns() + entry;
    return column * contrasts_ + a;
  }

  [[nodiscard]] int square_column(int a, int b, int entry) const {
    return cross_column(workspace_.covariates.columns(), 0, 0) +
           triangle_index(a, b) * scores_.information.columns() + entry;
  }

  void store_sums(const Segment& segment, const Panel<T>& rows, int first_column) {
    for (int column = 0; column < rows.columns(); ++column) {
      workspace_.worker.stop_if_cancelled();
      for (int a = 0; a < contrasts_; ++a) {
        Pack<T>* sums = workspace_.sums[first_column + column * contrasts_ + a];
        sums_over(segment).contrast(a, rows[column], StoreIn<T>{sums});
      }
    }
  }

  void store_weighted_sums(const Segment& segment) {
    Panel<T>& sums = workspace_.sums;
    sums.resize(kMaxSegmentSteps, square_column(contrasts_, 0, 0));
    store_sums(segment, scores_.values, 0);
    store_sums(segment, weighted_covariates_, cross_column(0, 0, 0));
    // The first covariate is 1 / sqrt(n), so its sums hold the part that the excess lacks.
    const T root_n = std::sqrt(static_cast<T>(scores_.individuals()));
    for (int entry = 0; entry < scores_.information.columns(); ++entry) {
      for (int a = 0; a < contrasts_; ++a) {
        const Pack<T>* linear = sums[cross_column(0, entry, a)];
        for (int b = 0; b <= a; ++b) {
          sums_over(segment).plain_product(a, b, scores_.information[entry], linear, root_n,
                                           sums[square_column(a, b, entry)]);
        }
      }
    }
  }

  void weigh_covariates() {
    const Panel<T>& covariates = workspace_.covariates;
    const int individuals = scores_.individuals();
    const int terms = scores_.terms;
    const int entries = scores_.information.columns();
    weighted_covariates_.resize(individuals, covariates.columns() * entries);
    for (int column = 0; column < weighted_covariates_.columns(); ++column) {
      const Pack<T>* covariate = covariates[column / entries];
      const Pack<T>* information = scores_.information[column % entries];
      for (int i = 0; i < individuals; ++i) {
        store(weighted_covariates_[column][i], covariate[i] * information[i]);
      }
    }
    pivot_floors_.clear();
    for (int k = 0; k < terms; ++k) {
      Pack<T> total = all_lanes<T>(0);
      for (int i = 0; i < individuals; ++i) total += scores_.information[triangle_index(k, k)][i];
      pivot_floors_.push_back(total * (kPivotTolerance<T> / static_cast<T>(individuals)));
    }
    factors_ = null_fit_.factors();
    factors_.resize(null_fit_.size() + contrasts_ * terms);
    list_row_sources();
  }

  // For each entry of the marker's rows of the normal equations, its column of sums.
  void list_row_sources() {
    const int terms = scores_.terms;
    row_sources_.clear();
    for (int row = 0; row < contrasts_ * terms; ++row) {
      const int a = row / terms;
      const int k = row % terms;
      for (int column = 0; column < null_fit_.size(); ++column) {
        row_sources_.push_back(cross_column(column / terms, triangle_index(k, column % terms), a));
      }
      for (int column = 0; column <= row; ++column) {
        row_sources_.push_back(square_column(a, column / terms, triangle_index(k, column % terms)));
      }
    }
  }

  [[nodiscard]] QTLMECH_INLINE Pack<T> weighted_share_of(Pack<T>* effects, int size) {
    const int null_size = null_fit_.size();
    const int responses = scores_.responses();
    const bool add_up = shares_add_up();
    Pack<T> share = all_lanes<T>(0);
    for (int row = 0; row < size; ++row) {
      const Pack<T>& weight = factors_.weight(null_size + row);
      if (add_up) {
        for (int r = 0; r < responses; ++r) {
          share += effects[r * size + row] * effects[r * size + row] * weight;
        }
      } else {
        const Pack<T> root = sqrt(weight);
        for (int r = 0; r < responses; ++r) effects[r * size + row] *= root;
      }
    }
    return add_up ? share : share_of(effects, size);
  }

  // From the size x responses effects of orthonormal contrasts.
  [[nodiscard]] QTLMECH_INLINE Pack<T> share_of(const Pack<T>* effects, int size) {
    const int responses = scores_.responses();
    if (shares_add_up()) return dot(effects, effects, size * responses);
    Ldl<T>& wilks = workspace_.wilks;
    wilks.resize(size);
    Pack<T> lambda = all_lanes<T>(1);
    for (int a = 0; a < size; ++a) {
      for (int b = 0; b <= a; ++b) {
        Pack<T> entry = all_lanes<T>(a == b ? 1 : 0);
        for (int r = 0; r < responses; ++r) entry -= effects[r * size + a] * effects[r * size + b];
        store(wilks.row(a)[b], entry);
      }
      wilks.factorise_row(a, all_lanes<T>(0));
      lambda *= max(wilks.row(a)[a], all_lanes<T>(0));
    }
    return 1 - lambda;
  }

  Pack<T> residual_ = all_lanes<T>(1);
  Scores<T> observed_;
  Scores<T> scores_;
  LinearFit<T> null_fit_;
  Test test_;
  int contrasts_;
  Workspace<T>& workspace_;

  // For unequal weights:
  Ldl<T> factors_;
  Panel<T> weighted_covariates_;
  Packs<T> pivot_floors_;
  std::vector<int> row_sources_;
};

}  // namespace qtlmech::QTLMECH_ISA
