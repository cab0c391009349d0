#include "bindings.h"

// Fit k takes the k-th trait of `traits` and the slice design_index[k] of `designs`, an array of
// individuals x columns x designs.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_curves(const Rcpp::List& traits, const Rcpp::NumericVector& designs,
                          const std::vector<int>& design_index, bool with_covariance,
                          const Rcpp::List& execution) {
  const qtlmech::Traits data = bindings::as_traits(traits);
  const auto trait_columns = bindings::field<std::vector<int>>(traits, "columns");
  const int columns = Rcpp::as<std::vector<int>>(designs.attr("dim")).at(1);
  const auto count = static_cast<int>(design_index.size());
  const int size = columns * data.samples.terms;
  Rcpp::NumericMatrix coefficients(size, count);
  Rcpp::NumericMatrix covariances(with_covariance ? size * size : 0, count);
  Rcpp::NumericVector rho(count);

  std::vector<qtlmech::CurveFit> fits(count);
  for (int k = 0; k < count; ++k) {
    fits[k] = {trait_columns[k],
               designs.begin() + R_xlen_t{design_index[k]} * data.samples.individuals * columns,
               &coefficients(0, k), with_covariance ? &covariances(0, k) : nullptr, &rho[k]};
  }
  const qtlmech::Kernels kernels = bindings::as_kernels(execution);
  qtlmech::for_each_block(fits, kernels.lanes, bindings::as_execution(execution),
                          [&](const auto& block, const qtlmech::Worker& worker) {
                            kernels.fit_curves(data, columns, block, worker);
                          });
  return Rcpp::List::create(Rcpp::Named("coefficients") = coefficients,
                            Rcpp::Named("covariances") = covariances, Rcpp::Named("rho") = rho);
}
