// Matrices of packs, with a row per individual.
#pragma once

#include "core/support/pack.h"

namespace qtlmech::QTLMECH_ISA {

// Several numbers per individual, stored number by number.
template <class T>
class Panel {
 public:
  Panel() = default;
  Panel(int individuals, int columns) { resize(individuals, columns); }

  void resize(int individuals, int columns) {
    individuals_ = individuals;
    columns_ = columns;
    packs_.resize(std::size_t{1} * individuals * columns);
  }

  [[nodiscard]] int individuals() const { return individuals_; }
  [[nodiscard]] int columns() const { return columns_; }
  QTLMECH_INLINE Pack<T>* operator[](int column) {
    return packs_.data() + std::ptrdiff_t{column} * individuals_;
  }
  QTLMECH_INLINE const Pack<T>* operator[](int column) const {
    return packs_.data() + std::ptrdiff_t{column} * individuals_;
  }

 private:
  int individuals_ = 0;
  int columns_ = 0;
  Packs<T> packs_;
};

template <class T>
Panel<T> convert(const Panel<double>& from) {
  Panel<T> to(from.individuals(), from.columns());
  for (int column = 0; column < from.columns(); ++column) {
    for (int i = 0; i < from.individuals(); ++i) store(to[column][i], convert<T>(from[column][i]));
  }
  return to;
}

template <class T>
Panel<T> in_all_lanes(const Covariates& covariates) {
  Panel<T> design(covariates.individuals, covariates.count);
  for (std::size_t at = 0; at < covariates.values.size(); ++at) {
    store(design[0][at], all_lanes<T>(static_cast<T>(covariates.values[at])));
  }
  return design;
}

// Makes `values` orthogonal to the first `count` columns of an orthonormal panel, and of unit
// length; or zero, if no more than `floor` is left of its squared length. Returns 1 or 0
// accordingly.
template <class T>
Pack<T> orthonormalise(Pack<T>* values, const Panel<T>& basis, int count, const Pack<T>& floor) {
  const int rows = basis.individuals();
  for (int column = 0; column < count; ++column) {
    const Pack<T> overlap = dot(values, basis[column], rows);
    for (int i = 0; i < rows; ++i) values[i] -= basis[column][i] * overlap;
  }
  const Pack<T> scale = sqrt(inverse_above(dot(values, values, rows), floor));
  for (int i = 0; i < rows; ++i) values[i] *= scale;
  return is_positive(scale);
}

// One individuals-by-columns matrix per lane. With fewer, they are repeated.
inline Panel<double> by_lane(const std::vector<const double*>& matrices, int individuals,
                             int columns) {
  Panel<double> panel(individuals, columns);
  for (int lane = 0; lane < kLanes; ++lane) {
    const double* values = matrices[lane % matrices.size()];
    for (int at = 0; at < individuals * columns; ++at) panel[0][at][lane] = values[at];
  }
  return panel;
}

}  // namespace qtlmech::QTLMECH_ISA
