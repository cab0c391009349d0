#include "bindings.h"

// Pair k is the columns x[k] and y[k] of the traits, at the slice design_index[k] of `designs`, an
// array of individuals x contrasts x markers. The result has a column for each pair.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_fit_pairs(const Rcpp::List& traits, const Rcpp::List& settings,
                                  const Rcpp::List& pairs, const Rcpp::List& execution) {
  using bindings::field;
  const auto designs = field<Rcpp::NumericVector>(pairs, "designs");
  qtlmech::PairModel model{bindings::as_traits(traits),
                           bindings::as_covariates(settings),
                           Rcpp::as<std::vector<int>>(designs.attr("dim")).at(1),
                           field<int>(settings, "lags"),
                           field<double>(settings, "reliability"),
                           {}};
  model.groups = qtlmech::trend_groups(model.traits.samples, model.lags,
                                       field<bool>(settings, "trend_per_time"));
  const auto x = field<std::vector<int>>(pairs, "x");
  const auto y = field<std::vector<int>>(pairs, "y");
  const auto design_index = field<std::vector<int>>(pairs, "design_index");
  Rcpp::NumericMatrix results =
      bindings::large_matrix(qtlmech::kPairResults, static_cast<int>(x.size()));

  const R_xlen_t design_size = R_xlen_t{model.covariates.individuals} * model.contrasts;
  std::vector<qtlmech::Pair> tests(x.size());
  for (int k = 0; k < results.ncol(); ++k) {
    tests[k] = {x[k], y[k], designs.begin() + design_index[k] * design_size, &results(0, k)};
  }
  const qtlmech::Kernels kernels = bindings::as_kernels(execution);
  qtlmech::for_each_block(tests, kernels.lanes, bindings::as_execution(execution),
                          [&](const auto& block, const qtlmech::Worker& worker) {
                            kernels.fit_pairs(model, block, worker);
                          });
  return results;
}
