// The regressions of the causality test, for one pair of traits per lane.
//
// All of them take their residual sums of squares from one matrix of cross-products, over the
// rows on which both traits and their lags are observed.
#pragma once

#include "core/scan/lanes/block_values.h"
#include "core/scan/lanes/scores.h"

namespace qtlmech::QTLMECH_ISA {

// Numbers the variables. A trait is 0 for Y and 1 for X, and lag 0 is its present value.
struct PairVariables {
  int lags;
  int contrasts;

  [[nodiscard]] int count() const { return 2 * per_trait(); }
  [[nodiscard]] int per_trait() const { return 1 + lags * (1 + contrasts); }
  [[nodiscard]] int value(int trait, int lag) const { return trait * per_trait() + lag; }
  [[nodiscard]] int by_genotype(int trait, int lag, int a) const {
    return value(trait, lag) + (a + 1) * lags;
  }

  [[nodiscard]] std::vector<int> predictors(int trait, Regression regression) const {
    const bool genetic = regression == kGenetic || regression == kPartial;
    std::vector<int> found(genetic ? per_trait() - 1 : lags);
    std::iota(found.begin(), found.end(), value(trait, 1));
    for (int lag = std::min(lags, 1); regression >= kDependent && lag <= lags; ++lag) {
      found.push_back(value(1 - trait, lag));
    }
    return found;
  }
};

// The variables' cross-products after a trend has been fitted, and the parameters that it took.
struct Detrended {
  Pack<double> rank{};
  Packs<double> products;
};

class PairProducts {
 public:
  PairProducts(const PairModel& model, const std::array<BlockValues, 2>& traits,
               const Panel<double>& genotypes)
      : model_(model),
        samples_(model.traits.samples),
        traits_(traits),
        genotypes_(genotypes),
        variables_{model.lags, model.contrasts},
        common_terms_(model.covariates.count * samples_.terms),
        trend_terms_(common_terms_ + model.contrasts * samples_.terms),
        columns_(kChunkRows, trend_terms_ + variables_.count()) {
    raw.resize(triangle_size(variables_.count()));
    common.products = by_genotype.products = raw;
    group_.resize(columns_.columns());
    clear_group();
  }

  void accumulate(const Worker& worker) {
    for (const std::vector<SamplePlace>& group : model_.groups) {
      worker.stop_if_cancelled();
      const auto size = static_cast<int>(group.size());
      for (int first = 0; first < size; first += kChunkRows) {
        add_rows(&group[first], std::min(kChunkRows, size - first));
      }
      close_group();
    }
  }

  Pack<double> rows{};
  Detrended common;       // one trend for all genotypes
  Detrended by_genotype;  // one for each
  Packs<double> raw;

 private:
  // Few enough for the columns to stay in the fastest cache.
  static constexpr int kChunkRows = 8;

  void add_rows(const SamplePlace* places, int count) {
    for (int row = 0; row < count; ++row) fill_row(row, places[row].individual, places[row].slot);
    for (int a = 0; a < columns_.columns(); ++a) {
      for (int b = 0; b <= a; ++b) group_.row(a)[b] += dot(columns_[a], columns_[b], count);
    }
  }

  QTLMECH_INLINE void fill_row(int row, int i, int slot) {
    Pack<double> used = all_lanes<double>(1);
    for (const BlockValues& trait : traits_) {
      for (int lag = 0; !trait.complete() && lag <= model_.lags; ++lag) {
        used *= trait.observed(i, slot - lag);
      }
    }
    rows += used;

    const double* basis = samples_.basis_at(i, slot);
    int column = 0;
    for (int j = 0; j < model_.covariates.count; ++j) {
      const double covariate = model_.covariates.values[j * samples_.individuals + i];
      for (int k = 0; k < samples_.terms; ++k) {
        store(columns_[column++][row], used * (covariate * basis[k]));
      }
    }
    for (int a = 0; a < model_.contrasts; ++a) {
      for (int k = 0; k < samples_.terms; ++k) {
        store(columns_[column++][row], used * genotypes_[a][i] * basis[k]);
      }
    }
    for (int trait = 0; trait < 2; ++trait) {
      for (int lag = 0; lag <= model_.lags; ++lag) {
        const Pack<double> value = used * traits_[trait].value(i, slot - lag);
        store(columns_[column + variables_.value(trait, lag)][row], value);
        for (int a = 0; lag > 0 && a < model_.contrasts; ++a) {
          store(columns_[column + variables_.by_genotype(trait, lag, a)][row],
                value * genotypes_[a][i]);
        }
      }
    }
  }

  // Fits the trends to the rows gathered so far, and adds what they leave to the totals.
  void close_group() {
    for (int term = 0; term < trend_terms_; ++term) {
      group_.factorise_row(term, group_.row(term)[term] * kPivotTolerance<double>);
    }
    common.rank += group_.rank(0, common_terms_);
    by_genotype.rank += group_.rank(0, trend_terms_);
    for (int a = 0; a < variables_.count(); ++a) {
      Pack<double>* row = group_.row(trend_terms_ + a);
      group_.solve_lower(row, 0, trend_terms_);
      for (int b = 0; b <= a; ++b) {
        const Pack<double>* other = group_.row(trend_terms_ + b);
        Pack<double> left = row[trend_terms_ + b];
        raw[triangle_index(a, b)] += left;
        for (int term = 0; term < trend_terms_; ++term) {
          if (term == common_terms_) common.products[triangle_index(a, b)] += left;
          left -= row[term] * other[term] * group_.weight(term);
        }
        by_genotype.products[triangle_index(a, b)] += left;
      }
    }
    clear_group();
  }

  void clear_group() {
    Pack<double>* entries = group_.row(0);
    for (int entry = 0; entry < triangle_size(columns_.columns()); ++entry) {
      store(entries[entry], all_lanes<double>(0));
    }
  }

  const PairModel& model_;
  const Samples& samples_;
  const std::array<BlockValues, 2>& traits_;
  const Panel<double>& genotypes_;
  PairVariables variables_;
  int common_terms_;
  int trend_terms_;
  Panel<double> columns_;
  Ldl<double> group_;
};

struct RegressionFit {
  Pack<double> log_residual;
  Pack<double> rank;
};

inline RegressionFit regress(int response, std::vector<int> variables, const Detrended& detrended,
                             const Packs<double>& raw) {
  const auto predictors = static_cast<int>(variables.size());
  variables.push_back(response);
  Ldl<double> factors;
  factors.resize(predictors + 1);
  for (int a = 0; a <= predictors; ++a) {
    for (int b = 0; b <= a; ++b) {
      store(factors.row(a)[b], detrended.products[triangle_index(variables[a], variables[b])]);
    }
    factors.factorise_row(
        a, raw[triangle_index(variables[a], variables[a])] * kPivotTolerance<double>);
  }
  const Pack<double> least =
      raw[triangle_index(response, response)] * kPerfectFit + std::numeric_limits<double>::min();
  return {log(max(factors.row(predictors)[predictors], least)),
          detrended.rank + factors.rank(0, predictors)};
}

// Static data with X replaced by m + r (X - m), where m is its fit on genotype and covariates.
inline Detrended with_reliable_x(const PairProducts& products, double reliability) {
  Detrended shrunk = products.common;
  const Packs<double>& residual = products.by_genotype.products;
  shrunk.products[triangle_index(1, 0)] -= residual[triangle_index(1, 0)] * (1 - reliability);
  shrunk.products[triangle_index(1, 1)] -=
      residual[triangle_index(1, 1)] * (1 - reliability * reliability);
  return shrunk;
}

// Fills the BICs and LODs of one trait. Returns 1 in the lanes that can be trusted.
inline Pack<double> score_trait(const PairModel& model, const PairProducts& products, int trait,
                                const Pack<double>& scale, Packs<double>& results) {
  const PairVariables variables{model.lags, model.contrasts};
  const int response = variables.value(trait, 0);
  std::array<RegressionFit, kRegressions> fits{};
  for (const Regression regression : {kOwn, kGenetic, kDependent, kPartial}) {
    const bool genetic = regression == kGenetic || regression == kPartial;
    fits[regression] = regress(response, variables.predictors(trait, regression),
                               genetic ? products.by_genotype : products.common, products.raw);
  }
  const Pack<double> rows = max(products.rows, all_lanes<double>(1));
  const Pack<double> factor = rows / (2 * M_LN10);
  results[trait == 0 ? kLod : kLodOfX] =
      factor * (fits[kOwn].log_residual - fits[kGenetic].log_residual);
  if (trait == 0) {
    results[kConditionalLod] =
        factor * (fits[kDependent].log_residual - fits[kPartial].log_residual);
    if (model.reliability < 1) {
      fits[kDependent] = regress(response, variables.predictors(trait, kDependent),
                                 with_reliable_x(products, model.reliability), products.raw);
    }
  }

  const Pack<double> log_rows = log(rows);
  const Pack<double> log_units =
      2 * log(max(scale, all_lanes<double>(std::numeric_limits<double>::min())));
  for (int regression = 0; regression < kRegressions; ++regression) {
    const Pack<double> log_variance = fits[regression].log_residual + log_units - log_rows;
    results[trait * kRegressions + regression] =
        rows * (log_variance + (std::log(2 * M_PI) + 1)) + log_rows * (fits[regression].rank + 1);
  }
  const int own = triangle_index(response, response);
  const Pack<double> varies =
      is_positive(products.common.products[own] - products.raw[own] * kPivotTolerance<double>);
  return varies * is_positive(products.rows - fits[kPartial].rank) *
         is_positive(products.by_genotype.rank - products.common.rank);
}

inline void fit_pairs(const PairModel& model, const std::vector<Pair>& pairs,
                      const Worker& worker) {
  const std::array<BlockValues, 2> traits{BlockValues(model.traits, members(pairs, &Pair::y)),
                                          BlockValues(model.traits, members(pairs, &Pair::x))};
  const Panel<double> genotypes =
      by_lane(members(pairs, &Pair::design), model.covariates.individuals, model.contrasts);
  PairProducts products(model, traits, genotypes);
  products.accumulate(worker);

  Packs<double> results(kPairResults);
  const Pack<double> testable = score_trait(model, products, 0, traits[0].scale(), results) *
                                score_trait(model, products, 1, traits[1].scale(), results);
  for (int lane = 0; lane < static_cast<int>(pairs.size()); ++lane) {
    for (int result = 0; result < kRows; ++result) {
      pairs[lane].results[result] =
          testable[lane] > 0 ? results[result][lane] : std::numeric_limits<double>::quiet_NaN();
    }
    pairs[lane].results[kRows] = products.rows[lane];
  }
}

}  // namespace qtlmech::QTLMECH_ISA
