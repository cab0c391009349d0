// Unknown genotypes, and their distribution given the calls around them.
#pragma once

#include <array>
#include <vector>

#include <Eigen/Core>

#include "core/support/parallel.h"

namespace qtlmech::cqtl {

constexpr int kMostClasses = 3;
using ClassWeights = std::array<double, kMostClasses>;
using Transition = std::array<ClassWeights, kMostClasses>;

struct Chromosome {
  // Individuals by loci: bit c is set if the call allows class c.
  Eigen::MatrixXi allowed;
  // Scaled so that alleles a distance d apart have the correlation exp(-d).
  std::vector<double> positions;
  // The term of each locus's first contrast, which the others follow; -1 if it has none.
  std::vector<int> first_terms;
  // For each contrast, the value of each class: individuals by classes.
  std::vector<Eigen::MatrixXd> codes;
};

struct UnknownCall {
  int chromosome;
  int locus;
  // The chance of each class, given the class of the gap's call before and all observed calls.
  // At the start of a gap, the rows are equal.
  Transition chances;
};

// One individual's unknown calls from `begin` to before `end`, with no known call among them.
struct Gap {
  int individual;
  int begin;
  int end;
};

struct Gaps {
  std::vector<Chromosome> chromosomes;
  std::vector<UnknownCall> calls;
  std::vector<Gap> runs;
};

Gaps find_gaps(std::vector<Chromosome> chromosomes, const Worker& worker);

}  // namespace qtlmech::cqtl
