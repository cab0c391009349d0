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
  // Each starts from an included effect, the anchor. Later ones need more traits.
  enum Move {
    kPassEffect,     // it passes to a neighbour
    kFlipPartner,    // a neighbour enters or leaves beside it
    kPassSeveral,    // it passes to a neighbour, with some of its term's other effects
    kSwapTerms,      // its term and a neighbour exchange all their effects
    kSwapTraits,     // it passes to another trait
    kFlipTrait,      // its term enters or leaves for another trait
    kFlipTwoTraits,  // or for two, whose residuals may be too correlated for either alone
    kMoveCount
  };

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
  // These four change `proposed_`, and give the ratio of its prior and proposal chances to those of
  // `current_`.
  double propose_among_terms(Move kind, Coefficient anchor);
  double propose_among_traits(Move kind, Coefficient anchor);
  double pass_some_effects(int anchor_trait);
  double flip(int place, int trait);

  const Neighbour* draw_neighbour(int term);
  double chance_of(int term, int partner);
  void gather(int anchor, int partner);
  void measure();
  [[nodiscard]] double information(const Member& a, const Member& b) const;
  [[nodiscard]] double score(const Member& member) const;
  void solve(Block& block) const;
  void adopt(Block& block);

  Chain& chain_;
  Neighbours& neighbours_;
  // The anchor, its partner, and the included terms near them.
  std::vector<int> terms_;
  // By place: the terms' products with each other in each cohort, their share in the baseline's
  // prior, and the slope of the log-likelihood for each trait.
  std::vector<Eigen::MatrixXd> grams_;
  Eigen::MatrixXd baseline_gram_;
  Eigen::MatrixXd scores_;
  Eigen::VectorXd products_;
  Block current_;
  Block proposed_;
};

}  // namespace qtlmech::cqtl
