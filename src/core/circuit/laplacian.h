// The potentials of a connected network of resistors, by preconditioned conjugate gradients.
//
// No node is held at zero, so the Laplacian L is singular and the supply must sum to zero. Holding
// a weakly attached ground would add a tiny eigenvalue, which costs iterations.
#pragma once

#include <vector>

#include <Eigen/Core>

#include "core/support/parallel.h"

namespace qtlmech {

// An entry of a sparse matrix, or a resistor, with low < high.
struct Link {
  int low;
  int high;
  double weight;
};

// L as inverse(C) L inverse(C'), for a cheap C with C C' close to L.
class SplitLaplacian {
 public:
  virtual ~SplitLaplacian() = default;

  // Takes new weights for the same links.
  virtual void factor(const std::vector<Link>& links, const Worker& worker) = 0;

  // Turns a supply into potentials, with at most the share `tolerance` of it left unbalanced.
  // Returns whether that was reached within a bounded number of iterations.
  bool solve(Eigen::VectorXd& values, double tolerance, const Worker& worker);

 private:
  virtual void solve_lower(Eigen::VectorXd& values) const = 0;
  virtual void solve_upper(Eigen::VectorXd& values) const = 0;
  virtual void multiply(const Eigen::VectorXd& direction, Eigen::VectorXd& product) = 0;
};

// Elimination in the order of the nodes that changes only the diagonal. By Eisenstat's trick, an
// iteration costs no more than a product with L. It suits well-mixed networks such as a cell's.
class IncompleteCholesky final : public SplitLaplacian {
 public:
  // The links must be sorted by `low`.
  IncompleteCholesky(int nodes, const std::vector<Link>& links);
  void factor(const std::vector<Link>& links, const Worker& worker) override;

 private:
  void solve_lower(Eigen::VectorXd& values) const override;
  void solve_upper(Eigen::VectorXd& values) const override;
  void multiply(const Eigen::VectorXd& direction, Eigen::VectorXd& product) override;
  void sweep_up(Eigen::VectorXd& values) const;
  void sweep_down(Eigen::VectorXd& values) const;

  std::vector<int> falling_order_;
  // Both hold all links. In its own order, each sweep seldom writes a node twice in a row.
  std::vector<Link> rising_;
  std::vector<Link> falling_;
  Eigen::VectorXd scale_;
  Eigen::VectorXd excess_;
  Eigen::VectorXd swept_;
};

// Elimination that replaces each clique by a random tree (Kyng and Sachdeva 2016). It is dearer to
// make, but never subtracts, and serves for any shape of network and any spread of weights.
class SampledCholesky final : public SplitLaplacian {
 public:
  explicit SampledCholesky(int nodes) : scale_(nodes) {}
  void factor(const std::vector<Link>& links, const Worker& worker) override;

 private:
  void solve_lower(Eigen::VectorXd& values) const override;
  void solve_upper(Eigen::VectorXd& values) const override;
  void multiply(const Eigen::VectorXd& direction, Eigen::VectorXd& product) override;

  struct Handover {
    int eliminated;
    int neighbour;
    double share;
  };

  std::vector<Link> links_;
  std::vector<Handover> handovers_;
  Eigen::VectorXd scale_;
  Eigen::VectorXd potentials_;
};

}  // namespace qtlmech
