#include "core/cqtl/sampler.h"

#include <Eigen/Cholesky>

namespace qtlmech::cqtl {
namespace {

// Threads would queue for the counter if they all raised it in every iteration.
constexpr int kIterationsPerReport = 16;

// No effects. The precisions are drawn before they are used.
Parameters empty_start(const Model& model) {
  const auto fit = [](const Eigen::MatrixXd& covariates, const auto& columns) -> Eigen::MatrixXd {
    return covariates.transpose().lazyProduct(columns) / covariates.rows();
  };
  const int traits = model.trait_count();
  return {
      Eigen::MatrixXd::Zero(traits, model.terms()),
      fit(model.covariates, model.traits),
      Eigen::MatrixXd::Zero(Eigen::Index{traits} * model.cohort_count(), traits),
      model.predictors,
      {},
      Eigen::VectorXd::Zero(static_cast<int>(model.pairs.size())),
      fit(model.eqtl_covariates, model.predictors.topRightCorner(model.profiled(), model.genes())),
      Eigen::VectorXd::Ones(model.genes())};
}

Draws no_draws(const Chain& chain, int count) {
  const int traits = chain.model.trait_count();
  Draws draws;
  draws.covariance.resize(traits * (traits + 1) / 2, count);
  draws.intercepts.resize(traits, count);
  draws.baseline.setZero(chain.baseline.rows(), traits);
  draws.eqtl_baseline.setZero(chain.eqtl_baseline.rows(), chain.model.genes());
  draws.eqtl_inclusion.setZero(chain.eqtl_effects.size());
  draws.eqtl_effects = draws.eqtl_squares = draws.eqtl_inclusion;
  return draws;
}

void record(const Chain& chain, Draws& draws) {
  const auto draw = static_cast<int>(draws.sizes.size());
  const int traits = chain.model.trait_count();
  draws.sizes.push_back(static_cast<int>(chain.included.size()));
  for (const Coefficient& included : chain.included) {
    draws.coefficients.push_back(included.term + chain.model.terms() * included.trait);
    draws.effects.push_back(chain.effects(included.trait, included.term));
  }
  const Eigen::MatrixXd covariance =
      chain.precision.topRows(traits).llt().solve(Eigen::MatrixXd::Identity(traits, traits));
  for (int trait = 0; trait < traits; ++trait) {
    draws.covariance.col(draw).segment(trait * (trait + 1) / 2, trait + 1) =
        covariance.col(trait).head(trait + 1);
  }
  draws.intercepts.col(draw) = chain.baseline.row(0).transpose();

  const double share = 1.0 / static_cast<double>(draws.intercepts.cols());
  draws.baseline += share * chain.baseline;
  draws.eqtl_baseline += share * chain.eqtl_baseline;
  draws.eqtl_inclusion += share * (chain.eqtl_effects.array() != 0).cast<double>();
  draws.eqtl_effects += share * chain.eqtl_effects.array();
  draws.eqtl_squares += share * chain.eqtl_effects.array().square();
}

}  // namespace

void Sampler::iterate(int iteration) {
  traits_.draw_precisions();
  traits_.draw_baseline();
  traits_.draw_missing_traits();
  expression_.run(iteration);
  genotypes_.run();
  sweep_.run();
  moves_.run();
}

Draws run_chain(const Model& model, Neighbours& neighbours, const Schedule& schedule,
                RandomStream random, const Worker& worker,
                std::atomic<std::int64_t>& iterations_done) {
  Chain chain(model, empty_start(model), random, worker);
  GenotypeLayer(chain).start();
  Sampler sampler(chain, neighbours);
  Draws draws = no_draws(chain, schedule.draws);
  for (int iteration = 0; iteration < schedule.iterations(); ++iteration) {
    sampler.iterate(iteration);
    const int since_burn_in = iteration + 1 - schedule.burn_in;
    if (since_burn_in > 0 && since_burn_in % schedule.thin == 0) record(chain, draws);
    if ((iteration + 1) % kIterationsPerReport == 0) iterations_done += kIterationsPerReport;
  }
  return draws;
}

}  // namespace qtlmech::cqtl
