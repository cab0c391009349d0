#include "core/nca/identifiability.h"

#include <algorithm>
#include <cstdint>

namespace qtlmech {
namespace {

class Matcher {
 public:
  explicit Matcher(const Links& links)
      : targets_(links.regulators),
        dropped_(links.regulators),
        genes_(links.genes()),
        visits_(links.regulators) {
    for (int gene = 0; gene < links.genes(); ++gene) {
      for (const int regulator : links.of_gene[gene]) targets_[regulator].push_back(gene);
    }
  }

  void drop(int regulator) { dropped_[regulator] = true; }
  [[nodiscard]] bool is_dropped(int regulator) const { return dropped_[regulator]; }

  // Regulators are matched in order, and none loses its match to a later one.
  int last_unmatched_without(int removed) {
    ++round_;
    if (removed != kNoRegulator) {
      for (const int gene : targets_[removed]) genes_[gene] = {round_, kNoRegulator};
    }
    int last = kNoRegulator;
    for (int regulator = 0; regulator < static_cast<int>(targets_.size()); ++regulator) {
      ++search_;
      if (regulator != removed && !dropped_[regulator] && !augment(regulator)) last = regulator;
    }
    return last;
  }

 private:
  // A gene is free unless it was claimed in this round. Removed genes are claimed by nobody.
  struct Claim {
    int round = 0;
    int owner = kNoRegulator;
  };

  // Takes a free target, or else one whose owner can move to another.
  bool augment(int regulator) {
    visits_[regulator] = search_;
    const std::vector<int>& targets = targets_[regulator];
    auto taken = std::find_if(targets.begin(), targets.end(),
                              [this](int gene) { return genes_[gene].round != round_; });
    if (taken == targets.end()) {
      taken = std::find_if(targets.begin(), targets.end(), [this](int gene) {
        const int owner = genes_[gene].owner;
        return owner != kNoRegulator && visits_[owner] != search_ && augment(owner);
      });
    }
    if (taken == targets.end()) return false;
    genes_[*taken] = {round_, regulator};
    return true;
  }

  std::vector<std::vector<int>> targets_;
  std::vector<bool> dropped_;
  std::vector<Claim> genes_;
  std::vector<std::int64_t> visits_;
  std::int64_t search_ = 0;
  int round_ = 0;
};

}  // namespace

std::vector<Unidentifiable> find_unidentifiable(const Links& links, const Worker& worker) {
  Matcher matcher(links);
  std::vector<Unidentifiable> failures;
  for (int removed = kNoRegulator; removed < links.regulators; ++removed) {
    worker.stop_if_cancelled();
    failures.push_back({matcher.last_unmatched_without(removed), removed});
  }
  // Dropping a regulator changes nothing for those before it, so each check stays valid until the
  // regulator that it found is dropped.
  std::vector<Unidentifiable> dropped;
  for (int regulator = links.regulators - 1; regulator >= 0; --regulator) {
    worker.stop_if_cancelled();
    for (Unidentifiable& failure : failures) {
      const bool obsolete =
          failure.hidden_by != kNoRegulator && matcher.is_dropped(failure.hidden_by);
      if (failure.regulator != regulator || obsolete) continue;
      if (!matcher.is_dropped(regulator)) dropped.push_back(failure);
      matcher.drop(regulator);
      failure.regulator = matcher.last_unmatched_without(failure.hidden_by);
    }
  }
  return dropped;
}

}  // namespace qtlmech
