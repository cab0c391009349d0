// The sampler's iteration, and the draws that a run keeps.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include <Eigen/Core>

#include "core/cqtl/chain.h"
#include "core/cqtl/expression_layer.h"
#include "core/cqtl/genotype_layer.h"
#include "core/cqtl/local_moves.h"
#include "core/cqtl/neighbours.h"
#include "core/cqtl/sweep.h"
#include "core/cqtl/trait_layer.h"

namespace qtlmech::cqtl {

class Sampler {
 public:
  Sampler(Chain& chain, Neighbours& neighbours)
      : traits_(chain),
        sweep_(chain),
        moves_(chain, neighbours),
        expression_(chain),
        genotypes_(chain) {}

  void iterate(int iteration);

 private:
  TraitLayer traits_;
  Sweep sweep_;
  LocalMoves moves_;
  ExpressionLayer expression_;
  GenotypeLayer genotypes_;
};

struct Schedule {
  int burn_in;
  int draws;
  int thin;

  [[nodiscard]] int iterations() const { return burn_in + draws * thin; }
};

struct Draws {
  // Each draw's number of included effects, and then all those effects in a row. A coefficient's
  // number is term + terms * trait.
  std::vector<int> sizes;
  std::vector<int> coefficients;
  std::vector<double> effects;
  // A column for each draw. The covariance is the upper triangle of the first cohort's.
  Eigen::MatrixXd covariance;
  Eigen::MatrixXd intercepts;
  // Means over the draws.
  Eigen::MatrixXd baseline;
  Eigen::MatrixXd eqtl_baseline;
  Eigen::ArrayXd eqtl_inclusion;
  Eigen::ArrayXd eqtl_effects;
  Eigen::ArrayXd eqtl_squares;
};

Draws run_chain(const Model& model, Neighbours& neighbours, const Schedule& schedule,
                RandomStream random, const Worker& worker,
                std::atomic<std::int64_t>& iterations_done);

}  // namespace qtlmech::cqtl
