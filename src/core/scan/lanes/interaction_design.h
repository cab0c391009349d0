// The regression y ~ null model + g + g:x over samples, one per lane.
//
// A genotype belongs to an individual, so all that it multiplies is first summed over the
// individual's samples. A sample's place is individual * slots + slot.
#pragma once

#include "core/scan/lanes/projection.h"

namespace qtlmech::QTLMECH_ISA {

struct StepRange {
  int first;
  int end;
};

// What g:x explains of what the smaller model leaves, unless that is rounding error.
template <class T>
QTLMECH_INLINE Pack<T> share_of(const Pack<T>& explained, const Pack<T>& left) {
  constexpr T kNegligible = std::is_same_v<T, double> ? 1e-10 : 1e-4;
  return if_greater(left, all_lanes<T>(kNegligible), explained / left, all_lanes<T>(0));
}

// Columns by place, which are zero at samples that are not used.
template <class T>
struct InteractionColumns {
  Panel<T> terms;       // 1, then x
  Panel<T> null_basis;  // orthonormal, but for redundant columns, which are zero
};

template <class T>
class InteractionDesign {
 public:
  InteractionDesign(InteractionColumns<T> columns, Workspace<T>& workspace)
      : columns_(std::move(columns)),
        workspace_(workspace),
        samples_(workspace.model.traits.samples),
        contrasts_(workspace.model.contrasts),
        summed_(samples_.individuals, 1),
        labelled_(summed_) {
    const Panel<T>& terms = columns_.terms;
    for (int k = 0; k < terms.columns(); ++k) {
      floors_.push_back(dot(terms[k], terms[k], terms.individuals()) *
                        (kPivotTolerance<T> / static_cast<T>(samples_.individuals)));
    }
    factors_.resize(terms.columns() * contrasts_);
  }

  [[nodiscard]] const Panel<T>& terms() const { return columns_.terms; }
  [[nodiscard]] const Panel<T>& null_basis() const { return columns_.null_basis; }

  // Ends the design, so that the next can use its memory.
  InteractionColumns<T> release() { return std::move(columns_); }

  void relabel(const Relabelling& labels) { labels_ = labels; }

  // Each individual's sum of a times b, under the labels. Valid until the next call.
  const Pack<T>* by_individual(const Pack<T>* a, const Pack<T>* b) {
    const int slots = terms().individuals() / samples_.individuals;
    Pack<T>* sums = summed_[0];
    if (slots == 1) {
      for (int i = 0; i < samples_.individuals; ++i) store(sums[i], a[i] * b[i]);
    } else {
      for (int i = 0; i < samples_.individuals; ++i, a += slots, b += slots) {
        store(sums[i], dot(a, b, slots));
      }
    }
    if (!labels_) return sums;
    relabel_rows(summed_, *labels_, labelled_);
    return labelled_[0];
  }

  // Calls emit(step, by_g, by_gx) with the squares of the `residuals` that g and then g:x explain.
  template <class Emit>
  void explain(const Segment& segment, StepRange steps, const Pack<T>* residuals, Emit emit) {
    // Bounds the memory of designs with many terms.
    constexpr int kMostSums = 1 << 17;
    const int window = std::max(1, kMostSums / square_column(contrasts_, 0, 0));
    const int size = terms().columns() * contrasts_;
    Packs<T>& effects = workspace_.effects;
    effects.resize(size);
    for (int first = steps.first; first < steps.end; first += window) {
      sum_over(segment, {first, std::min(first + window, steps.end)}, residuals);
      for (int step = steps_.first; step < steps_.end; ++step) {
        factorise(step);
        for (int k = 0, row = 0; k < terms().columns(); ++k) {
          for (int a = 0; a < contrasts_; ++a, ++row) {
            store(effects[row], overlap(k, a, null_basis().columns(), step));
          }
        }
        factors_.solve_lower(effects.data(), 0, size);
        emit(step, factors_.explained(effects.data(), 0, contrasts_),
             factors_.explained(effects.data(), contrasts_, size));
      }
    }
  }

  // Fills workspace.sums for factorise() and overlap(). Residuals, if any, follow the null basis.
  void sum_over(const Segment& segment, StepRange steps, const Pack<T>* residuals = nullptr) {
    steps_ = steps;
    const int needed = square_column(contrasts_, 0, 0) * (steps.end - steps.first);
    if (workspace_.sums.individuals() < needed) workspace_.sums.resize(needed, 1);
    const SegmentSums<T> sums(segment, samples_.individuals);
    for (int k = 0; k < terms().columns(); ++k) {
      workspace_.worker.stop_if_cancelled();
      for (int j = 0; j < null_basis().columns() + (residuals == nullptr ? 0 : 1); ++j) {
        const Pack<T>* column = j < null_basis().columns() ? null_basis()[j] : residuals;
        sum_contrasts(sums, by_individual(terms()[k], column), overlap_column(k, j));
      }
      for (int l = 0; l <= k; ++l) {
        sum_squares(sums, by_individual(terms()[k], terms()[l]), triangle_index(k, l));
      }
    }
    scale_ = sums.scale();
  }

  // Contrast a times term k, against column j of the null basis.
  [[nodiscard]] QTLMECH_INLINE const Pack<T>& overlap(int k, int a, int j, int step) const {
    return sums_in(overlap_column(k, j) * contrasts_ + a)[step - steps_.first];
  }

  // The marker's normal equations after the null model: first g, then g:x.
  const Ldl<T>& factorise(int step) {
    const std::ptrdiff_t stride = std::ptrdiff_t{steps_.end - steps_.first} * contrasts_;
    for (int k = 0, row = 0; k < terms().columns(); ++k) {
      for (int a = 0; a < contrasts_; ++a, ++row) {
        for (int column = 0, l = 0, b = 0; column <= row; ++column) {
          Pack<T> entry = sums_in(square_column(a, b, triangle_index(k, l)))[step - steps_.first];
          const Pack<T>* left = &overlap(k, a, 0, step);
          const Pack<T>* right = &overlap(l, b, 0, step);
          for (int j = 0; j < null_basis().columns(); ++j) {
            entry -= left[j * stride] * right[j * stride];
          }
          store(factors_.row(row)[column], entry);
          if (++b == contrasts_) b = 0, ++l;
        }
        factors_.factorise_row(row, floors_[k] * scale_);
      }
    }
    return factors_;
  }

 private:
  // The sums have, for each contrast, a column for each product of two terms and then for each
  // term and overlap. Last come the products of terms for each pair of contrasts.
  [[nodiscard]] int overlap_column(int k, int j) const {
    return triangle_size(terms().columns()) + k * (null_basis().columns() + 1) + j;
  }

  [[nodiscard]] int square_column(int a, int b, int entry) const {
    return overlap_column(terms().columns(), 0) * contrasts_ +
           triangle_index(a, b) * triangle_size(terms().columns()) + entry;
  }

  [[nodiscard]] QTLMECH_INLINE Pack<T>* sums_in(int column) const {
    return workspace_.sums[0] + std::ptrdiff_t{column} * (steps_.end - steps_.first);
  }

  void sum_contrasts(const SegmentSums<T>& sums, const Pack<T>* rows, int column) {
    for (int a = 0; a < contrasts_; ++a) {
      Pack<T>* out = sums_in(column * contrasts_ + a);
      sums.contrast(a, rows, [out, steps = steps_](int step, const Pack<T>& sum) {
        if (step >= steps.first && step < steps.end) store(out[step - steps.first], sum);
      });
    }
  }

  void sum_squares(const SegmentSums<T>& sums, const Pack<T>* rows, int entry) {
    sum_contrasts(sums, rows, entry);
    for (int a = 0; a < contrasts_; ++a) {
      for (int b = 0; b <= a; ++b) {
        const Pack<T>* linear = sums_in(entry * contrasts_ + a);
        Pack<T>* out = sums_in(square_column(a, b, entry));
        const T own = a == b ? 1 : 0;
        sums.excess_product(a, b, rows, [=, steps = steps_](int step, const Pack<T>& sum) {
          const int at = step - steps.first;
          if (at >= 0 && step < steps.end) store(out[at], sum + linear[at] * own);
        });
      }
    }
  }

  InteractionColumns<T> columns_;
  Workspace<T>& workspace_;
  const Samples& samples_;
  int contrasts_;
  T scale_ = 1;
  StepRange steps_{};
  std::optional<Relabelling> labels_;
  Panel<T> summed_;
  Panel<T> labelled_;
  Packs<T> floors_;
  Ldl<T> factors_;
};

}  // namespace qtlmech::QTLMECH_ISA
