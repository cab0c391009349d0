// Metropolis-Hastings steps for unknown genotypes. They are proposed from the map, which mostly
// repeats the present ones at no further cost, and accepted by the traits and the expression.
#pragma once

#include <vector>

#include "core/cqtl/chain.h"

namespace qtlmech::cqtl {

class GenotypeLayer {
 public:
  explicit GenotypeLayer(Chain& chain) : chain_(chain) {}

  // Replaces the first guesses by a draw from the map alone.
  void start();
  void run();

 private:
  struct Change {
    int call;
    int to;
  };

  int draw_class(const ClassWeights& weights);
  void propose_gap(const Gap& gap);
  void propose_call(const Gap& gap, int call);
  void decide(int individual);
  void find_genes();
  [[nodiscard]] double log_likelihood(int individual) const;
  // Makes the changes, and leaves in their place those that undo them.
  void exchange(int individual);

  Chain& chain_;
  std::vector<Change> changes_;
  std::vector<int> expressions_;  // the terms of the genes whose markers change
};

}  // namespace qtlmech::cqtl
