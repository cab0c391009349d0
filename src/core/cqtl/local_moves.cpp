#include "core/cqtl/local_moves.h"

#include <algorithm>
#include <cmath>

#include "core/cqtl/spike_slab.h"

namespace qtlmech::cqtl {
namespace {

// Included terms are integrated out if they are this close to a move, and not too many.
constexpr double kNearCorrelation = 0.3;
constexpr int kMostNearTerms = 12;
constexpr int kMostNearEffects = 48;
constexpr int kMostPlaces = kMostNearTerms + 2;

// More terms make a sweep dearer, and so leave time for more moves.
constexpr int kTermsPerMove = 100;
constexpr int kFewestMovesPerTrait = 3;
constexpr int kMostMovesPerTrait = 20;

}  // namespace

LocalMoves::LocalMoves(Chain& chain, Neighbours& neighbours)
    : chain_(chain),
      neighbours_(neighbours),
      grams_(chain.model.cohort_count(), Eigen::MatrixXd(kMostPlaces, kMostPlaces)),
      baseline_gram_(kMostPlaces, kMostPlaces),
      scores_(chain.model.trait_count(), kMostPlaces),
      products_(chain.precision.rows()) {
  const int most_members = kMostNearEffects + 2 * chain.model.trait_count();
  for (Block* block : {&current_, &proposed_}) {
    block->factor.resize(most_members, most_members);
    block->whitened.resize(most_members);
  }
}

// The number of moves must not depend on the state.
void LocalMoves::run() {
  const int moves =
      chain_.model.trait_count() *
      std::min(kFewestMovesPerTrait + chain_.model.terms() / kTermsPerMove, kMostMovesPerTrait);
  for (int done = 0; done < moves && !chain_.included.empty(); ++done) {
    chain_.worker.stop_if_cancelled();
    move();
  }
}

void LocalMoves::move() {
  RandomStream& random = chain_.random;
  const int traits = chain_.model.trait_count();
  const Coefficient anchor =
      chain_.included[random.below(static_cast<int>(chain_.included.size()))];
  const int kinds = traits == 1 ? kPassSeveral : traits == 2 ? kFlipTwoTraits : kMoveCount;
  const auto kind = static_cast<Move>(random.below(kinds));
  const double ratio =
      kind < kSwapTraits ? propose_among_terms(kind, anchor) : propose_among_traits(kind, anchor);
  if (ratio == 0) return;
  measure();
  solve(current_);
  solve(proposed_);
  if (!std::isfinite(current_.log_evidence)) return;
  const double chance = ratio * std::exp(proposed_.log_evidence - current_.log_evidence);
  adopt(random.uniform() < chance ? proposed_ : current_);
}

double LocalMoves::propose_among_terms(Move kind, Coefficient anchor) {
  const Neighbour* partner = draw_neighbour(anchor.term);
  if (partner == nullptr) return 0;
  gather(anchor.term, partner->term);
  if (kind == kFlipPartner) return flip(1, anchor.trait);
  double ratio = chance_of(partner->term, anchor.term) / partner->chance;
  if (kind == kPassSeveral) ratio *= pass_some_effects(anchor.trait);
  for (Member& member : proposed_.members) {
    if (member.place < 2 && (kind == kSwapTerms || member.trait == anchor.trait)) {
      member.place = 1 - member.place;
    }
  }
  return ratio;
}

double LocalMoves::propose_among_traits(Move kind, Coefficient anchor) {
  const int traits = chain_.model.trait_count();
  const int step = chain_.random.below(traits - 1);
  const int other = (anchor.trait + 1 + step) % traits;
  gather(anchor.term, anchor.term);
  if (kind == kFlipTrait) return flip(0, other);
  if (kind == kFlipTwoTraits) {
    const double first = flip(0, other);
    const int next_step = (step + 1 + chain_.random.below(traits - 2)) % (traits - 1);
    return first * flip(0, (anchor.trait + 1 + next_step) % traits);
  }
  for (Member& member : proposed_.members) {
    if (member.place == 0 && (member.trait == anchor.trait || member.trait == other)) {
      member.trait = anchor.trait + other - member.trait;
    }
  }
  return 1;
}

double LocalMoves::chance_of(int term, int partner) {
  for (const Neighbour& neighbour : neighbours_.of(term)) {
    if (neighbour.term == partner) return neighbour.chance;
  }
  return 0;
}

const Neighbour* LocalMoves::draw_neighbour(int term) {
  double rest = chain_.random.uniform();
  for (const Neighbour& neighbour : neighbours_.of(term)) {
    rest -= neighbour.chance;
    if (rest < 0) return &neighbour;
  }
  return nullptr;
}

// The near terms are the same before and after a move, as its reversal needs.
void LocalMoves::gather(int anchor, int partner) {
  terms_.assign(1, anchor);
  if (partner != anchor) terms_.push_back(partner);
  const auto moving = static_cast<int>(terms_.size());
  int near_effects = 0;
  for (int place = 0; place < moving; ++place) {
    for (const Neighbour& near : neighbours_.of(terms_[place])) {
      if (near.correlation < kNearCorrelation) break;
      if (chain_.is_included(near.term) &&
          std::find(terms_.begin(), terms_.end(), near.term) == terms_.end()) {
        terms_.push_back(near.term);
        near_effects += chain_.traits_affected[near.term];
      }
    }
  }
  if (near_effects > kMostNearEffects ||
      static_cast<int>(terms_.size()) > moving + kMostNearTerms) {
    terms_.resize(moving);
  }

  current_.members.clear();
  for (int place = 0; place < static_cast<int>(terms_.size()); ++place) {
    for (int trait = 0; trait < chain_.model.trait_count(); ++trait) {
      const double effect = chain_.effects(trait, terms_[place]);
      if (effect == 0) continue;
      current_.members.push_back({place, trait, draw_slab_precision(effect, chain_.random)});
    }
  }
  proposed_.members = current_.members;
}

// A coin decides for each effect that only the anchor's term has. The way back tosses one for each
// that then only the partner has.
double LocalMoves::pass_some_effects(int anchor_trait) {
  int surplus_tosses = 0;
  for (Member& member : proposed_.members) {
    if (member.place > 1 || member.trait == anchor_trait) continue;
    if (chain_.effects(member.trait, terms_[1 - member.place]) != 0) continue;
    if (member.place == 0) {
      ++surplus_tosses;
      member.place = chain_.random.below(2);
    }
    surplus_tosses -= member.place;
  }
  return std::ldexp(1, surplus_tosses);
}

// The anchor stays, and is one of more or fewer included effects from which to start back.
double LocalMoves::flip(int place, int trait) {
  std::vector<Member>& members = proposed_.members;
  const auto included =
      static_cast<double>(chain_.included.size() + members.size() - current_.members.size());
  const auto found = std::find_if(members.begin(), members.end(), [=](const Member& member) {
    return member.place == place && member.trait == trait;
  });
  if (found != members.end()) {
    members.erase(found);
    return included / (included - 1) / chain_.model.prior_odds;
  }
  members.push_back({place, trait, draw_slab_precision(0, chain_.random)});
  return included / (included + 1) * chain_.model.prior_odds;
}

void LocalMoves::measure() {
  const Model& model = chain_.model;
  const auto places = static_cast<int>(terms_.size());
  for (int a = 0; a < places; ++a) {
    const double* column = &chain_.design(0, terms_[a]);
    const auto overlap = model.overlap.col(terms_[a]);
    for (int b = 0; b <= a; ++b) {
      for (int cohort = 0; cohort < model.cohort_count(); ++cohort) {
        grams_[cohort](a, b) = grams_[cohort](b, a) =
            model.dot(column, &chain_.design(0, terms_[b]), model.cohorts[cohort]);
      }
      baseline_gram_(a, b) = baseline_gram_(b, a) =
          kBaselinePrecision * overlap.dot(model.overlap.col(terms_[b]));
    }
    chain_.multiply_residuals(column, products_.data());
    scores_.col(a) = chain_.precision.transpose().lazyProduct(products_) +
                     kBaselinePrecision * chain_.baseline.transpose().lazyProduct(overlap);
  }
}

double LocalMoves::information(const Member& a, const Member& b) const {
  double sum = a.trait == b.trait ? baseline_gram_(a.place, b.place) : 0;
  for (int cohort = 0; cohort < chain_.model.cohort_count(); ++cohort) {
    sum += chain_.precision_of(cohort)(a.trait, b.trait) * grams_[cohort](a.place, b.place);
  }
  return sum;
}

// The slope of the log-likelihood when all of the gathered effects are 0.
double LocalMoves::score(const Member& member) const {
  double sum = scores_(member.trait, member.place);
  for (const Member& other : current_.members) {
    sum += information(member, other) * chain_.effects(other.trait, terms_[other.place]);
  }
  return sum;
}

// A Cholesky factorisation by rows, each of which is stored as a column.
void LocalMoves::solve(Block& block) const {
  block.log_evidence = 0;
  for (int row = 0; row < static_cast<int>(block.members.size()); ++row) {
    const Member& a = block.members[row];
    auto entries = block.factor.col(row);
    double pivot = 0;
    for (int column = 0; column <= row; ++column) {
      pivot = information(a, block.members[column]) -
              entries.head(column).dot(block.factor.col(column).head(column));
      if (column < row) entries[column] = pivot / block.factor(column, column);
    }
    pivot += a.slab_precision;
    entries[row] = std::sqrt(pivot);
    const double whitened =
        (score(a) - entries.head(row).dot(block.whitened.head(row))) / entries[row];
    block.whitened[row] = whitened;
    block.log_evidence += 0.5 * (whitened * whitened + std::log(a.slab_precision / pivot));
  }
}

void LocalMoves::adopt(Block& block) {
  if (&block != &current_) {
    for (const Member& member : current_.members) {
      if (member.place < 2) chain_.set_effect({terms_[member.place], member.trait}, 0);
    }
  }
  for (auto row = static_cast<int>(block.members.size()) - 1; row >= 0; --row) {
    const Member& member = block.members[row];
    const double effect = (block.whitened[row] + chain_.random.normal()) / block.factor(row, row);
    block.whitened.head(row) -= effect * block.factor.col(row).head(row);
    chain_.set_effect({terms_[member.place], member.trait}, effect);
  }
}

}  // namespace qtlmech::cqtl
