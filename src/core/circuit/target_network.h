// The interaction network as one target gene sees it (Suthram et al. 2008).
#pragma once

#include <vector>

#include <Eigen/Core>

#include "core/circuit/wires.h"
#include "core/support/parallel.h"

namespace qtlmech {

constexpr int kAbsent = -1;

struct Interactome {
  // Transcription factors act through diodes. A conductance here is the edge's weight, at most 1.
  std::vector<Wire> edges;
  // Each gene's column of `expression`, or kAbsent.
  std::vector<int> columns;
  // Individuals by measured genes. A column has mean 0 and length 1 over the values that it has.
  Eigen::Map<const Eigen::MatrixXd> expression;

  [[nodiscard]] int genes() const { return static_cast<int>(columns.size()); }
};

struct Locus {
  double current;
  // Genes of the network other than the target.
  std::vector<int> candidates;
};

struct Target {
  int gene;
  std::vector<Locus> loci;
};

class TargetNetwork {
 public:
  TargetNetwork(const Interactome& interactome, int target);

  [[nodiscard]] int target() const { return target_; }
  [[nodiscard]] int genes() const { return static_cast<int>(correlations_.size()); }

  // Turns the weights of edges into their conductances for this target.
  [[nodiscard]] std::vector<Wire> weigh(std::vector<Wire> edges) const;

  // The edges along which the target can be reached, and the interactome's index of each.
  [[nodiscard]] const std::vector<Wire>& wires() const { return wires_; }
  [[nodiscard]] const std::vector<int>& edges() const { return edges_; }

  // Absolute, and the median for a gene that has none.
  [[nodiscard]] double correlation(int gene) const { return correlations_[gene]; }

  [[nodiscard]] int steps_from(int gene) const { return distances_[gene]; }
  [[nodiscard]] bool is_reached_from(int gene) const { return distances_[gene] != kUnreached; }
  [[nodiscard]] bool is_reached_from(const Locus& locus) const;

  // The current in each of wires() when the loci inject theirs together. Throws Unsolved.
  [[nodiscard]] std::vector<double> currents(const std::vector<Locus>& loci,
                                             const Worker& worker) const;

 private:
  int target_;
  std::vector<double> correlations_;
  std::vector<int> distances_;
  std::vector<Wire> wires_;
  std::vector<int> edges_;
};

}  // namespace qtlmech
