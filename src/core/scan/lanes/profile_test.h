// mptga as published, with the autocorrelation refitted at every marker.
//
// The likelihood is greatest where RSS(theta) |R(theta)|^(1/N) is least. At a fixed theta that is
// a regression scan, so the genome is scanned on a grid of theta around each trait's null fit.
#pragma once

#include "core/scan/lanes/grid_minimum.h"
#include "core/scan/lanes/linear_tests.h"

namespace qtlmech::QTLMECH_ISA {

constexpr double kThetaStep = 0.1;

class ProfileTraits {
 public:
  struct Node {
    Scores<double> scores;
    Pack<double> null_value;  // relative to node 0
  };

  ProfileTraits(BlockValues values, Panel<double> covariates, const Worker& worker)
      : curves_(std::move(values), worker), covariates_(std::move(covariates)) {
    // The grid finds the exact minimum; this fit only places it and defines the residuals.
    constexpr double kThetaTolerance = 1e-5;
    curves_.subtract_fit(all_lanes<double>(curves_.scale().independent()), covariates_);
    const Pack<double> theta =
        curves_.fit_theta(covariates_, Information::kFoldIfCommon, kThetaTolerance);
    curves_.subtract_fit(theta, covariates_);
    summaries = curve_traits(curves_, theta, covariates_).summaries;
    centre_ = max(theta, all_lanes<double>(curves_.scale().lowest_with_slope()));
    Scores<double> scores;
    centre_value_ = standardised_at(centre_, scores);
  }

  [[nodiscard]] Pack<double> first_node() const {
    return (curves_.scale().lowest() - centre_) / kThetaStep;
  }
  [[nodiscard]] Pack<double> last_node() const {
    return (curves_.scale().highest() - centre_) / kThetaStep;
  }

  Node node(int index) {
    Node node;
    node.null_value = standardised_at(centre_ + index * kThetaStep, node.scores) *
                      inverse_above(centre_value_, all_lanes<double>(0));
    return node;
  }

  Summaries summaries{};

 private:
  Pack<double> standardised_at(const Pack<double>& theta, Scores<double>& scores) {
    const Pack<double> log_determinant = curves_.weigh(theta, Information::kFoldIfCommon, scores);
    LinearFit<double> fit;
    Pack<double> value = standardise(scores, covariates_, Test::kSumOfSquares, fit).residual;
    for (int lane = 0; lane < kLanes; ++lane) value[lane] *= std::exp(log_determinant[lane]);
    return value;
  }

  Pack<double> centre_{};
  Pack<double> centre_value_{};
  Curves curves_;
  Panel<double> covariates_;
};

template <class T>
class ProfileStatistic {
 public:
  ProfileStatistic(ProfileTraits& traits, Workspace<T>& workspace)
      : lod(traits.summaries, Test::kSumOfSquares, workspace.model.contrasts),
        grid_(convert<T>(traits.first_node()), convert<T>(traits.last_node())),
        traits_(traits),
        workspace_(workspace) {
    minimise_null();
  }

  void relabel(const Relabelling& labels) {
    labels_ = labels;
    ++relabellings_;
    minimise_null();
  }

  void evaluate(const Segment& segment, Pack<T>* shares) {
    const auto evaluate_node = [&](int index, Pack<T>* values) {
      Node& node = node_at(index);
      node.projection.evaluate(segment, values);
      const Pack<T> null_value = node.null_value * node.projection.residual();
      for (int step = 0; step < segment.steps; ++step) {
        store(values[step], null_value - null_value * values[step]);
      }
    };
    grid_.minimise(segment.steps, evaluate_node, shares);
    const Pack<T> inverse = inverse_above(null_minimum_, all_lanes<T>(0));
    for (int step = 0; step < segment.steps; ++step) {
      store(shares[step], (null_minimum_ - shares[step]) * inverse);
    }
  }

  const LikelihoodScale<T> lod;

 private:
  struct Node {
    Node(const ProfileTraits::Node& prepared, Workspace<T>& workspace)
        : null_value(convert<T>(prepared.null_value)),
          projection(prepared.scores, Test::kSumOfSquares, workspace) {}

    Pack<T> null_value;
    Projection<T> projection;
    int relabellings = 0;
  };

  // Far nodes serve only strong eQTLs, so each is made and relabelled when first asked for.
  Node& node_at(int index) {
    auto found = nodes_.find(index);
    if (found == nodes_.end()) {
      found = nodes_.try_emplace(index, traits_.node(index), workspace_).first;
    }
    Node& node = found->second;
    if (node.relabellings != relabellings_) node.projection.relabel(labels_);
    node.relabellings = relabellings_;
    return node;
  }

  void minimise_null() {
    const auto evaluate_node = [&](int index, Pack<T>* value) {
      const Node& node = node_at(index);
      store(*value, node.null_value * node.projection.residual());
    };
    grid_.minimise(1, evaluate_node, &null_minimum_);
  }

  Pack<T> null_minimum_{};
  GridMinimum<T> grid_;
  ProfileTraits& traits_;
  Workspace<T>& workspace_;
  std::map<int, Node> nodes_;
  Relabelling labels_{};
  int relabellings_ = 0;
};

}  // namespace qtlmech::QTLMECH_ISA
