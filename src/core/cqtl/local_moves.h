// Metropolis-Hastings moves among correlated terms and traits, between which single Gibbs steps
// hardly ever pass. The effects of all terms near a move are integrated out, and then redrawn.
#pragma once

#include <vector>

#include <Eigen/Core>

#include "core/cqtl/chain.h"
#include "core/cqtl/neighbours.h"

namespace qtlmech::cqtl {

class LocalMoves {
 public:
  LocalMoves(Chain& chain, Neighbours& neighbours);

  void run();

 private:
  // An included effect. Its `place` is that of its term in `terms_`.
  struct Member {
    int place;
    int trait;
    double slab_precision;
  };

  // A choice of included effects, and their normal posterior.
  struct Block {
    std::vector<Member> members;
    Eigen::MatrixXd factor;    // of the precision, in the top left corner
    Eigen::VectorXd whitened;  // the score, divided by the factor
    double log_evidence = 0;
  };

  void move();
  const Neighbour* draw_neighbour(int term);
  void gather(int anchor, int partner);
  void measure();
  // Each turns `proposed_` into a proposal, and gives the ratio of priors and proposal chances.
  double propose_swap(int trait, bool all_traits, const Neighbour& partner);
  double propose_flip(int place, int trait);
  [[nodiscard]] double information(const Member& a, const Member& b) const;
  [[nodiscard]] double score(const Member& member) const;
  void solve(Block& block) const;
  void adopt(Block& block);

  Chain& chain_;
  Neighbours& neighbours_;
  // The anchor, its partner, and the included terms near them.
  std::vector<int> terms_;
  // By place: the terms' products with each other in each cohort, their share in the baseline's prior, and the
  // slope of the log-likelihood for each trait.
  std::vector<Eigen::MatrixXd> grams_;
  Eigen::MatrixXd baseline_gram_;
  Eigen::MatrixXd scores_;
  Eigen::VectorXd products_;
  Block current_;
  Block proposed_;
};

}  // namespace qtlmech::cqtl
