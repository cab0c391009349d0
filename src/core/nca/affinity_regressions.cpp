#include "core/nca/affinity_regressions.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <Eigen/Core>

namespace qtlmech {
namespace {

using Eigen::Index;
using Eigen::VectorXd;
using VectorView = Eigen::Map<const VectorXd>;

// As in lm(): a column is redundant when less than this share of its length is its own.
constexpr double kRankTolerance = 1e-7;
// An activity that copies a gene leaves only what the fit's tolerance allows.
constexpr double kExactFit = 1e-4;
// With fewer residual degrees of freedom, single precision cannot tell chance from a perfect fit.
constexpr int kLeastResidualDf = 5;

class Basis {
 public:
  // Whether the column had a part of its own.
  bool add(VectorXd column, double tolerance = kRankTolerance) {
    const double length = column.norm();
    column = residual_of(std::move(column));
    if (column.norm() <= tolerance * length) return false;
    columns_.emplace_back(column.normalized());
    return true;
  }

  [[nodiscard]] VectorXd residual_of(VectorXd column) const {
    for (const VectorXd& earlier : columns_) column -= earlier.dot(column) * earlier;
    return column;
  }

  void append_coordinates(const VectorView& column, std::vector<double>& coordinates) const {
    for (const VectorXd& own : columns_) coordinates.push_back(own.dot(column));
  }

  [[nodiscard]] int size() const { return static_cast<int>(columns_.size()); }

  [[nodiscard]] std::vector<double> values(int first, int end) const {
    std::vector<double> all;
    for (int column = first; column < end; ++column) {
      all.insert(all.end(), columns_[column].data(),
                 columns_[column].data() + columns_[column].size());
    }
    return all;
  }

 private:
  std::vector<VectorXd> columns_;
};

// A test only needs each individual's products of the terms with other columns. These stay the
// same when its samples are projected on its own terms, which leaves as many rows as terms.
void condense(AffinityRegression& regression, const Samples& samples) {
  const Index places = Index{samples.individuals} * samples.slots;
  const std::vector<double> terms = regression.term_values;
  std::vector<Basis> bases(samples.individuals);
  for (Index first = 0; first < regression.terms * places; first += samples.slots) {
    bases[first % places / samples.slots].add(VectorView(&terms[first], samples.slots));
  }
  for (std::vector<double>* values :
       {&regression.term_values, &regression.null_basis, &regression.residuals}) {
    std::vector<double> condensed;
    for (Index first = 0; first < static_cast<Index>(values->size()); first += samples.slots) {
      const std::size_t end = condensed.size() + regression.terms;
      bases[first % places / samples.slots].append_coordinates(
          VectorView(&(*values)[first], samples.slots), condensed);
      condensed.resize(end);
    }
    *values = std::move(condensed);
  }
  regression.slots = regression.terms;
}

std::optional<AffinityRegression> regression_of(const Model& model, int gene,
                                                const std::vector<int>& tested) {
  const Samples& samples = model.traits.samples;
  const Modifiers& modifiers = model.modifiers;
  const auto places = static_cast<Index>(samples.rows.size());
  VectorXd used = VectorXd::Zero(places);
  VectorXd values = used;
  for (Index at = 0; at < places; ++at) {
    const int row = samples.rows[at];
    if (row < 0 || std::isnan(model.traits.column(gene)[row])) continue;
    used[at] = 1;
    values[at] = model.traits.column(gene)[row];
  }
  const auto column = [&](const double* matrix, int index) -> VectorXd {
    return VectorView(matrix + index * places, places).cwiseProduct(used);
  };

  Basis null;
  for (int j = 0; j < modifiers.covariates; ++j) null.add(column(modifiers.covariate_values, j));
  Basis guards;
  guards.add(used);
  for (const int modifier : model.affinities.links.of_gene[gene]) {
    null.add(column(modifiers.values, modifier));
    if (modifier >= model.affinities.links.regulators)
      guards.add(column(modifiers.values, modifier));
  }
  Basis terms;
  terms.add(used);
  for (const int regulator : tested) {
    const VectorXd activity = column(modifiers.values, regulator);
    // Within a genotype, only this part varies. Permuted classes must see the same outliers in it.
    const VectorXd varying = guards.residual_of(activity);
    if (varying.norm() > kRankTolerance * activity.norm()) terms.add(varying);
    if (!model.affinities.joint) null.add(activity.cwiseAbs2());
    for (int j = 1; j < modifiers.crossed_covariates; ++j) {
      null.add(activity.cwiseProduct(column(modifiers.covariate_values, j)));
    }
  }
  const int rank = null.size();
  const auto observations = static_cast<int>(used.sum());
  if (terms.size() < 2 || observations - rank - terms.size() * model.contrasts < kLeastResidualDf ||
      !null.add(values - used * (values.sum() / observations), kExactFit)) {
    return std::nullopt;
  }
  const Eigen::Map<const Eigen::MatrixXd> slots(used.data(), samples.slots, samples.individuals);
  std::vector<double> term_values = terms.values(0, terms.size());
  std::copy_n(used.data(), places, term_values.begin());
  return AffinityRegression{samples.slots,
                            terms.size(),
                            rank,
                            std::move(term_values),
                            null.values(0, rank),
                            null.values(rank, rank + 1),
                            static_cast<int>(slots.colwise().maxCoeff().sum()),
                            observations};
}

}  // namespace

std::vector<AffinityRegression> affinity_regressions(const Model& model, int trait) {
  const Links& links = model.affinities.links;
  std::vector<AffinityRegression> regressions;
  const auto add = [&](int gene, const std::vector<int>& tested) {
    std::optional<AffinityRegression> regression = regression_of(model, gene, tested);
    if (!regression) return;
    if (regression->slots > regression->terms) condense(*regression, model.traits.samples);
    regressions.push_back(std::move(*regression));
  };
  if (model.method == Method::kLocalAffinity) {
    const MarkerRange markers = model.affinities.tested_markers[trait];
    std::vector<int> tested = links.of_gene[trait];
    const auto only_adjusts = [&](int column) { return column >= links.regulators; };
    tested.erase(std::remove_if(tested.begin(), tested.end(), only_adjusts), tested.end());
    if (markers.first < markers.end) add(trait, tested);
    return regressions;
  }
  for (int gene = 0; gene < links.genes(); ++gene) {
    const std::vector<int>& own = links.of_gene[gene];
    if (std::find(own.begin(), own.end(), trait) != own.end()) add(gene, {trait});
  }
  return regressions;
}

}  // namespace qtlmech
