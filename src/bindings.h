// Conversions that several bindings share. The lists come from R/engine.R, with indices from 0.
#pragma once

#include <memory>
#include <string>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <Rcpp.h>

#include "core/kernels/kernels.h"
#include "core/scan/traits.h"
#include "core/support/members.h"
#include "core/support/parallel.h"

namespace bindings {

template <class T>
T field(const Rcpp::List& list, const char* name) {
  return Rcpp::as<T>(list[name]);
}

// R keeps the numbers alive as long as the list; a conversion would make a short-lived copy.
inline const double* doubles_in(const Rcpp::List& list, const char* name) {
  return REAL(field<SEXP>(list, name));
}

inline qtlmech::Traits as_traits(const Rcpp::List& list) {
  const auto rows = field<Rcpp::IntegerMatrix>(list, "rows");
  const auto basis = field<Rcpp::NumericMatrix>(list, "basis");
  return {doubles_in(list, "values"),
          Rf_nrows(field<SEXP>(list, "values")),
          {rows.ncol(),
           rows.nrow(),
           {rows.begin(), rows.end()},
           field<std::vector<int>>(list, "time_index"),
           field<std::vector<int>>(list, "gap_index"),
           field<std::vector<double>>(list, "gap_lengths"),
           field<bool>(list, "on_grid"),
           field<bool>(list, "evenly_spaced"),
           field<std::vector<int>>(list, "shared_times"),
           basis.nrow(),
           {basis.begin(), basis.end()}}};
}

inline qtlmech::Links as_links(const Rcpp::List& list) {
  return {field<int>(list, "regulators"), field<std::vector<std::vector<int>>>(list, "of_gene")};
}

inline qtlmech::Execution as_execution(const Rcpp::List& list) {
  const auto progress = field<Rcpp::Function>(list, "progress");
  return {field<int>(list, "threads"), [progress](double share_done) {
            Rcpp::checkUserInterrupt();
            progress(share_done);
          }};
}

inline qtlmech::Kernels as_kernels(const Rcpp::List& list) {
  return qtlmech::kernels_for(
      qtlmech::supported_instruction_sets().at(field<int>(list, "kernels")));
}

inline qtlmech::Covariates as_covariates(const Rcpp::List& list) {
  const auto covariates = field<Rcpp::NumericMatrix>(list, "covariates");
  return {covariates.nrow(), covariates.ncol(), {covariates.begin(), covariates.end()}};
}

// Faulting in a large matrix page by page can take longer than computing it.
inline Rcpp::NumericMatrix large_matrix(int rows, int columns) {
  Rcpp::NumericMatrix matrix(
      Rcpp::unwindProtect([=] { return Rf_allocMatrix(REALSXP, rows, columns); }));
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{1} << 21;
  void* start = matrix.begin();
  std::size_t bytes = matrix.size() * sizeof(double);
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
    madvise(start, bytes - bytes % kHugePage, MADV_HUGEPAGE);
  }
#endif
  return matrix;
}

}  // namespace bindings
