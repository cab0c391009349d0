#include "core/circuit/eqed.h"

#include <cmath>
#include <cstddef>
#include <mutex>

#include "core/circuit/influence.h"
#include "core/circuit/walks.h"

namespace qtlmech {
namespace {

std::vector<int> candidates_of(const std::vector<Locus>& loci) {
  std::vector<int> genes;
  for (const Locus& locus : loci) {
    genes.insert(genes.end(), locus.candidates.begin(), locus.candidates.end());
  }
  return genes;
}

// Solves one circuit, appends what leaves each candidate, and notes each wire's current.
void add_circuit(const TargetNetwork& network, const std::vector<Locus>& loci,
                 std::vector<double>& values, std::vector<Flow>& flows, const Worker& worker) {
  const std::vector<double> currents = network.currents(loci, worker);
  std::vector<double> leaving(network.genes());
  for (std::size_t at = 0; at < currents.size(); ++at) {
    const Wire& wire = network.wires()[at];
    leaving[currents[at] > 0 ? wire.from : wire.to] += std::abs(currents[at]);
    flows[at].add(currents[at]);
  }
  for (const int gene : candidates_of(loci)) values.push_back(leaving[gene]);
}

std::vector<double> score_target(const Interactome& interactome, const TargetNetwork& network,
                                 const std::vector<Locus>& loci, const EqedSettings& settings,
                                 std::vector<Flow>& flows, const Worker& worker) {
  std::vector<double> values;
  switch (settings.method) {
    case EqedMethod::kMultiLocus:
      add_circuit(network, loci, values, flows, worker);
      break;
    case EqedMethod::kSingleLocus:
      for (const Locus& locus : loci) {
        worker.stop_if_cancelled();
        add_circuit(network, {locus}, values, flows, worker);
      }
      break;
    case EqedMethod::kWalk:
      // The stream goes by the gene, which is the same whatever other targets there are.
      return walk_shares(interactome, network, loci, settings.walks,
                         RandomStream(settings.seed, network.target()), worker);
    case EqedMethod::kPath:
      for (const int gene : candidates_of(loci)) values.push_back(network.steps_from(gene));
  }
  return values;
}

}  // namespace

EqedResult score_candidates(const Interactome& interactome, const std::vector<Target>& targets,
                            const EqedSettings& settings, const Execution& execution) {
  std::vector<std::size_t> first{0};
  for (const Target& target : targets) {
    first.push_back(first.back() + candidates_of(target.loci).size());
  }
  const bool circuits =
      settings.method == EqedMethod::kMultiLocus || settings.method == EqedMethod::kSingleLocus;
  const std::vector<double> unscored(first.back(), NAN);
  EqedResult result{unscored, unscored, std::vector<FlowTally>(interactome.edges.size())};
  std::mutex tallying;
  for_each_task(static_cast<int>(targets.size()), execution, [&](int task, const Worker& worker) {
    const Target& target = targets[task];
    const TargetNetwork network(interactome, target.gene);
    std::vector<Flow> flows(network.wires().size());
    const std::vector<double> values =
        score_target(interactome, network, target.loci, settings, flows, worker);
    const std::vector<double> by_gene = circuits ? influences(interactome, network, worker)
                                                 : std::vector<double>(network.genes(), NAN);
    const std::vector<int> genes = candidates_of(target.loci);
    for (std::size_t at = 0; at < genes.size(); ++at) {
      if (!network.is_reached_from(genes[at])) continue;
      result.values[first[task] + at] = values[at];
      result.influences[first[task] + at] = by_gene[genes[at]];
    }
    const std::lock_guard<std::mutex> lock(tallying);
    for (std::size_t at = 0; at < flows.size(); ++at) {
      result.flows[network.edges()[at]].add(flows[at]);
    }
  });
  return result;
}

}  // namespace qtlmech
