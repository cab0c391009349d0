// Polynomial curves with AR(1) errors, by generalised least squares over the observed values.
#pragma once

#include "core/scan/lanes/block_values.h"
#include "core/scan/lanes/scores.h"
#include "core/support/minimise_lanes.h"

namespace qtlmech::QTLMECH_ISA {

// The autocorrelation on a scale `theta`, along which the likelihood changes evenly.
class CorrelationScale {
 public:
  explicit CorrelationScale(const Samples& samples)
      : even_(samples.evenly_spaced),
        shortest_gap_(*std::min_element(samples.gap_lengths.begin(), samples.gap_lengths.end())) {}

  [[nodiscard]] double correlation(double theta, double gap) const {
    return even_ ? std::tanh(theta) : std::exp(-gap * std::exp(-2 * theta));
  }

  [[nodiscard]] double independent() const {
    return even_ ? 0 : -std::numeric_limits<double>::infinity();
  }
  [[nodiscard]] double lowest() const { return even_ ? -highest() : theta_of(1e-9, shortest_gap_); }
  [[nodiscard]] double highest() const { return theta_of(1 - 1e-6, 1); }
  // Below this the likelihood of uneven times is too flat to show which way it falls.
  [[nodiscard]] double lowest_with_slope() const {
    return even_ ? lowest() : theta_of(0.02, shortest_gap_);
  }

 private:
  [[nodiscard]] double theta_of(double correlation, double gap) const {
    return even_ ? std::atanh(correlation) : -std::log(-std::log(correlation) / gap) / 2;
  }

  bool even_;
  double shortest_gap_;
};

// With complete data on one grid, all individuals have the same information. It can then be
// folded into the scores, which leaves equal weights and one response per term.
enum class Information { kFoldIfCommon, kPerIndividual };

class Curves {
 public:
  Curves(BlockValues values, const Worker& worker)
      : values_(std::move(values)),
        samples_(values_.samples()),
        scale_(samples_),
        worker_(worker),
        decays_(samples_.gap_lengths.size()),
        carries_(samples_.slots),
        precisions_(samples_.slots),
        weighted_basis_(samples_.slots, samples_.terms),
        carried_basis_(samples_.terms),
        innovations_(samples_.slots),
        own_information_(triangle_size(samples_.terms)) {}

  BlockValues& values() { return values_; }
  [[nodiscard]] const BlockValues& values() const { return values_; }
  [[nodiscard]] const CorrelationScale& scale() const { return scale_; }

  [[nodiscard]] Pack<double> rho(const Pack<double>& theta) const {
    Pack<double> rho;
    for (int lane = 0; lane < kLanes; ++lane) rho[lane] = scale_.correlation(theta[lane], 1);
    return rho;
  }

  // Fills the scores at theta. Returns the mean, over observations, of log |R|.
  Pack<double> weigh(const Pack<double>& theta, Information information, Scores<double>& scores) {
    worker_.stop_if_cancelled();
    const int individuals = samples_.individuals;
    const bool alike = values_.complete() && samples_.on_grid;
    const bool fold = alike && information == Information::kFoldIfCommon;
    scores.terms = fold ? 1 : samples_.terms;
    scores.values.resize(individuals, samples_.terms);
    scores.information.resize(individuals, fold ? 0 : triangle_size(samples_.terms));
    scores.total = all_lanes<double>(0);
    set_decays(theta);

    Pack<double> log_determinant = all_lanes<double>(0);
    Pack<double> own_log_determinant = log_determinant;
    for (int i = 0; i < individuals; ++i) {
      if (i == 0 || !alike) store(own_log_determinant, whiten_basis(i));
      if (i == 0 && fold) fold_information();
      log_determinant += own_log_determinant;
      add_scores(i, scores);
      for (int entry = 0; entry < scores.information.columns(); ++entry) {
        store(scores.information[entry][i], own_information_[entry]);
      }
    }
    return log_determinant / max(values_.observations(), all_lanes<double>(1));
  }

  // The maximum-likelihood theta when each column of the design has a curve.
  Pack<double> fit_theta(const Panel<double>& design, Information information, double tolerance) {
    if (samples_.slots == 1) return all_lanes<double>(scale_.independent());
    return minimise_lanes(scale_.lowest(), scale_.highest(), tolerance,
                          [&](const Pack<double>& theta) {
                            const Pack<double> log_determinant = weigh(theta, information, scores_);
                            fit_.fit(scores_, design);
                            return fit_.log_residual(scores_) + log_determinant;
                          });
  }

  // Replaces the values by their residuals.
  void subtract_fit(const Pack<double>& theta, const Panel<double>& design) {
    weigh(theta, Information::kPerIndividual, scores_);
    fit_.fit(scores_, design);
    for (int i = 0; i < samples_.individuals; ++i) {
      for (int k = 0; k < samples_.terms; ++k) {
        const Pack<double> coefficient = fit_.coefficient_of(i, design, 0, k, samples_.terms);
        for (int slot = 0; slot < samples_.slots; ++slot) {
          values_.value(i, slot) -=
              coefficient * samples_.basis_at(i, slot)[k] * values_.observed(i, slot);
        }
      }
    }
    values_.clear_rounding_error();
  }

 private:
  void set_decays(const Pack<double>& theta) {
    for (std::size_t gap = 0; gap < decays_.size(); ++gap) {
      for (int lane = 0; lane < kLanes; ++lane) {
        decays_[gap][lane] = scale_.correlation(theta[lane], samples_.gap_lengths[gap]);
      }
    }
  }

  // Given the last observed value, an AR(1) value is `carry` times it plus an independent
  // innovation. This prepares individual i's innovations, and returns log |R_i|.
  Pack<double> whiten_basis(int i) {
    // A product of more variances than this could underflow.
    constexpr int kSlotsPerLog = 16;
    const Pack<double> ones = all_lanes<double>(1);
    Pack<double> carry = all_lanes<double>(0);
    Pack<double> determinant = ones;
    Pack<double> log_determinant = all_lanes<double>(0);
    for (Pack<double>& entry : own_information_) store(entry, all_lanes<double>(0));
    for (int slot = 0; slot < samples_.slots; ++slot) {
      const Pack<double>& observed = values_.observed(i, slot);
      carry *= decays_[samples_.gaps[values_.index(i, slot)]];
      const Pack<double> variance = 1 - carry * carry * observed;
      store(carries_[slot], carry);
      store(precisions_[slot], observed / variance);
      determinant *= variance;
      if ((slot + 1) % kSlotsPerLog == 0 || slot + 1 == samples_.slots) {
        log_determinant += log(determinant);
        store(determinant, ones);
      }
      add_information(i, slot);
      store(carry, if_equal(observed, 0, carry, ones));
    }
    return log_determinant;
  }

  QTLMECH_INLINE void add_information(int i, int slot) {
    const double* basis = samples_.basis_at(i, slot);
    Pack<double>* entry = own_information_.data();
    for (int k = 0; k < samples_.terms; ++k) {
      const Pack<double> innovation = basis[k] - carries_[slot] * carried_basis_[k];
      store(weighted_basis_[k][slot], innovation * precisions_[slot]);
      for (int l = 0; l <= k; ++l) *entry++ += innovation * weighted_basis_[l][slot];
      store(carried_basis_[k],
            if_equal(values_.observed(i, slot), 0, carried_basis_[k], all_lanes<double>(basis[k])));
    }
  }

  void fold_information() {
    const int terms = samples_.terms;
    Ldl<double> factors;
    factors.resize(terms);
    std::copy(own_information_.begin(), own_information_.end(), factors.row(0));
    for (int k = 0; k < terms; ++k) {
      factors.factorise_row(k, factors.row(k)[k] * kPivotTolerance<double>);
    }
    Packs<double> row(terms);
    for (int slot = 0; slot < samples_.slots; ++slot) {
      for (int k = 0; k < terms; ++k) store(row[k], weighted_basis_[k][slot]);
      factors.solve_lower(row.data(), 0, terms);
      for (int k = 0; k < terms; ++k) {
        store(weighted_basis_[k][slot], row[k] * sqrt(factors.weight(k)));
      }
    }
  }

  QTLMECH_INLINE void add_scores(int i, Scores<double>& scores) {
    Pack<double> last = all_lanes<double>(0);
    Pack<double> total = all_lanes<double>(0);
    for (int slot = 0; slot < samples_.slots; ++slot) {
      const Pack<double>& value = values_.value(i, slot);
      const Pack<double> innovation = value - carries_[slot] * last;
      store(innovations_[slot], innovation);
      total += innovation * innovation * precisions_[slot];
      store(last, if_equal(values_.observed(i, slot), 0, last, value));
    }
    scores.total += total;
    for (int k = 0; k < samples_.terms; ++k) {
      store(scores.values[k][i], dot(weighted_basis_[k], innovations_.data(), samples_.slots));
    }
  }

  BlockValues values_;
  Scores<double> scores_;
  LinearFit<double> fit_;
  const Samples& samples_;
  CorrelationScale scale_;
  const Worker& worker_;
  Packs<double> decays_;  // the correlation over each distinct gap

  // For the individual in hand:
  Packs<double> carries_;
  Packs<double> precisions_;
  Panel<double> weighted_basis_;
  Packs<double> carried_basis_;
  Packs<double> innovations_;
  Packs<double> own_information_;
};

}  // namespace qtlmech::QTLMECH_ISA
