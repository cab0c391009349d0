#include "core/circuit/influence.h"

namespace qtlmech {
namespace {

constexpr double kChanceToGoOn = 0.3;
// Fewer than 1e-10 of the searches take more.
constexpr int kMostSteps = 20;

// The share of the searches at `from` that moves to `to` in one step.
struct Move {
  int from;
  int to;
  double share;
};

// Turns conductances into shares that sum to `total` for each gene.
void normalise(std::vector<Move>& moves, int genes, double total) {
  std::vector<double> sums(genes);
  for (const Move& move : moves) sums[move.from] += move.share;
  for (Move& move : moves) move.share *= total / sums[move.from];
}

Eigen::VectorXd moved(const std::vector<Move>& moves, const Eigen::VectorXd& searches) {
  Eigen::VectorXd next = Eigen::VectorXd::Zero(searches.size());
  for (const Move& move : moves) next[move.to] += move.share * searches[move.from];
  return next;
}

std::vector<double> expected_visits(const std::vector<Wire>& wires, const Eigen::VectorXd& starts,
                                    const Worker& worker) {
  const auto genes = static_cast<int>(starts.size());
  std::vector<Move> first_moves;
  std::vector<Move> later_moves;
  later_moves.reserve(2 * wires.size());
  for (const Wire& wire : wires) {
    if (wire.conductance == 0) continue;
    later_moves.push_back({wire.to, wire.from, wire.conductance});
    if (wire.diode) {
      first_moves.push_back(later_moves.back());
    } else {
      later_moves.push_back({wire.from, wire.to, wire.conductance});
    }
  }
  normalise(first_moves, genes, 1);
  normalise(later_moves, genes, kChanceToGoOn);
  Eigen::VectorXd searches = moved(first_moves, starts);
  Eigen::VectorXd visits = searches;
  for (int step = 1; step < kMostSteps; ++step) {
    worker.stop_if_cancelled();
    searches = moved(later_moves, searches);
    visits += searches;
  }
  return {visits.data(), visits.data() + genes};
}

// 1 for each gene that has a transcription factor.
Eigen::VectorXd regulated_genes(const std::vector<Wire>& wires, int genes) {
  Eigen::VectorXd regulated = Eigen::VectorXd::Zero(genes);
  for (const Wire& wire : wires) {
    if (wire.diode && wire.conductance > 0) regulated[wire.to] = 1;
  }
  return regulated;
}

}  // namespace

std::vector<double> influences(const Interactome& interactome, const TargetNetwork& network,
                               const Worker& worker) {
  const std::vector<Wire> wires = network.weigh(interactome.edges);
  Eigen::VectorXd starts = regulated_genes(wires, network.genes());
  for (int gene = 0; gene < network.genes(); ++gene) {
    starts[gene] *= network.correlation(gene) * network.correlation(gene);
  }
  starts[network.target()] = 0;
  starts[network.target()] = starts.sum() > 0 ? starts.sum() : 1;
  return expected_visits(wires, starts / starts.sum(), worker);
}

std::vector<double> general_influences(const Interactome& interactome, const Worker& worker) {
  const Eigen::VectorXd starts = regulated_genes(interactome.edges, interactome.genes());
  return expected_visits(interactome.edges, starts / starts.sum(), worker);
}

}  // namespace qtlmech
