// InteractionDesign's sums for one x and one sample per individual, arranged to stay in registers.
//
// It takes one vector of lanes at a time, and walks several columns at once. Results come in packs
// whose parts are consecutive steps.
#pragma once

#include "core/scan/lanes/interaction_design.h"

namespace qtlmech::QTLMECH_ISA {

template <class T, int kContrasts>
class SlopeWalk {
 public:
  using Vector = typename Pack<T>::Vector;
  static constexpr int kParts = Pack<T>::kParts;

  SlopeWalk() : equations_((kMaxSegmentSteps + kParts - 1) / kParts, kEntries + kSize) {
    factors_.resize(kSize);
  }

  // Individual i takes, in lane l, the values of sources[i * kLanes + l].
  void load(const AffinityRegression& regression, const int* sources, int individuals) {
    width_ = kHead + regression.null_rank;
    values_.resize(std::size_t{1} * individuals * width_);
    rows_.resize(values_.size() / kParts + 1);
    for (std::size_t i = 0, at = 0; at < values_.size(); ++i) {
      for (const std::vector<double>* columns :
           {&regression.term_values, &regression.residuals, &regression.null_basis}) {
        for (std::size_t from = i; from < columns->size(); from += individuals) {
          values_[at++] = static_cast<T>((*columns)[from]);
        }
      }
    }
    T* to = rows_.data()->lanes();
    for (int i = 0; i < individuals;
         ++i, sources += kLanes, to += std::ptrdiff_t{width_} * kWidth) {
      for (int lane = 0; lane < kWidth; ++lane) {
        const T* from = &values_[std::size_t{1} * sources[lane] * width_];
        for (int column = 0; column < width_; ++column) to[column * kWidth + lane] = from[column];
      }
    }
    // The terms are 1 and an x of unit length.
    floors_ = {kPivotTolerance<T> * static_cast<T>(regression.observations), kPivotTolerance<T>};
  }

  // Calls emit(step, by_g, by_gx) for every kParts steps. The segment must suit a walk.
  template <class Emit>
  void explain(const Segment& segment, Emit emit) {
    const SegmentDesigns<T>& designs = segment.designs<T>();
    sum_head(designs);
    int column = kHead;
    for (; column + kMostColumns <= width_; column += kMostColumns) {
      subtract_overlaps<kMostColumns>(designs, column);
    }
    subtract_rest<kMostColumns - 1>(designs, column);

    std::array<Pack<T>, kSize> effects;
    for (int step = 0; step < segment.steps; step += kParts) {
      QTLMECH_UNROLL
      for (int row = 0; row < kSize; ++row) {
        for (int other = 0; other <= row; ++other) {
          store(factors_.row(row)[other], equations_[triangle_index(row, other)][step / kParts]);
        }
        factors_.factorise_row(row, all_lanes<T>(floors_[row / kContrasts]));
        store(effects[row], equations_[kEntries + row][step / kParts]);
      }
      factors_.solve_lower(effects.data(), 0, kSize);
      emit(step, factors_.explained(effects.data(), 0, kContrasts),
           factors_.explained(effects.data(), kContrasts, kSize));
    }
  }

 private:
  static constexpr int kWidth = Pack<T>::kWidth;
  static constexpr int kSize = 2 * kContrasts;  // g, then g:x
  static constexpr int kEntries = triangle_size(kSize);
  // A row has 1, x and the residual, and then the null basis.
  static constexpr int kX = 1;
  static constexpr int kResidual = 2;
  static constexpr int kHead = 3;
  static constexpr int kMostColumns = (kVectorBytes == 64 ? 20 : 12) / kSize;

  [[nodiscard]] QTLMECH_INLINE Vector* by_step(int entry) {
    return reinterpret_cast<Vector*>(equations_[entry]);
  }

  // Calls visit(step, sums), where sums[a] are of g_a times each column, and those that follow of
  // g_a x times each.
  template <int kTracks, int kColumns, class Visit>
  QTLMECH_INLINE void walk_columns(const Track<T>* tracks, int first_column, Visit visit) const {
    const auto* const rows = reinterpret_cast<const Vector*>(rows_.data());
    const std::ptrdiff_t width = width_;
    const auto steps = static_cast<int>(tracks->step_ends.size());
    Vector sums[2 * kTracks][kColumns] = {};  // NOLINT(*-avoid-c-arrays)
    for (int step = 0; step < steps; ++step) {
      QTLMECH_UNROLL
      for (int a = 0; a < kTracks; ++a) {
        const Change<T>* const changes = tracks[a].changes.data();
        const int end = tracks[a].step_ends[step];
        for (int at = step == 0 ? 0 : tracks[a].step_ends[step - 1]; at < end; ++at) {
          const Vector* row = rows + changes[at].individual * width;
          const T delta = changes[at].delta;
          const Vector delta_x = row[kX] * delta;
          QTLMECH_UNROLL
          for (int j = 0; j < kColumns; ++j) {
            sums[a][j] += row[first_column + j] * delta;
            sums[kTracks + a][j] += row[first_column + j] * delta_x;
          }
        }
      }
      visit(step, sums);
    }
  }

  __attribute__((noinline)) void sum_head(const SegmentDesigns<T>& designs) {
    walk_columns<kContrasts, kHead>(designs.contrasts.data(), 0, [this](int step, auto& sums) {
      QTLMECH_UNROLL
      for (int row = 0; row < kSize; ++row) {
        QTLMECH_UNROLL
        for (int other = 0; other <= row; ++other) {
          const bool same_contrast = (row - other) % kContrasts == 0;
          by_step(triangle_index(row, other))[step] =
              same_contrast ? sums[row][other / kContrasts] : Vector{};
        }
        by_step(kEntries + row)[step] = sums[row][kResidual];
      }
    });
    for (int a = 0; a < kContrasts; ++a) {
      for (int b = 0; b <= a; ++b) add_excess(designs.excess_products[triangle_index(a, b)], a, b);
    }
  }

  void add_excess(const Track<T>& track, int a, int b) {
    if (track.changes.empty()) return;
    walk_columns<1, 2>(&track, 0, [this, a, b](int step, auto& sums) {
      by_step(triangle_index(a, b))[step] += sums[0][0];
      by_step(triangle_index(kContrasts + a, b))[step] += sums[1][0];
      if (a != b) by_step(triangle_index(kContrasts + b, a))[step] += sums[1][0];
      by_step(triangle_index(kContrasts + a, kContrasts + b))[step] += sums[1][kX];
    });
  }

  template <int kColumns>
  __attribute__((noinline)) void subtract_overlaps(const SegmentDesigns<T>& designs, int first) {
    walk_columns<kContrasts, kColumns>(designs.contrasts.data(), first,
                                       [this](int step, auto& sums) {
                                         QTLMECH_UNROLL
                                         for (int row = 0; row < kSize; ++row) {
                                           QTLMECH_UNROLL
                                           for (int other = 0; other <= row; ++other) {
                                             Vector overlap{};
                                             QTLMECH_UNROLL
                                             for (int j = 0; j < kColumns; ++j)
                                               overlap += sums[row][j] * sums[other][j];
                                             by_step(triangle_index(row, other))[step] -= overlap;
                                           }
                                         }
                                       });
  }

  template <int kColumns>
  void subtract_rest([[maybe_unused]] const SegmentDesigns<T>& designs,
                     [[maybe_unused]] int first) {
    if constexpr (kColumns > 0) {
      if (first + kColumns == width_) return subtract_overlaps<kColumns>(designs, first);
      subtract_rest<kColumns - 1>(designs, first);
    }
  }

  int width_ = 0;
  std::array<T, 2> floors_{};
  std::vector<T> values_;  // a row for each individual
  Packs<T> rows_;          // the same, with a vector of lanes for each value
  Panel<T> equations_;     // the triangle of the normal equations, then their right side
  Ldl<T> factors_;
};

}  // namespace qtlmech::QTLMECH_ISA
