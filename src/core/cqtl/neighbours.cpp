#include "core/cqtl/neighbours.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <tuple>

namespace qtlmech::cqtl {
namespace {

constexpr std::size_t kMostNeighbours = 64;
constexpr double kLeastCorrelation = 0.125 + 0x1p-20;  // which no small design hits exactly

}  // namespace

Neighbours::Neighbours(const Model& model)
    : model_(model),
      directions_(model.design(model.predictors)),
      lists_(model.terms()),
      found_(model.terms()) {
  for (int term = 0; term < model.terms(); ++term) {
    directions_.col(term) *= model.varies[term] ? 1 / directions_.col(term).norm() : 0;
  }
}

const std::vector<Neighbour>& Neighbours::of(int term) {
  std::call_once(found_[term], [&] { lists_[term] = find(term); });
  return lists_[term];
}

std::vector<Neighbour> Neighbours::find(int term) const {
  std::vector<Neighbour> all;
  for (int other = 0; other < directions_.cols(); ++other) {
    const double product =
        model_.dot(&directions_(0, other), &directions_(0, term), {0, model_.individuals()});
    if (other == term || std::abs(product) < kLeastCorrelation) continue;
    // Rounded, so that the last digits of the data cannot reorder tied markers.
    const double correlation = std::round(0x1p24 * std::abs(product)) * 0x1p-24;
    const double square = correlation * correlation;
    all.push_back({other, correlation, square / (1.1 - square)});
  }
  // Of many tied markers the nearest are kept, which then keep this one in turn.
  const auto rank = [term](const Neighbour& other) {
    return std::make_tuple(-other.correlation, std::abs(other.term - term), other.term);
  };
  const auto end = all.begin() + static_cast<std::ptrdiff_t>(std::min(all.size(), kMostNeighbours));
  std::partial_sort(all.begin(), end, all.end(),
                    [&](const Neighbour& a, const Neighbour& b) { return rank(a) < rank(b); });
  std::vector<Neighbour> closest(all.begin(), end);
  double total = 0;
  for (const Neighbour& other : closest) total += other.chance;
  for (Neighbour& other : closest) other.chance /= total;
  return closest;
}

}  // namespace qtlmech::cqtl
