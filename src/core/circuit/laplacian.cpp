#include "core/circuit/laplacian.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>
#include <utility>

#include "core/circuit/wires.h"
#include "core/support/random.h"

namespace qtlmech {

bool SplitLaplacian::solve(Eigen::VectorXd& values, double tolerance, const Worker& worker) {
  constexpr int kMostIterations = 150;
  solve_lower(values);
  Eigen::VectorXd residual = values;
  Eigen::VectorXd direction = residual;
  Eigen::VectorXd product(values.size());
  values.setZero();
  double squares = residual.squaredNorm();
  const double goal = tolerance * tolerance * squares;
  for (int iteration = 0; iteration < kMostIterations && squares > goal; ++iteration) {
    worker.stop_if_cancelled();
    multiply(direction, product);
    const double curvature = direction.dot(product);
    if (curvature <= 0) break;
    values += squares / curvature * direction;
    residual -= squares / curvature * product;
    const double before = std::exchange(squares, residual.squaredNorm());
    direction = residual + squares / before * direction;
  }
  solve_upper(values);
  return squares <= goal;
}

IncompleteCholesky::IncompleteCholesky(int nodes, const std::vector<Link>& links)
    : rising_(links), falling_(links), scale_(nodes), excess_(nodes) {
  falling_order_ = Groups<int>(nodes, [&](auto add) {
                     for (int link = 0; link < static_cast<int>(links.size()); ++link) {
                       add(nodes - 1 - links[link].high, link);
                     }
                   }).items;
}

void IncompleteCholesky::factor(const std::vector<Link>& links, const Worker& /*worker*/) {
  // Where the elimination happens to be exact, as on a tree, the last pivot is zero.
  constexpr double kLeastPivot = 1e-10;
  Eigen::VectorXd diagonal = Eigen::VectorXd::Zero(scale_.size());
  for (const Link& link : links) {
    diagonal[link.low] += link.weight;
    diagonal[link.high] += link.weight;
  }
  Eigen::VectorXd pivots = diagonal * (1 + kLeastPivot);
  for (const Link& link : links) pivots[link.high] -= link.weight * link.weight / pivots[link.low];
  scale_ = pivots.cwiseInverse().cwiseSqrt();
  excess_ = diagonal.array() / pivots.array() - 2;
  rising_ = links;
  for (Link& link : rising_) link.weight *= scale_[link.low] * scale_[link.high];
  std::transform(falling_order_.begin(), falling_order_.end(), falling_.begin(),
                 [&](int link) { return rising_[link]; });
}

void IncompleteCholesky::sweep_up(Eigen::VectorXd& values) const {
  for (const Link& link : rising_) values[link.high] += link.weight * values[link.low];
}

void IncompleteCholesky::sweep_down(Eigen::VectorXd& values) const {
  for (const Link& link : falling_) values[link.low] += link.weight * values[link.high];
}

void IncompleteCholesky::solve_lower(Eigen::VectorXd& values) const {
  values.array() *= scale_.array();
  sweep_up(values);
}

void IncompleteCholesky::solve_upper(Eigen::VectorXd& values) const {
  sweep_down(values);
  values.array() *= scale_.array();
}

// Scaled to unit pivots, L is C + C' + diag(excess), so the two sweeps also give the product.
void IncompleteCholesky::multiply(const Eigen::VectorXd& direction, Eigen::VectorXd& product) {
  swept_ = direction;
  sweep_down(swept_);
  product = direction + excess_.cwiseProduct(swept_);
  sweep_up(product);
  product += swept_;
}

namespace {

struct Neighbour {
  int node;
  double weight;
};

// What is left of a network as its nodes are taken out.
class ShrinkingNetwork {
 public:
  ShrinkingNetwork(int nodes, const std::vector<Link>& links)
      : neighbours_(nodes), degree_(nodes), gone_(nodes) {
    for (const Link& link : links) join(link.low, link.high, link.weight);
    for (int node = 0; node < nodes; ++node) queue_.emplace(degree_[node], node);
  }

  void join(int one, int other, double weight) {
    neighbours_[one].push_back({other, weight});
    neighbours_[other].push_back({one, weight});
    ++degree_[one];
    ++degree_[other];
  }

  int least_connected() {
    while (true) {
      const auto [degree, node] = queue_.top();
      queue_.pop();
      if (gone_[node]) continue;
      if (degree >= degree_[node]) return node;
      queue_.emplace(degree_[node], node);
    }
  }

  // Returns the node's distinct neighbours, the most weakly joined first.
  std::vector<Neighbour> remove(int node) {
    gone_[node] = true;
    std::vector<Neighbour> listed = std::move(neighbours_[node]);
    std::stable_sort(listed.begin(), listed.end(), [](auto a, auto b) { return a.node < b.node; });
    std::vector<Neighbour> star;
    for (const Neighbour& neighbour : listed) {
      if (gone_[neighbour.node]) continue;
      if (star.empty() || star.back().node != neighbour.node) star.push_back({neighbour.node, 0});
      star.back().weight += neighbour.weight;
      --degree_[neighbour.node];
    }
    for (const Neighbour& neighbour : star) queue_.emplace(degree_[neighbour.node], neighbour.node);
    std::stable_sort(star.begin(), star.end(), [](auto a, auto b) { return a.weight < b.weight; });
    return star;
  }

 private:
  using Entry = std::pair<int, int>;
  std::vector<std::vector<Neighbour>> neighbours_;
  std::vector<int> degree_;
  std::vector<bool> gone_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
};

}  // namespace

void SampledCholesky::factor(const std::vector<Link>& links, const Worker& worker) {
  const auto nodes = static_cast<int>(scale_.size());
  links_ = links;
  handovers_.clear();
  scale_.setZero();
  ShrinkingNetwork network(nodes, links);
  // The draws change how fast the solution is reached, not what it is, so they need no seed.
  RandomStream random(0, 0);
  std::vector<double> cumulative;
  for (int left = nodes; left > 1; --left) {
    worker.stop_if_cancelled();
    const int node = network.least_connected();
    const std::vector<Neighbour> star = network.remove(node);
    double total = 0;
    cumulative.clear();
    for (const Neighbour& neighbour : star) cumulative.push_back(total += neighbour.weight);
    scale_[node] = 1 / std::sqrt(total);
    for (int at = 0; at < static_cast<int>(star.size()); ++at) {
      const double share = star[at].weight / total;
      handovers_.push_back({node, star[at].node, share});
      if (&star[at] == &star.back()) break;
      const double stronger = total - cumulative[at];
      const auto drawn = std::lower_bound(cumulative.begin() + at + 1, cumulative.end() - 1,
                                          cumulative[at] + stronger * random.uniform());
      network.join(star[at].node, star[drawn - cumulative.begin()].node, share * stronger);
    }
  }
}

void SampledCholesky::solve_lower(Eigen::VectorXd& values) const {
  for (const Handover& step : handovers_) {
    values[step.neighbour] += step.share * values[step.eliminated];
  }
  values.array() *= scale_.array();
}

void SampledCholesky::solve_upper(Eigen::VectorXd& values) const {
  values.array() *= scale_.array();
  for (auto step = handovers_.rbegin(); step != handovers_.rend(); ++step) {
    values[step->eliminated] += step->share * values[step->neighbour];
  }
}

void SampledCholesky::multiply(const Eigen::VectorXd& direction, Eigen::VectorXd& product) {
  potentials_ = direction;
  solve_upper(potentials_);
  product.setZero();
  for (const Link& link : links_) {
    const double current = link.weight * (potentials_[link.low] - potentials_[link.high]);
    product[link.low] += current;
    product[link.high] -= current;
  }
  solve_lower(product);
}

}  // namespace qtlmech
