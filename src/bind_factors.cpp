#include <RcppEigen.h>

#include "bindings.h"
#include "core/factors/factor_model.h"
#include "core/factors/gene_weights.h"

// `starts` is samples x factors x restarts, `temperatures` is genes x restarts, and each result has
// one slice per restart too.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_factors(const Rcpp::NumericMatrix& expression,
                           const Rcpp::NumericMatrix& prior_log_odds,
                           const Rcpp::NumericVector& starts,
                           const Rcpp::NumericMatrix& temperatures, const Rcpp::List& settings,
                           const Rcpp::List& execution) {
  using bindings::field;
  const int samples = expression.nrow();
  const int genes = expression.ncol();
  const int factors = prior_log_odds.nrow();
  const int restarts = Rcpp::as<std::vector<int>>(starts.attr("dim")).at(2);
  const qtlmech::FactorProblem problem{
      {expression.begin(), samples, genes}, {prior_log_odds.begin(), factors, genes},
      field<int>(settings, "annealing"),    field<int>(settings, "iterations"),
      field<double>(settings, "tolerance"), field<bool>(settings, "full_ep")};
  Rcpp::NumericVector activities = Rcpp::clone(starts);
  Rcpp::NumericMatrix weights = bindings::large_matrix(factors * genes, restarts);
  Rcpp::NumericMatrix inclusion = bindings::large_matrix(factors * genes, restarts);
  std::vector<qtlmech::FactorFit> fits;
  fits.reserve(restarts);
  for (int restart = 0; restart < restarts; ++restart) {
    fits.push_back({{&activities[R_xlen_t{restart} * samples * factors], samples, factors},
                    {&weights(0, restart), factors, genes},
                    {&inclusion(0, restart), factors, genes},
                    {&temperatures(0, restart), genes}});
  }
  std::vector<qtlmech::Convergence> ends(restarts);
  const qtlmech::Kernels kernels = bindings::as_kernels(execution);
  qtlmech::for_each_task(
      restarts, bindings::as_execution(execution), [&](int restart, const qtlmech::Worker& worker) {
        ends[restart] = qtlmech::fit_factor_model(problem, fits[restart], kernels, worker);
      });
  return Rcpp::List::create(
      Rcpp::Named("activities") = activities, Rcpp::Named("weights") = weights,
      Rcpp::Named("inclusion") = inclusion,
      Rcpp::Named("iterations") = qtlmech::members(ends, &qtlmech::Convergence::iterations),
      Rcpp::Named("change") = qtlmech::members(ends, &qtlmech::Convergence::change));
}

// One gene's posterior for known activities and noise, so that tests can check it by enumeration.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_gene_weights(const Eigen::MatrixXd& gram, const Eigen::VectorXd& moments,
                            double noise_precision, const Eigen::VectorXd& prior_log_odds,
                            bool full_ep) {
  constexpr int kIterations = 200;
  std::vector<qtlmech::Site> block = qtlmech::starting_block(prior_log_odds, full_ep);
  Eigen::VectorXd mean = Eigen::VectorXd::Zero(moments.size());
  Eigen::VectorXd gradient = moments;
  Eigen::VectorXd inclusion = mean;
  qtlmech::GeneState gene{block, mean, gradient, inclusion};
  const qtlmech::GeneTerm term{gram, noise_precision, prior_log_odds};
  qtlmech::WeightUpdater updater;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    updater.update_means(term, gene, true);
    updater.update_sites(term, gene, !full_ep);
  }
  return Rcpp::List::create(Rcpp::Named("mean") = mean, Rcpp::Named("inclusion") = inclusion);
}
