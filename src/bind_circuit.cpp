// The lists come from R/solve_circuit.R and R/circuit_inputs.R, with indices from 0. Each function
// returns NULL if a circuit could not be solved.
#include <RcppEigen.h>

#include "bindings.h"
#include "core/circuit/circuit.h"
#include "core/circuit/eqed.h"
#include "core/circuit/influence.h"

namespace {

using bindings::field;

std::vector<qtlmech::Wire> as_wires(const Rcpp::List& list) {
  const auto from = field<Rcpp::IntegerVector>(list, "from");
  const auto to = field<Rcpp::IntegerVector>(list, "to");
  const auto conductance = field<Rcpp::NumericVector>(list, "conductance");
  const auto directed = field<Rcpp::LogicalVector>(list, "directed");
  std::vector<qtlmech::Wire> wires(from.size());
  for (int at = 0; at < from.size(); ++at) {
    wires[at] = {from[at], to[at], conductance[at], directed[at] != 0};
  }
  return wires;
}

qtlmech::Interactome as_interactome(const Rcpp::List& list) {
  const auto expression = field<Rcpp::NumericMatrix>(list, "expression");
  return {as_wires(list),
          field<std::vector<int>>(list, "columns"),
          {bindings::doubles_in(list, "expression"), expression.nrow(), expression.ncol()}};
}

// The list has a row per candidate, sorted by target and locus.
std::vector<qtlmech::Target> as_targets(const Rcpp::List& list) {
  const auto target = field<Rcpp::IntegerVector>(list, "target");
  const auto locus = field<Rcpp::IntegerVector>(list, "locus");
  const auto gene = field<Rcpp::IntegerVector>(list, "gene");
  const auto current = field<Rcpp::NumericVector>(list, "current");
  std::vector<qtlmech::Target> targets;
  for (int row = 0; row < target.size(); ++row) {
    if (row == 0 || target[row] != target[row - 1]) targets.push_back({target[row], {}});
    std::vector<qtlmech::Locus>& loci = targets.back().loci;
    if (loci.empty() || locus[row] != locus[row - 1]) loci.push_back({current[row], {}});
    loci.back().candidates.push_back(gene[row]);
  }
  return targets;
}

Rcpp::List wrap_flows(const std::vector<qtlmech::FlowTally>& flows) {
  std::vector<double> sums;
  for (const qtlmech::FlowTally& flow : flows) {
    for (const auto& part : flow.power_sums) sums.insert(sums.end(), part.begin(), part.end());
  }
  Rcpp::NumericVector power_sums = Rcpp::wrap(sums);
  power_sums.attr("dim") =
      Rcpp::Dimension(qtlmech::Flow::kPowers, qtlmech::FlowTally::kParts, flows.size());
  return Rcpp::List::create(
      Rcpp::Named("least") = qtlmech::members(flows, &qtlmech::FlowTally::least),
      Rcpp::Named("most") = qtlmech::members(flows, &qtlmech::FlowTally::most),
      Rcpp::Named("power_sums") = power_sums);
}

// Runs one job as a task, so that Ctrl-C is seen.
template <class Job>
SEXP run_alone(const Rcpp::List& execution, Job job) {
  std::vector<double> values;
  try {
    qtlmech::for_each_task(1, bindings::as_execution(execution),
                           [&](int, const qtlmech::Worker& worker) { values = job(worker); });
  } catch (const qtlmech::Unsolved&) {
    return R_NilValue;
  }
  return Rcpp::wrap(values);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
std::vector<int> cpp_steps_to_ground(const Rcpp::List& wires, int nodes, int ground) {
  return qtlmech::distances(
      qtlmech::steps_along(as_wires(wires), nodes, qtlmech::Heading::kUpstream), {ground});
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_solve_circuit(const Rcpp::List& wires, const std::vector<double>& supply, int ground,
                       const Rcpp::List& execution) {
  qtlmech::Circuit circuit{static_cast<int>(supply.size()), as_wires(wires), {}, ground};
  for (int node = 0; node < circuit.nodes; ++node) {
    if (supply[node] > 0 && node != ground) circuit.sources.push_back({node, supply[node]});
  }
  return run_alone(execution, [&](const qtlmech::Worker& worker) {
    return qtlmech::solve_circuit(circuit, worker);
  });
}

// The current in every edge of the interactome, for the loci of one target together.
// [[Rcpp::export(rng = false)]]
SEXP cpp_target_currents(const Rcpp::List& network, const Rcpp::List& candidates,
                         const Rcpp::List& execution) {
  const qtlmech::Interactome interactome = as_interactome(network);
  const qtlmech::Target target = as_targets(candidates).at(0);
  return run_alone(execution, [&](const qtlmech::Worker& worker) {
    const qtlmech::TargetNetwork own(interactome, target.gene);
    const std::vector<double> currents = own.currents(target.loci, worker);
    std::vector<double> by_edge(interactome.edges.size());
    for (std::size_t at = 0; at < currents.size(); ++at) by_edge[own.edges()[at]] = currents[at];
    return by_edge;
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_score_candidates(const Rcpp::List& network, const Rcpp::List& candidates,
                          const Rcpp::List& settings, const Rcpp::List& execution) {
  try {
    const qtlmech::EqedResult result =
        qtlmech::score_candidates(as_interactome(network), as_targets(candidates),
                                  {static_cast<qtlmech::EqedMethod>(field<int>(settings, "method")),
                                   field<int>(settings, "walks"), field<int>(settings, "seed")},
                                  bindings::as_execution(execution));
    return Rcpp::List::create(Rcpp::Named("values") = result.values,
                              Rcpp::Named("influences") = result.influences,
                              Rcpp::Named("flows") = wrap_flows(result.flows));
  } catch (const qtlmech::Unsolved&) {
    return R_NilValue;
  }
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_general_influences(const Rcpp::List& network, const Rcpp::List& execution) {
  const qtlmech::Interactome interactome = as_interactome(network);
  return run_alone(execution, [&](const qtlmech::Worker& worker) {
    return qtlmech::general_influences(interactome, worker);
  });
}
