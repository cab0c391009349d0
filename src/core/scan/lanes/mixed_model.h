// The linear mixed model, with covariance h K + (1 - h) I and h fitted per trait by REML.
//
// In the eigenvectors of K, that is a weighted regression. A missing value becomes one more
// covariate, which gives the fit of the observed values without another decomposition.
#pragma once

#include "core/scan/lanes/linear_tests.h"
#include "core/support/minimise_lanes.h"

namespace qtlmech::QTLMECH_ISA {

enum class Towards { kEigenvectors, kIndividuals };

template <class T>
void rotate(const Spectrum& spectrum, Towards towards, int n, const Pack<T>* from, Pack<T>* to) {
  const double* vectors = spectrum.vectors;
  const std::ptrdiff_t to_stride = towards == Towards::kEigenvectors ? n : 1;
  const std::ptrdiff_t from_stride = towards == Towards::kEigenvectors ? 1 : n;
  const auto entry = [=](int row, int i) {
    return static_cast<T>(vectors[std::min(row, n - 1) * to_stride + i * from_stride]);
  };
  multiply(n, n, from, entry, StoreIn<T>{to});
}

// The null model under one kinship matrix, in its eigenvectors and weighted to unit variance.
template <class T>
struct MixedNull {
  Panel<T> root_weights;
  Panel<T> design;  // orthonormal
  Scores<T> residuals;
  Panel<T> decorrelated;  // the residuals, turned back so that each belongs to an individual
};

class MixedFit {
 public:
  MixedFit(const BlockValues& values, const Panel<double>& covariates, const Spectrum& spectrum,
           const Worker& worker)
      : n_(covariates.individuals()), spectrum_(spectrum), worker_(worker), values_(n_, 1) {
    rotate(spectrum, Towards::kEigenvectors, n_, &values.value(0, 0), values_[0]);
    const auto missing = static_cast<int>(n_ - smallest_lane(values.observations()));
    design_.resize(n_, covariates.columns() + missing);
    for (int column = 0; column < covariates.columns(); ++column) {
      rotate(spectrum, Towards::kEigenvectors, n_, covariates[column], design_[column]);
    }
    for (int lane = 0; lane < kLanes; ++lane) {
      for (int i = 0, column = covariates.columns(); i < n_; ++i) {
        if (values.observed(i, 0)[lane] > 0) continue;
        for (int j = 0; j < n_; ++j) {
          design_[column][j][lane] = spectrum.vectors[std::ptrdiff_t{j} * n_ + i];
        }
        ++column;
      }
    }
    scores_.values.resize(n_, 1);
    scores_.information.resize(n_, 1);
  }

  MixedNull<double> fit() {
    deviance(best_heritability());
    MixedNull<double> null{{n_, 1}, design_, {1, {n_, 1}, {}, {}}, {n_, 1}};
    for (int j = 0; j < n_; ++j) {
      store(null.root_weights[0][j], sqrt(scores_.information[0][j]));
      store(null.residuals.values[0][j], values_[0][j] * null.root_weights[0][j]);
    }
    null.residuals.total = scores_.total;
    whiten_design(null);
    LinearFit<double> fit;
    standardise(null.residuals, null.design, Test::kWilks, fit);
    rotate(spectrum_, Towards::kIndividuals, n_, null.residuals.values[0], null.decorrelated[0]);
    return null;
  }

 private:
  Pack<double> best_heritability() {
    // Short of 1, so that a singular kinship matrix leaves every variance positive.
    constexpr double kHighest = 1 - 1e-6;
    Pack<double> best =
        minimise_lanes(0, kHighest, 1e-7, [this](const Pack<double>& h) { return deviance(h); });
    Pack<double> least = deviance(best);
    // The likelihood can have a second peak at either end.
    for (const double end : {0.0, kHighest}) {
      const Pack<double> at_end = deviance(all_lanes<double>(end));
      best = if_greater(least, at_end, all_lanes<double>(end), best);
      least = min(least, at_end);
    }
    return best;
  }

  // Minus twice the restricted log likelihood, up to a constant. Leaves the weights in scores_.
  Pack<double> deviance(const Pack<double>& heritability) {
    // A product of more variances than this could underflow.
    constexpr int kVariancesPerLog = 32;
    worker_.stop_if_cancelled();
    const Pack<double> ones = all_lanes<double>(1);
    Pack<double> log_determinants = all_lanes<double>(0);
    Pack<double> determinant = ones;
    scores_.total = all_lanes<double>(0);
    for (int j = 0; j < n_; ++j) {
      const Pack<double> variance = 1 + heritability * (spectrum_.values[j] - 1);
      store(scores_.information[0][j], 1 / variance);
      store(scores_.values[0][j], values_[0][j] * scores_.information[0][j]);
      scores_.total += values_[0][j] * scores_.values[0][j];
      determinant *= variance;
      if ((j + 1) % kVariancesPerLog == 0 || j + 1 == n_) {
        log_determinants += log(determinant);
        store(determinant, ones);
      }
    }
    fit_.fit(scores_, design_);
    const Ldl<double>& factors = fit_.factors();
    for (int row = 0; row < fit_.size(); ++row) {
      log_determinants -= log(if_equal(factors.weight(row), 0, ones, factors.weight(row)));
    }
    return (n_ - factors.rank(0, fit_.size())) * fit_.log_residual(scores_) + log_determinants;
  }

  // The weighted design, made orthonormal by the factors of its last fit.
  void whiten_design(MixedNull<double>& null) const {
    const Ldl<double>& factors = fit_.factors();
    Packs<double> row(fit_.size());
    for (int j = 0; j < n_; ++j) {
      for (int column = 0; column < fit_.size(); ++column) {
        store(row[column], design_[column][j] * null.root_weights[0][j]);
      }
      factors.solve_lower(row.data(), 0, fit_.size());
      for (int column = 0; column < fit_.size(); ++column) {
        store(null.design[column][j], row[column] * sqrt(factors.weight(column)));
      }
    }
  }

  Scores<double> scores_;
  LinearFit<double> fit_;
  int n_;
  const Spectrum& spectrum_;
  const Worker& worker_;
  Panel<double> values_;
  Panel<double> design_;
};

struct MixedTraits {
  Summaries summaries{};
  std::vector<MixedNull<double>> nulls;  // one per kinship matrix
};

inline MixedTraits mixed_traits(const BlockValues& values, const Panel<double>& covariates,
                                const Kinship& kinship, const Worker& worker) {
  MixedTraits traits{value_traits(values, covariates).summaries, {}};
  for (const Spectrum& spectrum : kinship.spectra) {
    traits.nulls.push_back(MixedFit(values, covariates, spectrum, worker).fit());
  }
  return traits;
}

template <class T>
class MixedStatistic {
 public:
  MixedStatistic(const MixedTraits& traits, Workspace<T>& workspace)
      : lod(traits.summaries, Test::kWilks, workspace.model.contrasts),
        workspace_(workspace),
        kinship_(workspace.model.kinship),
        n_(workspace.model.covariates.individuals),
        contrasts_(workspace.model.contrasts),
        rows_(n_, 1) {
    for (const MixedNull<double>& null : traits.nulls) {
      nulls_.push_back({convert<T>(null.root_weights), convert<T>(null.design),
                        convert<T>(null.residuals), convert<T>(null.decorrelated)});
    }
  }

  // Shuffles the decorrelated residuals among individuals. Weights and missing values stay.
  void relabel(const Relabelling& labels) {
    for (std::size_t group = 0; group < nulls_.size(); ++group) {
      workspace_.worker.stop_if_cancelled();
      MixedNull<T>& null = nulls_[group];
      relabel_rows(null.decorrelated, labels, rows_);
      rotate(kinship_.spectra[group], Towards::kEigenvectors, n_, rows_[0],
             null.residuals.values[0]);
      null.residuals.total = all_lanes<T>(1);
      standardise(null.residuals, null.design, Test::kWilks, fit_);
    }
  }

  void evaluate(const Segment& segment, Pack<T>* shares) {
    const MixedNull<T>& null = nulls_[kinship_.of_chromosome[segment.chromosome]];
    // Permutations do not change a marker's information, so they work it out only once.
    std::vector<Ldl<T>>& information = information_[std::is_same_v<T, float> ? &segment : nullptr];
    if (information.empty() || std::is_same_v<T, double>) factorise(segment, null, information);

    sum_weighted(segment, null, null.residuals.values[0]);
    Packs<T>& effects = workspace_.effects;
    effects.resize(contrasts_);
    for (int step = 0; step < segment.steps; ++step) {
      for (int a = 0; a < contrasts_; ++a) store(effects[a], workspace_.sums[a][step]);
      information[step].solve_lower(effects.data(), 0, contrasts_);
      Pack<T> share = all_lanes<T>(0);
      for (int a = 0; a < contrasts_; ++a) {
        share += effects[a] * effects[a] * information[step].weight(a);
      }
      store(shares[step], share);
    }
  }

  const LikelihoodScale<T> lod;

 private:
  // Fills workspace_.sums with the products of a column and each weighted contrast.
  void sum_weighted(const Segment& segment, const MixedNull<T>& null, const Pack<T>* column) {
    workspace_.worker.stop_if_cancelled();
    for (int j = 0; j < n_; ++j) store(rows_[0][j], column[j] * null.root_weights[0][j]);
    workspace_.sums.resize(kMaxSegmentSteps, contrasts_);
    for (int a = 0; a < contrasts_; ++a) {
      SegmentSums<T>(segment, n_).contrast(a, rows_[0], StoreIn<T>{workspace_.sums[a]});
    }
  }

  void factorise(const Segment& segment, const MixedNull<T>& null,
                 std::vector<Ldl<T>>& information) {
    information.resize(segment.steps);
    for (Ldl<T>& matrix : information) matrix.resize(contrasts_);
    Panel<T> floors(segment.steps, contrasts_);
    for (int j = 0; j < n_; ++j) {
      store(rows_[0][j], null.root_weights[0][j] * null.root_weights[0][j]);
    }
    for (int a = 0; a < contrasts_; ++a) {
      for (int b = 0; b <= a; ++b) {
        SegmentSums<T>(segment, n_).product(a, b, rows_[0], [&](int step, const Pack<T>& sum) {
          store(information[step].row(a)[b], sum);
          store(floors[a][step], sum * kPivotTolerance<T>);
        });
      }
    }
    for (int column = 0; column < null.design.columns(); ++column) {
      sum_weighted(segment, null, null.design[column]);
      for (int step = 0; step < segment.steps; ++step) {
        for (int a = 0; a < contrasts_; ++a) {
          for (int b = 0; b <= a; ++b) {
            information[step].row(a)[b] -= workspace_.sums[a][step] * workspace_.sums[b][step];
          }
        }
      }
    }
    for (int step = 0; step < segment.steps; ++step) {
      for (int a = 0; a < contrasts_; ++a) information[step].factorise_row(a, floors[a][step]);
    }
  }

  LinearFit<T> fit_;
  Workspace<T>& workspace_;
  const Kinship& kinship_;
  int n_;
  int contrasts_;
  Panel<T> rows_;
  std::vector<MixedNull<T>> nulls_;
  std::map<const Segment*, std::vector<Ldl<T>>> information_;
};

}  // namespace qtlmech::QTLMECH_ISA
