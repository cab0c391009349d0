#include "core/scan/genome.h"

#include <algorithm>
#include <cstddef>

#include <Eigen/Core>

#include "core/support/triangle.h"

namespace qtlmech {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using MatrixView = Eigen::Map<const MatrixXd>;

// As in lm(): a column is redundant when less than this share of its length is its own.
constexpr double kRankTolerance = 1e-7;
// Above this share of changing values, the product is faster than the walk.
constexpr double kMaxWalkDensity = 0.35;
// Whitening amplifies the walk's rounding error, so nearly redundant columns need the product.
constexpr double kMaxWalkWhitening = 100;

MatrixView probabilities_at(const Genotypes& genotypes, int marker) {
  const Index size = Index{genotypes.stored_individuals} * genotypes.classes;
  return {genotypes.probabilities + marker * size, genotypes.stored_individuals, genotypes.classes};
}

std::vector<Segment> cut_into_segments(const Genotypes& genotypes, const Chromosome& chromosome) {
  const int end = chromosome.first_marker + chromosome.markers;
  std::vector<int> starts{chromosome.first_marker};
  for (int marker = chromosome.first_marker + 1; marker < end; ++marker) {
    if (probabilities_at(genotypes, marker) != probabilities_at(genotypes, marker - 1)) {
      starts.push_back(marker);
    }
  }
  const auto steps = static_cast<Index>(starts.size());
  starts.push_back(end);

  const Index count = (steps + kMaxSegmentSteps - 1) / kMaxSegmentSteps;
  std::vector<Segment> segments(count);
  for (Index index = 0; index < count; ++index) {
    const Index first = steps * index / count;
    const Index last = steps * (index + 1) / count;
    segments[index].steps = static_cast<int>(last - first);
    segments[index].step_starts.assign(starts.begin() + first, starts.begin() + last + 1);
  }
  return segments;
}

// One individuals-by-steps matrix per contrast.
std::vector<MatrixXd> coded_genotypes(const Genotypes& genotypes, const Segment& segment) {
  const MatrixView coding(genotypes.coding.data(), genotypes.classes, genotypes.contrasts);
  const auto individuals = static_cast<Index>(genotypes.individuals.size());
  std::vector<MatrixXd> contrasts(genotypes.contrasts, MatrixXd::Zero(individuals, segment.steps));
  for (int step = 0; step < segment.steps; ++step) {
    const MatrixView stored = probabilities_at(genotypes, segment.step_starts[step]);
    for (int a = 0; a < genotypes.contrasts; ++a) {
      for (int genotype = 0; genotype < genotypes.classes; ++genotype) {
        const double code = coding(genotype, a);
        if (code == 0) continue;
        for (Index i = 0; i < individuals; ++i) {
          contrasts[a](i, step) += code * stored(genotypes.individuals[i], genotype);
        }
      }
    }
  }
  return contrasts;
}

// Gram-Schmidt at every step. Fills the segment's ranks, whitening and orthonormal columns.
void orthonormalise(const std::vector<MatrixXd>& contrasts, const Covariates& covariates,
                    Segment& segment) {
  const MatrixView basis(covariates.values.data(), covariates.individuals, covariates.count);
  const auto width = static_cast<int>(contrasts.size());
  const Index padded = segment.padded_steps();
  segment.ranks.assign(segment.steps, 0);
  segment.exact.whitening.assign(static_cast<std::size_t>(segment.steps) * triangle_size(width), 0);
  segment.exact.columns.assign(basis.rows() * padded * width, 0);
  Eigen::Map<MatrixXd> columns(segment.exact.columns.data(), basis.rows(), padded * width);

  for (int step = 0; step < segment.steps; ++step) {
    Eigen::Map<VectorXd> whitening(
        &segment.exact.whitening[static_cast<std::size_t>(step) * triangle_size(width)],
        triangle_size(width));
    for (int a = 0; a < width; ++a) {
      auto column = columns.col(a * padded + step);
      auto recipe = whitening.segment(triangle_size(a), a + 1);
      column = contrasts[a].col(step);
      recipe[a] = 1;
      const double length = column.norm();
      for (Index j = 0; j < basis.cols(); ++j) column -= basis.col(j).dot(column) * basis.col(j);
      for (int b = 0; b < a; ++b) {
        const auto earlier = columns.col(b * padded + step);
        const double overlap = earlier.dot(column);
        column -= overlap * earlier;
        recipe.head(b + 1) -= overlap * whitening.segment(triangle_size(b), b + 1);
      }
      const double own_length = column.norm();
      const bool kept = own_length > kRankTolerance * length;
      column *= kept ? 1 / own_length : 0;
      recipe *= kept ? 1 / own_length : 0;
      segment.ranks[step] += kept ? 1 : 0;
    }
  }
}

bool suits_walk(const std::vector<MatrixXd>& contrasts, const Segment& segment) {
  Index changes = 0;
  Index values = 0;
  for (const MatrixXd& contrast : contrasts) {
    const Index moves = contrast.cols() - 1;
    changes += (contrast.leftCols(moves).array() != contrast.rightCols(moves).array()).count();
    values += contrast.rows() * moves;
  }
  const std::vector<double>& whitening = segment.exact.whitening;
  return static_cast<double>(changes) <= kMaxWalkDensity * static_cast<double>(values) &&
         std::all_of(whitening.begin(), whitening.end(),
                     [](double entry) { return std::abs(entry) <= kMaxWalkWhitening; });
}

Track<double> track_of(const MatrixXd& values) {
  Track<double> track;
  for (Index step = 0; step < values.cols(); ++step) {
    for (std::int32_t i = 0; i < values.rows(); ++i) {
      const double delta = values(i, step) - (step == 0 ? 0 : values(i, step - 1));
      if (delta != 0) track.changes.push_back({i, delta});
    }
    track.step_ends.push_back(static_cast<std::int32_t>(track.changes.size()));
  }
  return track;
}

void add_tracks(const std::vector<MatrixXd>& contrasts, bool products,
                SegmentDesigns<double>& designs) {
  for (std::size_t a = 0; a < contrasts.size(); ++a) {
    designs.contrasts.push_back(track_of(contrasts[a]));
    for (std::size_t b = 0; products && b <= a; ++b) {
      designs.excess_products.push_back(
          track_of(contrasts[a].array() * (contrasts[b].array() - (a == b ? 1 : 0))));
    }
  }
}

std::vector<Track<float>> to_single(const std::vector<Track<double>>& tracks) {
  std::vector<Track<float>> rounded(tracks.size());
  for (std::size_t index = 0; index < tracks.size(); ++index) {
    rounded[index].step_ends = tracks[index].step_ends;
    for (const Change<double>& change : tracks[index].changes) {
      rounded[index].changes.push_back({change.individual, static_cast<float>(change.delta)});
    }
  }
  return rounded;
}

void fill_segment(const Genotypes& genotypes, const Covariates& covariates, const Kinship& kinship,
                  GenomeParts parts, Segment& segment) {
  const std::vector<MatrixXd> contrasts = coded_genotypes(genotypes, segment);
  orthonormalise(contrasts, covariates, segment);
  SegmentDesigns<double>& exact = segment.exact;
  if (!kinship.spectra.empty()) {
    const Index n = covariates.individuals;
    const MatrixView vectors(kinship.spectra[kinship.of_chromosome[segment.chromosome]].vectors, n,
                             n);
    Eigen::Map<MatrixXd> columns(exact.columns.data(), n,
                                 static_cast<Index>(exact.columns.size()) / n);
    columns = vectors.transpose() * columns;
  }
  segment.dense = !kinship.spectra.empty() || !suits_walk(contrasts, segment);
  if (segment.dense) {
    exact.whitening = std::vector<double>();
  } else {
    exact.columns = std::vector<double>();
    add_tracks(contrasts, parts.products, exact);
  }
  if (parts.single_precision) {
    segment.fast = {to_single(exact.contrasts),
                    to_single(exact.excess_products),
                    {exact.whitening.begin(), exact.whitening.end()},
                    {exact.columns.begin(), exact.columns.end()}};
  }
}

}  // namespace

Genome build_genome(const Genotypes& genotypes, const Covariates& covariates,
                    const Kinship& kinship, GenomeParts parts, const Execution& execution) {
  Genome genome;
  for (const int markers : genotypes.chromosome_sizes) {
    Chromosome chromosome{genome.markers, markers, {}};
    chromosome.segments = cut_into_segments(genotypes, chromosome);
    for (Segment& segment : chromosome.segments)
      segment.chromosome = static_cast<int>(genome.chromosomes.size());
    genome.chromosomes.push_back(std::move(chromosome));
    genome.markers += markers;
  }
  std::vector<Segment*> segments;
  for (Chromosome& chromosome : genome.chromosomes) {
    for (Segment& segment : chromosome.segments) segments.push_back(&segment);
  }
  for_each_task(static_cast<int>(segments.size()), execution, [&](int index, const Worker&) {
    fill_segment(genotypes, covariates, kinship, parts, *segments[index]);
  });
  for (const Segment* segment : segments) {
    for (int step = 0; step < segment->steps; ++step) {
      genome.marker_ranks.resize(segment->step_starts[step + 1], segment->ranks[step]);
    }
  }
  return genome;
}

}  // namespace qtlmech
