// The lists come from R/cqtl_model.R, with indices from 0.
#include <RcppEigen.h>

#include <optional>

#include "bindings.h"
#include "core/cqtl/diagnostics.h"
#include "core/cqtl/sampler.h"

namespace {

namespace cqtl = qtlmech::cqtl;
using bindings::field;
using Indices = std::vector<int>;

std::vector<cqtl::Chromosome> as_chromosomes(const Rcpp::List& model) {
  std::vector<cqtl::Chromosome> chromosomes;
  for (const Rcpp::List list : field<Rcpp::List>(model, "chromosomes")) {
    chromosomes.push_back(
        {field<Eigen::MatrixXi>(list, "allowed"), field<std::vector<double>>(list, "positions"),
         field<Indices>(list, "first_terms"), field<std::vector<Eigen::MatrixXd>>(list, "codes")});
  }
  return chromosomes;
}

// All but the gaps, which take long enough to need a task.
cqtl::Model as_model(const Rcpp::List& list, const Rcpp::List& execution) {
  cqtl::Model model;
  model.traits = field<Eigen::MatrixXd>(list, "traits");
  model.predictors = field<Eigen::MatrixXd>(list, "predictors");
  model.covariates = field<Eigen::MatrixXd>(list, "covariates");
  model.overlap = field<Eigen::MatrixXd>(list, "overlap");
  model.eqtl_covariates = field<Eigen::MatrixXd>(list, "eqtl_covariates");
  const auto profiled = static_cast<int>(model.eqtl_covariates.rows());
  model.cohorts.push_back({0, profiled});
  if (profiled < model.individuals())
    model.cohorts.push_back({profiled, model.individuals() - profiled});
  model.kernels = bindings::as_kernels(execution);
  model.varies = field<std::vector<bool>>(list, "varies");
  model.missing_expression = field<std::vector<Indices>>(list, "missing_expression");
  model.genotypes = static_cast<int>(model.predictors.cols() - model.missing_expression.size());
  model.prior_odds = field<double>(list, "prior_odds");
  model.eqtl_prior_odds = field<double>(list, "eqtl_prior_odds");
  for (const Rcpp::List group : field<Rcpp::List>(list, "missing_traits")) {
    model.missing_traits.push_back(
        {field<Indices>(group, "traits"), field<Indices>(group, "individuals")});
  }
  const auto pairs = field<Rcpp::IntegerMatrix>(list, "pairs");
  model.pairs_of.resize(model.predictors.cols());
  for (int pair = 0; pair < pairs.nrow(); ++pair) {
    model.pairs.push_back({pairs(pair, 0), pairs(pair, 1)});
    for (const int side : {0, 1}) model.pairs_of[pairs(pair, side)].push_back(pair);
  }
  return model;
}

Rcpp::List as_list(const cqtl::Draws& draws) {
  using Rcpp::Named;
  return Rcpp::List::create(
      Named("sizes") = draws.sizes, Named("coefficients") = draws.coefficients,
      Named("effects") = draws.effects, Named("covariance") = draws.covariance,
      Named("intercepts") = draws.intercepts, Named("baseline") = draws.baseline,
      Named("eqtl_baseline") = draws.eqtl_baseline, Named("eqtl_inclusion") = draws.eqtl_inclusion,
      Named("eqtl_effects") = draws.eqtl_effects, Named("eqtl_squares") = draws.eqtl_squares);
}

}  // namespace

// The draws of each of the chains, whose numbers choose their random streams.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_cqtl_chains(const Rcpp::List& model, const Rcpp::List& schedule,
                           const std::vector<int>& chains, int seed, const Rcpp::List& execution) {
  const cqtl::Schedule plan{field<int>(schedule, "burn_in"), field<int>(schedule, "draws"),
                            field<int>(schedule, "thin")};
  const auto count = static_cast<int>(chains.size());
  // Chains are few and long, so progress is counted in iterations.
  std::atomic<std::int64_t> iterations_done{0};
  qtlmech::Execution running = bindings::as_execution(execution);
  running.monitor = [&, report = running.monitor](double /*share_of_chains*/) {
    report(static_cast<double>(iterations_done) / count / plan.iterations());
  };

  cqtl::Model shared = as_model(model, execution);
  std::vector<cqtl::Chromosome> chromosomes = as_chromosomes(model);
  std::optional<cqtl::Neighbours> neighbours;
  qtlmech::for_each_task(1, running, [&](int /*task*/, const qtlmech::Worker& worker) {
    shared.gaps = cqtl::find_gaps(std::move(chromosomes), worker);
    neighbours.emplace(shared);
  });
  std::vector<cqtl::Draws> draws(count);
  qtlmech::for_each_task(count, running, [&](int chain, const qtlmech::Worker& worker) {
    draws[chain] =
        cqtl::run_chain(shared, *neighbours, plan, {seed, chains[chain]}, worker, iterations_done);
  });
  Rcpp::List result(count);
  for (int chain = 0; chain < count; ++chain) result[chain] = as_list(draws[chain]);
  return result;
}

// Iterates from a given state, so that tests can check that the joint distribution is kept. The
// state's `classes` are individuals by loci, for a model of one chromosome.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_cqtl_iterate(const Rcpp::List& model, const Rcpp::List& state, int iterations,
                            int seed, const Rcpp::List& execution) {
  using Eigen::MatrixXd;
  using Eigen::VectorXd;
  using Rcpp::Named;
  const std::atomic<bool> cancelled{false};
  const qtlmech::Worker worker(0, cancelled);
  cqtl::Model shared = as_model(model, execution);
  shared.gaps = cqtl::find_gaps(as_chromosomes(model), worker);
  cqtl::Chain chain(
      shared,
      {field<MatrixXd>(state, "effects"), field<MatrixXd>(state, "baseline"),
       field<MatrixXd>(state, "precision"), field<MatrixXd>(state, "predictors"),
       Indices(shared.gaps.calls.size()), field<VectorXd>(state, "eqtl_effects"),
       field<MatrixXd>(state, "eqtl_baseline"), field<VectorXd>(state, "eqtl_variance")},
      {seed, 0}, worker);
  auto classes = field<Eigen::MatrixXi>(state, "classes");
  const auto exchange_classes = [&] {
    for (const cqtl::Gap& gap : shared.gaps.runs) {
      for (int call = gap.begin; call < gap.end; ++call) {
        std::swap(chain.classes[call], classes(gap.individual, shared.gaps.calls[call].locus));
      }
    }
  };

  exchange_classes();
  cqtl::Neighbours neighbours(shared);
  cqtl::Sampler sampler(chain, neighbours);
  for (int iteration = 0; iteration < iterations; ++iteration) sampler.iterate(iteration);
  exchange_classes();
  return Rcpp::List::create(
      Named("effects") = chain.effects, Named("baseline") = chain.baseline,
      Named("precision") = chain.precision, Named("predictors") = chain.predictors,
      Named("classes") = classes, Named("eqtl_effects") = chain.eqtl_effects,
      Named("eqtl_baseline") = chain.eqtl_baseline, Named("eqtl_variance") = chain.eqtl_variance,
      Named("residuals") = chain.residuals);
}

// Split R-hat and the effective sample size of a matrix with a column for each chain.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_diagnose(const Eigen::Map<Eigen::MatrixXd>& draws) {
  const cqtl::Diagnosis diagnosis = cqtl::diagnose(draws);
  return {diagnosis.rhat, diagnosis.effective_size};
}
