#include "core/circuit/walks.h"

#include <algorithm>

namespace qtlmech {
namespace {

constexpr int kDeadEnd = -1;

class Walker {
 public:
  Walker(const Interactome& interactome, const TargetNetwork& network, RandomStream random)
      : steps_(steps_along(network.wires(), network.genes(), Heading::kUpstream)),
        last_walk_(network.genes(), -1),
        random_(random) {
    for (int gene = 0; gene < network.genes(); ++gene) {
      double total = 0;
      for (int at = steps_.first[gene]; at < steps_.first[gene + 1]; ++at) {
        const Step& step = steps_.items[at];
        weights_.push_back(network.correlation(step.node) *
                           interactome.edges[network.edges()[step.wire]].conductance);
        cumulative_.push_back(total += weights_.back());
      }
    }
  }

  // Moves on from `gene` to one that this walk has not seen.
  int step_from(int gene, int walk) {
    // Most neighbours are new, so a few draws among all usually spare the count of the new ones.
    constexpr int kDraws = 3;
    last_walk_[gene] = walk;
    const int first = steps_.first[gene];
    const int last = steps_.first[gene + 1] - 1;
    for (int draw = 0; draw < kDraws && first <= last; ++draw) {
      const auto drawn = std::lower_bound(&cumulative_[first], &cumulative_[last],
                                          cumulative_[last] * random_.uniform());
      const int next = steps_.items[drawn - cumulative_.data()].node;
      if (last_walk_[next] != walk) return next;
    }
    const auto weight = [&](int at) {
      return last_walk_[steps_.items[at].node] == walk ? 0 : weights_[at];
    };
    double left = 0;
    for (int at = first; at <= last; ++at) left += weight(at);
    left *= random_.uniform();
    int next = kDeadEnd;
    for (int at = first; at <= last && left > 0; ++at) {
      if (weight(at) > 0) next = steps_.items[at].node;
      left -= weight(at);
    }
    return next;
  }

 private:
  Groups<Step> steps_;
  std::vector<double> weights_;
  std::vector<double> cumulative_;
  std::vector<int> last_walk_;
  RandomStream random_;
};

struct Membership {
  int locus;
  int candidate;
};

}  // namespace

// The loci share their walks: each is deaf to a walk once it has met it.
std::vector<double> walk_shares(const Interactome& interactome, const TargetNetwork& network,
                                const std::vector<Locus>& loci, int walks, RandomStream random,
                                const Worker& worker) {
  const Groups<Membership> memberships(network.genes(), [&](auto add) {
    int candidate = 0;
    for (int locus = 0; locus < static_cast<int>(loci.size()); ++locus) {
      for (const int gene : loci[locus].candidates) add(gene, Membership{locus, candidate++});
    }
  });
  const auto reachable = std::count_if(
      loci.begin(), loci.end(), [&](const Locus& locus) { return network.is_reached_from(locus); });
  Walker walker(interactome, network, random);
  std::vector<int> met_by(loci.size(), -1);
  std::vector<double> shares(memberships.items.size());
  for (int walk = 0; walk < walks; ++walk) {
    worker.stop_if_cancelled();
    auto unmet = reachable;
    int gene = network.target();
    while (unmet > 0 && (gene = walker.step_from(gene, walk)) != kDeadEnd) {
      for (int at = memberships.first[gene]; at < memberships.first[gene + 1]; ++at) {
        const Membership& membership = memberships.items[at];
        if (met_by[membership.locus] == walk) continue;
        met_by[membership.locus] = walk;
        ++shares[membership.candidate];
        --unmet;
      }
    }
  }
  for (double& share : shares) share /= walks;
  return shares;
}

}  // namespace qtlmech
