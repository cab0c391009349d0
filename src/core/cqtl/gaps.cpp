#include "core/cqtl/gaps.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace qtlmech::cqtl {
namespace {

// Markers at one position do sometimes differ.
constexpr double kLeastRecombination = 1e-6;

// Two classes follow one meiosis, and the three of an F2 follow two.
Transition transition_over(double distance, int classes) {
  const double r = std::max(-0.5 * std::expm1(-distance), kLeastRecombination);
  const double s = 1 - r;
  if (classes == 2) return {{{s, r, 0}, {r, s, 0}, {s, r, 0}}};
  return {{{s * s, 2 * r * s, r * r}, {r * s, s * s + r * r, r * s}, {r * r, 2 * r * s, s * s}}};
}

bool is_known(int allowed) { return (allowed & (allowed - 1)) == 0; }

// The backward pass of the hidden Markov model, over the calls of one gap.
void condition_on_calls(const Chromosome& chromosome, const Gap& gap, int left, int right,
                        std::vector<UnknownCall>& calls) {
  const auto classes = static_cast<int>(chromosome.codes[0].cols());
  const auto step = [&](int from, int to) {
    return transition_over(from < 0 || to < 0
                               ? std::numeric_limits<double>::infinity()
                               : chromosome.positions[to] - chromosome.positions[from],
                           classes);
  };
  const auto class_at = [&](int known) { return chromosome.allowed(gap.individual, known) / 2; };

  ClassWeights ahead{1, 1, 1};
  if (right >= 0) {
    const Transition last = step(calls[gap.end - 1].locus, right);
    for (int from = 0; from < kMostClasses; ++from) ahead[from] = last[from][class_at(right)];
  }
  for (int call = gap.end - 1; call >= gap.begin; --call) {
    const int allowed = chromosome.allowed(gap.individual, calls[call].locus);
    Transition& chances = calls[call].chances;
    chances = step(call > gap.begin ? calls[call - 1].locus : left, calls[call].locus);
    ClassWeights totals{};
    for (int from = 0; from < kMostClasses; ++from) {
      for (int to = 0; to < kMostClasses; ++to) {
        chances[from][to] *= (allowed >> to & 1) * ahead[to];
        totals[from] += chances[from][to];
      }
      for (double& chance : chances[from]) chance /= totals[from];
    }
    const double largest = *std::max_element(totals.begin(), totals.end());
    for (int from = 0; from < kMostClasses; ++from) ahead[from] = totals[from] / largest;
  }
  Transition& first = calls[gap.begin].chances;
  first.fill(ClassWeights(first[left >= 0 ? class_at(left) : 0]));
}

void add_gaps(int index, int individual, Gaps& gaps) {
  const Chromosome& chromosome = gaps.chromosomes[index];
  const auto loci = static_cast<int>(chromosome.positions.size());
  const int any_class = (1 << chromosome.codes[0].cols()) - 1;
  auto begin = static_cast<int>(gaps.calls.size());
  int left = -1;
  bool has_terms = false;
  for (int locus = 0; locus <= loci; ++locus) {
    if (locus < loci && !is_known(chromosome.allowed(individual, locus))) {
      const bool is_term = chromosome.first_terms[locus] >= 0;
      if (is_term || chromosome.allowed(individual, locus) != any_class) {
        gaps.calls.push_back({index, locus, {}});
      }
      has_terms = has_terms || is_term;
      continue;
    }
    if (has_terms) {
      gaps.runs.push_back({individual, begin, static_cast<int>(gaps.calls.size())});
      condition_on_calls(chromosome, gaps.runs.back(), left, locus < loci ? locus : -1, gaps.calls);
      begin = gaps.runs.back().end;
    }
    gaps.calls.resize(begin);
    left = locus;
    has_terms = false;
  }
}

}  // namespace

Gaps find_gaps(std::vector<Chromosome> chromosomes, const Worker& worker) {
  Gaps gaps{std::move(chromosomes), {}, {}};
  for (int index = 0; index < static_cast<int>(gaps.chromosomes.size()); ++index) {
    for (int individual = 0; individual < gaps.chromosomes[index].allowed.rows(); ++individual) {
      worker.stop_if_cancelled();
      add_gaps(index, individual, gaps);
    }
  }
  return gaps;
}

}  // namespace qtlmech::cqtl
