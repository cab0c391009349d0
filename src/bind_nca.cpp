#include <RcppEigen.h>

#include "bindings.h"
#include "core/nca/class_affinities.h"
#include "core/nca/identifiability.h"
#include "core/nca/nca_model.h"

namespace {

using bindings::field;
using qtlmech::members;
using MatrixView = Eigen::Map<const Eigen::MatrixXd>;

MatrixView matrix_in(const Rcpp::List& list, const char* name) {
  SEXP matrix = field<SEXP>(list, name);
  return {REAL(matrix), Rf_nrows(matrix), Rf_ncols(matrix)};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_find_unidentifiable(const Rcpp::List& links, const Rcpp::List& execution) {
  using qtlmech::Unidentifiable;
  const qtlmech::Links pattern = bindings::as_links(links);
  std::vector<Unidentifiable> dropped;
  qtlmech::for_each_task(1, bindings::as_execution(execution),
                         [&](int, const qtlmech::Worker& worker) {
                           dropped = qtlmech::find_unidentifiable(pattern, worker);
                         });
  return Rcpp::List::create(
      Rcpp::Named("regulator") = members(dropped, &Unidentifiable::regulator),
      Rcpp::Named("hidden_by") = members(dropped, &Unidentifiable::hidden_by));
}

// One fit for each of the `starts`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_fit_nca(const Rcpp::List& inputs, const Rcpp::List& execution) {
  const qtlmech::NcaProblem problem{
      matrix_in(inputs, "expression"), bindings::as_links(field<Rcpp::List>(inputs, "links")),
      field<double>(inputs, "lambda"), field<double>(inputs, "tolerance"),
      field<int>(inputs, "iterations")};
  const auto starts = field<std::vector<Eigen::MatrixXd>>(inputs, "starts");
  const auto annealed = field<std::vector<bool>>(inputs, "annealed");
  const qtlmech::Kernels kernels = bindings::as_kernels(execution);
  std::vector<qtlmech::NcaFit> fits(starts.size());
  qtlmech::for_each_task(static_cast<int>(fits.size()), bindings::as_execution(execution),
                         [&](int restart, const qtlmech::Worker& worker) {
                           fits[restart] = qtlmech::fit_nca_model(
                               problem, starts[restart], annealed[restart], kernels, worker);
                         });
  Rcpp::List results;
  for (const qtlmech::NcaFit& fit : fits) {
    results.push_back(Rcpp::List::create(
        Rcpp::Named("activities") = fit.activities, Rcpp::Named("affinities") = fit.affinities,
        Rcpp::Named("objective") = fit.objective, Rcpp::Named("iterations") = fit.iterations,
        Rcpp::Named("converged") = fit.converged));
  }
  return results;
}

// The results have a row for each class, and a column for each link of each of the `genes`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_class_affinities(const Rcpp::List& inputs, const Eigen::MatrixXd& classes,
                                const std::vector<int>& genes, const Rcpp::List& execution) {
  const qtlmech::ClassModel model{matrix_in(inputs, "activities"), matrix_in(inputs, "covariates"),
                                  field<std::vector<int>>(inputs, "individuals")};
  const MatrixView expression = matrix_in(inputs, "expression");
  const auto regulators = field<Rcpp::List>(field<Rcpp::List>(inputs, "links"), "of_gene");
  std::vector<std::vector<int>> own;
  std::vector<Eigen::Index> firsts{0};
  for (const int gene : genes) {
    own.push_back(Rcpp::as<std::vector<int>>(regulators[gene]));
    firsts.push_back(firsts.back() + static_cast<Eigen::Index>(own.back().size()));
  }
  Eigen::MatrixXd estimates(classes.cols(), firsts.back());
  Eigen::MatrixXd errors(classes.cols(), firsts.back());
  qtlmech::for_each_task(
      static_cast<int>(genes.size()), bindings::as_execution(execution),
      [&](int index, const qtlmech::Worker&) {
        const qtlmech::ClassAffinities fit =
            qtlmech::fit_class_affinities(model, expression.col(genes[index]), own[index], classes);
        estimates.middleCols(firsts[index], fit.estimates.rows()) = fit.estimates.transpose();
        errors.middleCols(firsts[index], fit.estimates.rows()) = fit.standard_errors.transpose();
      });
  return Rcpp::List::create(Rcpp::Named("weight") = estimates, Rcpp::Named("se") = errors);
}
