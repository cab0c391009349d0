// The regression y ~ covariates + x + g + g:x over samples, one per lane, apart from its y.
//
// A genotype belongs to an individual, so all that it multiplies is first summed over the
// individual's samples. A sample's place is individual * slots + slot.
#pragma once

#include "core/scan/lanes/projection.h"

namespace qtlmech::QTLMECH_ISA {

template <class T>
class InteractionDesign {
 public:
  // `terms` has the columns 1 and x, and is zero at samples that are not used.
  InteractionDesign(Panel<T> terms, Workspace<T>& workspace)
      : terms_(std::move(terms)),
        workspace_(workspace),
        samples_(workspace.model.traits.samples),
        contrasts_(workspace.model.contrasts) {
    build_null_basis();
    const int count = terms_.columns();
    summed_.resize(samples_.individuals, triangle_size(count) + count * null_basis_.columns());
    for (int k = 0; k < count; ++k) {
      for (int l = 0; l <= k; ++l)
        sum_by_individual(terms_[k], terms_[l], summed_[triangle_index(k, l)]);
      for (int j = 0; j < null_basis_.columns(); ++j) {
        sum_by_individual(terms_[k], null_basis_[j], summed_[overlap_column(k, j)]);
      }
      floors_.push_back(dot(terms_[k], terms_[k], terms_.individuals()) *
                        (kPivotTolerance<T> / static_cast<T>(samples_.individuals)));
    }
    labelled_ = summed_;
    factors_.resize(count * contrasts_);
  }

  [[nodiscard]] const Panel<T>& terms() const { return terms_; }
  // Orthonormal: the covariates, then x. Redundant columns are zero.
  [[nodiscard]] const Panel<T>& null_basis() const { return null_basis_; }

  void relabel(const Relabelling& labels) { relabel_rows(summed_, labels, labelled_); }

  void sum_by_individual(const Pack<T>* a, const Pack<T>* b, Pack<T>* sums) const {
    for (int i = 0; i < samples_.individuals; ++i, a += samples_.slots, b += samples_.slots) {
      store(sums[i], dot(a, b, samples_.slots));
    }
  }

  // Fills workspace.sums for factorise() and overlap().
  void sum_over(const Segment& segment) {
    workspace_.worker.stop_if_cancelled();
    const SegmentSums<T> sums(segment, samples_.individuals);
    Panel<T>& out = workspace_.sums;
    out.resize(kMaxSegmentSteps, square_column(contrasts_, 0, 0));
    for (int a = 0; a < contrasts_; ++a) {
      for (int column = 0; column < labelled_.columns(); ++column) {
        sums.contrast(a, labelled_[column], StoreIn<T>{out[column * contrasts_ + a]});
      }
      for (int entry = 0; entry < triangle_size(terms_.columns()); ++entry) {
        for (int b = 0; b <= a; ++b) {
          sums.plain_product(a, b, labelled_[entry], out[entry * contrasts_ + a], 1,
                             out[square_column(a, b, entry)]);
        }
      }
    }
    scale_ = sums.scale();
  }

  // Contrast a times term k, against column j of the null basis.
  [[nodiscard]] QTLMECH_INLINE const Pack<T>& overlap(int k, int a, int j, int step) const {
    return workspace_.sums[overlap_column(k, j) * contrasts_ + a][step];
  }

  // The marker's normal equations after the null model: first g, then g:x.
  const Ldl<T>& factorise(int step) {
    for (int k = 0, row = 0; k < terms_.columns(); ++k) {
      for (int a = 0; a < contrasts_; ++a, ++row) {
        for (int column = 0, l = 0, b = 0; column <= row; ++column) {
          Pack<T> entry = workspace_.sums[square_column(a, b, triangle_index(k, l))][step];
          for (int j = 0; j < null_basis_.columns(); ++j) {
            entry -= overlap(k, a, j, step) * overlap(l, b, j, step);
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
  [[nodiscard]] int overlap_column(int k, int j) const {
    return triangle_size(terms_.columns()) + k * null_basis_.columns() + j;
  }

  [[nodiscard]] int square_column(int a, int b, int entry) const {
    return labelled_.columns() * contrasts_ +
           triangle_index(a, b) * triangle_size(terms_.columns()) + entry;
  }

  void build_null_basis() {
    const Modifiers& modifiers = workspace_.model.modifiers;
    const int places = terms_.individuals();
    const int crossed = modifiers.crossed_covariates;
    null_basis_.resize(places, modifiers.covariates + (terms_.columns() - 1) * crossed);
    for (int k = 0, column = 0; k < terms_.columns(); ++k) {
      for (int j = 0; j < (k == 0 ? modifiers.covariates : crossed); ++j, ++column) {
        const double* covariate = modifiers.covariate_values + std::ptrdiff_t{j} * places;
        for (int at = 0; at < places; ++at) {
          store(null_basis_[column][at], terms_[k][at] * static_cast<T>(covariate[at]));
        }
        Pack<T>* values = null_basis_[column];
        orthonormalise(values, null_basis_, column,
                       dot(values, values, places) * kPivotTolerance<T>);
      }
    }
  }

  Panel<T> terms_;
  Workspace<T>& workspace_;
  const Samples& samples_;
  int contrasts_;
  Panel<T> null_basis_;
  Panel<T> summed_;  // products of terms, then of terms and the null basis
  Panel<T> labelled_;
  Packs<T> floors_;
  T scale_ = 1;
  Ldl<T> factors_;
};

}  // namespace qtlmech::QTLMECH_ISA
