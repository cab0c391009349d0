#include "core/cqtl/genotype_layer.h"

#include <algorithm>
#include <utility>

#include "core/cqtl/expression_layer.h"

namespace qtlmech::cqtl {

void GenotypeLayer::start() {
  chain_.classes.assign(chain_.model.gaps.calls.size(), -1);
  for (const Gap& gap : chain_.model.gaps.runs) {
    propose_gap(gap);
    exchange(gap.individual);
    changes_.clear();
  }
}

// Single calls cannot leave tightly linked neighbours, and a long gap is rarely accepted whole.
void GenotypeLayer::run() {
  for (const Gap& gap : chain_.model.gaps.runs) {
    chain_.worker.stop_if_cancelled();
    if (gap.end - gap.begin == 1 || chain_.random.below(2) == 0) {
      propose_gap(gap);
      if (!changes_.empty()) decide(gap.individual);
      continue;
    }
    for (int call = gap.begin; call < gap.end; ++call) {
      propose_call(gap, call);
      if (!changes_.empty()) decide(gap.individual);
    }
  }
}

int GenotypeLayer::draw_class(const ClassWeights& weights) {
  const double point = chain_.random.uniform() * (weights[0] + weights[1] + weights[2]);
  return static_cast<int>(point > weights[0]) + static_cast<int>(point > weights[0] + weights[1]);
}

void GenotypeLayer::propose_gap(const Gap& gap) {
  int drawn = 0;
  for (int call = gap.begin; call < gap.end; ++call) {
    drawn = draw_class(chain_.model.gaps.calls[call].chances[drawn]);
    if (drawn != chain_.classes[call]) changes_.push_back({call, drawn});
  }
}

void GenotypeLayer::propose_call(const Gap& gap, int call) {
  const std::vector<UnknownCall>& calls = chain_.model.gaps.calls;
  ClassWeights weights = calls[call].chances[call > gap.begin ? chain_.classes[call - 1] : 0];
  if (call + 1 < gap.end) {
    for (int own = 0; own < kMostClasses; ++own) {
      weights[own] *= calls[call + 1].chances[own][chain_.classes[call + 1]];
    }
  }
  const int drawn = draw_class(weights);
  if (drawn != chain_.classes[call]) changes_.push_back({call, drawn});
}

void GenotypeLayer::decide(int individual) {
  find_genes();
  const double before = log_likelihood(individual);
  exchange(individual);
  const double loss = before - log_likelihood(individual);
  if (loss > 0 && loss > chain_.random.exponential()) exchange(individual);
  changes_.clear();
}

void GenotypeLayer::find_genes() {
  const Model& model = chain_.model;
  expressions_.clear();
  for (const Change& change : changes_) {
    const UnknownCall& call = model.gaps.calls[change.call];
    const int term = model.gaps.chromosomes[call.chromosome].first_terms[call.locus];
    if (term < 0) continue;
    for (const int pair : model.pairs_of[term])
      expressions_.push_back(model.pairs[pair].expression);
  }
  std::sort(expressions_.begin(), expressions_.end());
  expressions_.erase(std::unique(expressions_.begin(), expressions_.end()), expressions_.end());
}

double GenotypeLayer::log_likelihood(int individual) const {
  const auto residual = chain_.residuals.row(individual);
  const int cohort = chain_.model.cohort_of(individual);
  double squares = 0;
  for (int trait = 0; trait < residual.size(); ++trait) {
    squares += residual[trait] * residual.dot(chain_.precision_of(cohort).col(trait));
  }
  if (cohort > 0) return -0.5 * squares;
  for (const int term : expressions_) {
    const double error =
        chain_.predictors(individual, term) - expected_expression(chain_, individual, term);
    squares += error * error / chain_.eqtl_variance[term - chain_.model.genotypes];
  }
  return -0.5 * squares;
}

void GenotypeLayer::exchange(int individual) {
  const Gaps& gaps = chain_.model.gaps;
  for (Change& change : changes_) {
    const UnknownCall& call = gaps.calls[change.call];
    const Chromosome& chromosome = gaps.chromosomes[call.chromosome];
    if (int term = chromosome.first_terms[call.locus]; term >= 0) {
      for (const Eigen::MatrixXd& codes : chromosome.codes) {
        chain_.set_predictor(individual, term++, codes(individual, change.to));
      }
    }
    std::swap(chain_.classes[change.call], change.to);
  }
}

}  // namespace qtlmech::cqtl
