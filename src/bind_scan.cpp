#include <map>

#include "bindings.h"
#include "core/scan/engine.h"

namespace {

using bindings::field;
using bindings::large_matrix;
using qtlmech::members;
using qtlmech::Method;

Method as_method(const std::string& name) {
  const std::map<std::string, Method> methods{{"lm", Method::kLm},
                                              {"wilcoxon", Method::kWilcoxon},
                                              {"mptga_robust", Method::kRobust},
                                              {"mptga", Method::kMptga},
                                              {"regression", Method::kRegression},
                                              {"manova", Method::kManova},
                                              {"ar", Method::kAr},
                                              {"union", Method::kUnion},
                                              {"fisher", Method::kFisher},
                                              {"interaction", Method::kInteraction},
                                              {"local_affinity", Method::kLocalAffinity},
                                              {"global_affinity", Method::kGlobalAffinity}};
  return methods.at(name);
}

qtlmech::Genotypes as_genotypes(const Rcpp::List& region) {
  const auto coding = field<Rcpp::NumericMatrix>(region, "coding");
  return {bindings::doubles_in(region, "probabilities"),
          Rf_nrows(field<SEXP>(region, "probabilities")),
          coding.nrow(),
          field<std::vector<int>>(region, "individuals"),
          coding.ncol(),
          {coding.begin(), coding.end()},
          field<std::vector<int>>(region, "chromosome_sizes")};
}

qtlmech::Kinship as_kinship(const Rcpp::List& region) {
  qtlmech::Kinship kinship{{}, field<std::vector<int>>(region, "spectrum_of_chromosome")};
  for (const Rcpp::List spectrum : field<Rcpp::List>(region, "spectra")) {
    kinship.spectra.push_back(
        {bindings::doubles_in(spectrum, "values"), bindings::doubles_in(spectrum, "vectors")});
  }
  return kinship;
}

qtlmech::Modifiers as_modifiers(const Rcpp::List& traits, const Rcpp::List& region) {
  const auto size =
      Rcpp::as<std::vector<int>>(field<Rcpp::NumericVector>(traits, "modifiers").attr("dim"));
  return {bindings::doubles_in(traits, "modifiers"),
          size.at(1),
          size.at(2),
          size.at(3),
          bindings::doubles_in(region, "sample_covariates"),
          Rf_ncols(field<SEXP>(region, "sample_covariates")),
          field<int>(region, "crossed_covariates"),
          field<int>(region, "null_rank")};
}

qtlmech::Affinities as_affinities(const Rcpp::List& traits, const Rcpp::List& region) {
  qtlmech::Affinities affinities{
      bindings::as_links(field<Rcpp::List>(traits, "links")), field<bool>(traits, "joint"), {}};
  const auto ranges = field<Rcpp::IntegerMatrix>(region, "tested_markers");
  for (int gene = 0; gene < ranges.nrow(); ++gene) {
    affinities.tested_markers.push_back({ranges(gene, 0), ranges(gene, 1)});
  }
  return affinities;
}

qtlmech::Model as_model(const std::string& method, const Rcpp::List& traits,
                        const Rcpp::List& region, int contrasts) {
  qtlmech::Model model;
  model.method = as_method(method);
  model.traits = bindings::as_traits(traits);
  model.covariates = bindings::as_covariates(region);
  model.contrasts = contrasts;
  model.kinship = as_kinship(region);
  if (traits.containsElementNamed("modifiers")) model.modifiers = as_modifiers(traits, region);
  if (tests_affinities(model.method)) model.affinities = as_affinities(traits, region);
  if (traits.containsElementNamed("restarts")) {
    model.restarts = field<int>(traits, "restarts");
    model.restart_stride = field<int>(traits, "restart_stride");
  }
  if (model.method == Method::kFisher) {
    model.tails = qtlmech::fit_chi_square_tails(
        contrasts, model.covariates.individuals,
        [](double x, int df) { return R::pchisq(x, df, /*lt=*/0, /*lg=*/1); });
  }
  return model;
}

Rcpp::List wrap_peaks(const qtlmech::ScanResult& result) {
  using qtlmech::Peak;
  using qtlmech::Vote;
  const std::vector<Peak>& peaks = result.peaks;
  return Rcpp::List::create(Rcpp::Named("lod") = members(peaks, &Peak::lod),
                            Rcpp::Named("neighbour_lod") = members(peaks, &Peak::neighbour_lod),
                            Rcpp::Named("marker") = members(peaks, &Peak::marker),
                            Rcpp::Named("start") = members(peaks, &Peak::interval_start),
                            Rcpp::Named("end") = members(peaks, &Peak::interval_end),
                            Rcpp::Named("candidate") = members(result.votes, &Vote::candidate),
                            Rcpp::Named("votes") = members(result.votes, &Vote::votes));
}

Rcpp::List wrap_summaries(const std::vector<qtlmech::TraitSummary>& summaries) {
  using qtlmech::TraitSummary;
  return Rcpp::List::create(
      Rcpp::Named("n") = members(summaries, &TraitSummary::individuals),
      Rcpp::Named("observations") = members(summaries, &TraitSummary::observations),
      Rcpp::Named("null_rank") = members(summaries, &TraitSummary::null_rank),
      Rcpp::Named("dimension") = members(summaries, &TraitSummary::dimension),
      Rcpp::Named("rho") = members(summaries, &TraitSummary::rho),
      Rcpp::Named("null_mean") = members(summaries, &TraitSummary::null_mean),
      Rcpp::Named("null_variance") = members(summaries, &TraitSummary::null_variance));
}

Rcpp::List wrap_null_counts(const qtlmech::NullCounts& null_counts) {
  std::vector<double> edges;
  std::vector<double> counts;
  for (int bin = 0; bin < qtlmech::NullCounts::kBins; ++bin) {
    if (null_counts.count(bin) == 0) continue;
    edges.push_back(qtlmech::NullCounts::upper_edge(bin));
    counts.push_back(static_cast<double>(null_counts.count(bin)));
  }
  return Rcpp::List::create(Rcpp::Named("lod") = edges, Rcpp::Named("count") = counts);
}

Rcpp::List wrap_null_peaks(const std::vector<qtlmech::NullPeak>& peaks) {
  using qtlmech::NullPeak;
  return Rcpp::List::create(Rcpp::Named("permutation") = members(peaks, &NullPeak::permutation),
                            Rcpp::Named("marker") = members(peaks, &NullPeak::marker),
                            Rcpp::Named("lod") = members(peaks, &NullPeak::lod));
}

qtlmech::ScanRequest as_request(const Rcpp::List& job, const Rcpp::List& region) {
  const auto traits = field<Rcpp::List>(job, "data");
  qtlmech::ScanRequest request;
  request.genotypes = as_genotypes(region);
  request.model =
      as_model(field<std::string>(job, "method"), traits, region, request.genotypes.contrasts);
  request.traits = field<std::vector<int>>(traits, "columns");
  request.permutations = field<std::vector<int>>(region, "permutations");
  request.drops = field<std::vector<std::vector<double>>>(region, "drops");
  if (region.containsElementNamed("listed_from"))
    request.listed_from = field<float>(region, "listed_from");
  return request;
}

Rcpp::List scan_region(const Rcpp::List& job, const Rcpp::List& region, const Rcpp::List& execution,
                       Rcpp::NumericMatrix& lods) {
  qtlmech::ScanRequest request = as_request(job, region);
  request.lods = lods.size() > 0 ? lods.begin() : nullptr;
  request.lod_starts = field<std::vector<int>>(region, "chromosome_starts");
  request.lod_rows = lods.nrow();
  Rcpp::NumericMatrix maxima = large_matrix(Rf_ncols(field<SEXP>(region, "permutations")),
                                            static_cast<int>(request.traits.size()));
  request.permuted_maxima = maxima.begin();

  const qtlmech::ScanResult result = qtlmech::run_scan(request, bindings::as_kernels(execution),
                                                       bindings::as_execution(execution));
  return Rcpp::List::create(Rcpp::Named("peaks") = wrap_peaks(result),
                            Rcpp::Named("traits") = wrap_summaries(result.summaries),
                            Rcpp::Named("ranks") = result.marker_ranks,
                            Rcpp::Named("maxima") = maxima,
                            Rcpp::Named("null_counts") = wrap_null_counts(result.null_counts),
                            Rcpp::Named("null_peaks") = wrap_null_peaks(result.null_peaks),
                            Rcpp::Named("listed_from") = result.listed_from);
}

}  // namespace

// The regions fill their own rows of one LOD matrix, which is kept if it has dimnames.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_scan(const Rcpp::List& job, const Rcpp::List& execution) {
  const auto regions = field<Rcpp::List>(job, "regions");
  const auto lod_dimnames = field<Rcpp::List>(job, "dimnames");
  Rcpp::NumericMatrix lods(0, 0);
  if (lod_dimnames.size() > 0) {
    lods = large_matrix(Rf_length(lod_dimnames[0]), Rf_length(lod_dimnames[1]));
    lods.attr("dimnames") = lod_dimnames;
  }
  Rcpp::List results(regions.size());
  for (R_xlen_t index = 0; index < regions.size(); ++index) {
    results[index] = scan_region(job, regions[index], execution, lods);
  }
  return Rcpp::List::create(Rcpp::Named("lod") = lods.size() > 0 ? SEXP{lods} : R_NilValue,
                            Rcpp::Named("regions") = results);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_plan_scan(const Rcpp::List& job, const Rcpp::List& execution) {
  std::vector<qtlmech::ScanPlan> plans;
  for (const Rcpp::List region : field<Rcpp::List>(job, "regions")) {
    plans.push_back(qtlmech::plan_scan(as_request(job, region), bindings::as_kernels(execution),
                                       bindings::as_execution(execution)));
  }
  return Rcpp::List::create(
      Rcpp::Named("order") = plans.front().order,
      Rcpp::Named("block_size") = plans.front().block_size,
      Rcpp::Named("listed_from") = members(plans, &qtlmech::ScanPlan::listed_from));
}

// [[Rcpp::export(rng = false)]]
int cpp_count_instruction_sets() {
  return static_cast<int>(qtlmech::supported_instruction_sets().size());
}
