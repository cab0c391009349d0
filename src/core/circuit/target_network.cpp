#include "core/circuit/target_network.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "core/circuit/circuit.h"

namespace qtlmech {
namespace {

// Keeps an edge between uncorrelated genes from breaking the circuit.
constexpr double kLeastCorrelation = 1e-3;

// A locus is joined to its candidates by this many times the largest conductance.
constexpr double kLocusStiffness = 1e4;

// Over the individuals that have both values; NaN if they are too few, or do not vary.
double pairwise_correlation(const Eigen::Ref<const Eigen::VectorXd>& one,
                            const Eigen::Ref<const Eigen::VectorXd>& other) {
  const double complete = one.dot(other);
  if (!std::isnan(complete)) return complete;
  const auto absent = (one + other).array().isNaN().eval();
  const auto count = static_cast<double>(absent.size() - absent.count());
  const auto centred = [&](const auto& values) -> Eigen::VectorXd {
    return absent.select(0, values.array() - absent.select(0, values.array()).sum() / count);
  };
  const Eigen::VectorXd x = centred(one);
  const Eigen::VectorXd y = centred(other);
  if (count < 3 || std::min(x.norm(), y.norm()) < 1e-10) return NAN;
  return x.dot(y) / (x.norm() * y.norm());
}

double median_of(std::vector<double> values) {
  const auto upper = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), upper, values.end());
  return values.size() % 2 == 1 ? *upper : (*upper + *std::max_element(values.begin(), upper)) / 2;
}

std::vector<double> correlations_with(const Interactome& interactome, int target) {
  std::vector<double> correlations(interactome.genes(), NAN);
  std::vector<double> known;
  for (int gene = 0; gene < interactome.genes() && interactome.columns[target] != kAbsent; ++gene) {
    if (gene == target || interactome.columns[gene] == kAbsent) continue;
    correlations[gene] =
        std::abs(pairwise_correlation(interactome.expression.col(interactome.columns[gene]),
                                      interactome.expression.col(interactome.columns[target])));
    if (!std::isnan(correlations[gene])) known.push_back(correlations[gene]);
  }
  const double median = known.empty() ? 1 : median_of(known);
  for (double& value : correlations) {
    value = std::isnan(value) ? median : value;
    value = std::max(value, kLeastCorrelation);
  }
  correlations[target] = 1;
  return correlations;
}

}  // namespace

TargetNetwork::TargetNetwork(const Interactome& interactome, int target)
    : target_(target), correlations_(correlations_with(interactome, target)) {
  const std::vector<Wire> wires = weigh(interactome.edges);
  distances_ = distances(steps_along(wires, genes(), Heading::kUpstream), {target});
  for (int edge = 0; edge < static_cast<int>(wires.size()); ++edge) {
    if (wires[edge].conductance == 0 || !is_reached_from(wires[edge].to)) continue;
    wires_.push_back(wires[edge]);
    edges_.push_back(edge);
  }
}

std::vector<Wire> TargetNetwork::weigh(std::vector<Wire> edges) const {
  for (Wire& wire : edges) {
    // Only a transcription factor can change the target's expression, and the path ends there.
    const bool cut = wire.from == target_ || (wire.to == target_ && !wire.diode);
    wire.conductance *= cut ? 0 : (correlations_[wire.from] + correlations_[wire.to]) / 2;
  }
  return edges;
}

bool TargetNetwork::is_reached_from(const Locus& locus) const {
  return std::any_of(locus.candidates.begin(), locus.candidates.end(),
                     [this](int gene) { return is_reached_from(gene); });
}

std::vector<double> TargetNetwork::currents(const std::vector<Locus>& loci,
                                            const Worker& worker) const {
  Circuit circuit{genes(), wires_, {}, target_};
  double largest = 0;
  for (const Wire& wire : wires_) largest = std::max(largest, wire.conductance);
  double injected = 0;
  for (const Locus& locus : loci) {
    if (locus.current == 0 || !is_reached_from(locus)) continue;
    injected += locus.current;
    const int source = circuit.nodes++;
    circuit.sources.push_back({source, locus.current});
    for (const int gene : locus.candidates) {
      circuit.wires.push_back({source, gene, kLocusStiffness * largest, true});
    }
  }
  std::vector<double> currents = solve_circuit(circuit, worker);
  currents.resize(wires_.size());
  // What the solver cannot tell from nothing must give no direction and no route.
  for (double& current : currents) {
    current = std::abs(current) > kCurrentTolerance * injected ? current : 0;
  }
  return currents;
}

}  // namespace qtlmech
