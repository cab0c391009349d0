// Newton's method on the potentials V, which minimise sum(c drop^2) / 2 - sum(supply V), where the
// sum leaves out the diodes whose drop is negative.
#include "core/circuit/circuit.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "core/circuit/laplacian.h"
#include "core/support/members.h"

namespace qtlmech {
namespace {

// A wire between renumbered nodes. Its drop counts from the low node to the high one.
struct Branch {
  int wire;
  // -1 if the wire runs from the high node to the low one.
  float sign;
  // The sign of the drops that it blocks, or 0 for a resistor.
  float blocked_sign;
  double conductance;

  [[nodiscard]] bool conducts(double drop) const { return blocked_sign * drop <= 0; }
  [[nodiscard]] double conductance_at(double drop) const {
    return conductance * static_cast<double>(conducts(drop));
  }
  [[nodiscard]] double current(double drop) const { return conductance_at(drop) * drop; }
};

// The wires that lie on a way from a source to the ground.
std::vector<int> live_wires(const Circuit& circuit) {
  const std::vector<int> from_sources =
      distances(steps_along(circuit.wires, circuit.nodes, Heading::kDownstream),
                members(circuit.sources, &Source::node));
  const std::vector<int> to_ground =
      distances(steps_along(circuit.wires, circuit.nodes, Heading::kUpstream), {circuit.ground});
  std::vector<int> live;
  for (int index = 0; index < static_cast<int>(circuit.wires.size()); ++index) {
    const Wire& wire = circuit.wires[index];
    if (wire.conductance > 0 && wire.from != wire.to && from_sources[wire.from] != kUnreached &&
        to_ground[wire.to] != kUnreached) {
      live.push_back(index);
    }
  }
  return live;
}

// Numbers the nodes that the wires touch, the most weakly joined first. Elimination in this order
// is exact for leaves, and nearly so for the stiff wires of a locus.
std::vector<int> elimination_ranks(const Circuit& circuit, const std::vector<int>& wires) {
  std::vector<double> strength(circuit.nodes);
  for (const int index : wires) {
    const Wire& wire = circuit.wires[index];
    strength[wire.from] += wire.conductance;
    strength[wire.to] += wire.conductance;
  }
  std::vector<std::pair<double, int>> order;
  for (int node = 0; node < circuit.nodes; ++node) {
    if (strength[node] > 0) order.emplace_back(strength[node], node);
  }
  std::sort(order.begin(), order.end());
  std::vector<int> ranks(circuit.nodes, kUnreached);
  for (int rank = 0; rank < static_cast<int>(order.size()); ++rank)
    ranks[order[rank].second] = rank;
  return ranks;
}

class Newton {
 public:
  Newton(const Circuit& circuit, const Worker& worker) : worker_(worker) {
    const std::vector<int> live = live_wires(circuit);
    worker.stop_if_cancelled();
    const std::vector<int> ranks = elimination_ranks(circuit, live);
    supply_.setZero(*std::max_element(ranks.begin(), ranks.end()) + 1);
    for (const Source& source : circuit.sources) supply_[ranks[source.node]] += source.current;
    injected_ = supply_.sum();
    supply_ /= injected_;
    ground_ = ranks[circuit.ground];
    const Groups<int> by_low_node(nodes(), [&](auto add) {
      for (const int index : live) {
        add(std::min(ranks[circuit.wires[index].from], ranks[circuit.wires[index].to]), index);
      }
    });
    links_.reserve(live.size());
    branches_.reserve(live.size());
    for (const int index : by_low_node.items) {
      const Wire& wire = circuit.wires[index];
      const auto [low, high] = std::minmax(ranks[wire.from], ranks[wire.to]);
      const float sign = low == ranks[wire.from] ? 1 : -1;
      links_.push_back({low, high, 0});
      branches_.push_back({index, sign, wire.diode ? -sign : 0, wire.conductance});
      weakest_ = std::min(weakest_, wire.conductance);
    }
  }

  // Full steps and rough linear solves: about 8 steps for a cell's network, but they may cycle.
  bool solve_quickly() {
    constexpr int kMostSteps = 25;
    IncompleteCholesky laplacian(nodes(), links_);
    start();
    for (int step = 0; step < kMostSteps && !converged(); ++step) {
      // Precision is wasted while diodes still switch, and beyond what the last step needs.
      const double tolerance =
          std::max(0.01 * std::sqrt(std::min(error_, 1.0)), 0.3 * kCurrentTolerance / error_);
      if (!find_direction(laplacian, tolerance)) return false;
      move(1);
    }
    return converged();
  }

  // Steps that always lower the energy, with linear solves that withstand any network.
  bool solve_carefully() {
    constexpr int kMostSteps = 1000;
    SampledCholesky laplacian(nodes());
    start();
    for (int step = 0; step < kMostSteps && !converged() && std::isfinite(error_); ++step) {
      find_direction(laplacian, 1e-8);
      move(best_length());
    }
    return converged();
  }

  [[nodiscard]] std::vector<double> currents(std::size_t wires) const {
    std::vector<double> currents(wires);
    for (std::size_t at = 0; at < branches_.size(); ++at) {
      const Branch& branch = branches_[at];
      const double current = branch.sign * branch.current(drops_[at]);
      // A dead end should show 0, not rounding error.
      if (std::abs(current) > 1e-3 * kCurrentTolerance) currents[branch.wire] = injected_ * current;
    }
    return currents;
  }

 private:
  [[nodiscard]] int nodes() const { return static_cast<int>(supply_.size()); }

  [[nodiscard]] bool converged() const { return error_ <= kCurrentTolerance; }

  [[nodiscard]] double change_of_drop(std::size_t at) const {
    return direction_[links_[at].low] - direction_[links_[at].high];
  }

  void start() {
    drops_.assign(branches_.size(), 0);
    direction_.setZero(nodes());
    leak_ = 0.01;
    move(0);
  }

  // In the Hessian, which could otherwise fall apart, a blocked diode leaks: less at every step.
  bool find_direction(SplitLaplacian& laplacian, double tolerance) {
    worker_.stop_if_cancelled();
    leak_ = std::max(0.1 * leak_, 1e-6 * weakest_);
    for (std::size_t at = 0; at < branches_.size(); ++at) {
      const Branch& branch = branches_[at];
      links_[at].weight =
          std::max(branch.conductance_at(drops_[at]), std::min(branch.conductance, leak_));
    }
    laplacian.factor(links_, worker_);
    direction_ = imbalance_;
    return laplacian.solve(direction_, tolerance, worker_);
  }

  // The energy's slope along the direction is piecewise linear, with a kink where a diode switches.
  [[nodiscard]] double best_length() const {
    double slope = -imbalance_.dot(direction_);
    double curvature = 0;
    std::vector<std::pair<double, double>> kinks;
    for (std::size_t at = 0; at < branches_.size(); ++at) {
      const Branch& branch = branches_[at];
      const double change = change_of_drop(at);
      const double term = branch.conductance * change * change;
      const bool conducts = branch.conducts(drops_[at]);
      if (conducts) curvature += term;
      if (conducts != branch.conducts(drops_[at] + change)) {
        kinks.emplace_back(-drops_[at] / change, conducts ? -term : term);
      }
    }
    std::sort(kinks.begin(), kinks.end());
    kinks.emplace_back(1, 0);
    double length = 0;
    for (const auto& [kink, term] : kinks) {
      const double at_kink = slope + curvature * (kink - length);
      if (at_kink > 0 && curvature > 0) return length - slope / curvature;
      slope = at_kink;
      length = kink;
      curvature += term;
    }
    return length;
  }

  void move(double length) {
    imbalance_ = supply_;
    for (std::size_t at = 0; at < branches_.size(); ++at) {
      drops_[at] += length * change_of_drop(at);
      const double current = branches_[at].current(drops_[at]);
      imbalance_[links_[at].low] -= current;
      imbalance_[links_[at].high] += current;
    }
    imbalance_[ground_] = 0;
    error_ = imbalance_.lpNorm<1>();
    imbalance_[ground_] = -imbalance_.sum();
  }

  const Worker& worker_;
  std::vector<Link> links_;
  std::vector<Branch> branches_;
  Eigen::VectorXd supply_;
  int ground_ = 0;
  double injected_ = 0;
  double weakest_ = HUGE_VAL;
  double leak_ = 0;
  // Kept in place of potentials, whose differences would lose the current in a stiff wire.
  std::vector<double> drops_;
  // What each node has yet to pass on. No current is further from its solution than their sum.
  Eigen::VectorXd imbalance_;
  double error_ = 0;
  Eigen::VectorXd direction_;
};

}  // namespace

std::vector<double> solve_circuit(const Circuit& circuit, const Worker& worker) {
  if (circuit.sources.empty()) return std::vector<double>(circuit.wires.size());
  Newton newton(circuit, worker);
  if (!newton.solve_quickly() && !newton.solve_carefully()) throw Unsolved{};
  return newton.currents(circuit.wires.size());
}

}  // namespace qtlmech
