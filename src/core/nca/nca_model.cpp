// A step of alternating least squares is a gradient step on the activities, measured by
// A'A + lambda. Here that measure starts a limited-memory BFGS, which needs far fewer steps.
#include "core/nca/nca_model.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <optional>
#include <utility>

#include <Eigen/Cholesky>

#include "core/nca/profile.h"

namespace qtlmech {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;

constexpr int kPlainSteps = 2;
constexpr std::size_t kRememberedSteps = 8;
// The measure is costly with many regulators, and changes slowly.
constexpr int kStepsPerMeasure = 10;
// One small step may be luck, so the change is taken over several.
constexpr std::size_t kConvergenceSteps = 3;
// From a random start, a weaker penalty than this often lets activities grow without end.
constexpr double kLeastFirstLambda = 0.5;

// The stages before the last need only come near their minimum.
constexpr double kStageTolerance = 1e-4;

double inner(const MatrixXd& a, const MatrixXd& b) {
  return Eigen::Map<const Eigen::VectorXd>(a.data(), a.size())
      .dot(Eigen::Map<const Eigen::VectorXd>(b.data(), b.size()));
}

class Descent {
 public:
  Descent(NcaProfile& profile, double lambda, const MatrixXd& start)
      : profile_(profile), lambda_(lambda), point_(profile.at(start, lambda)) {}

  // Alternating least squares, then the scales of C and A that make the penalty least.
  void plain_step() {
    update_measure();
    point_ = profile_.at(point_.activities - measured(point_.gradient), lambda_);
    const ArrayXd ratios =
        profile_.affinity_gram(point_.affinities).diagonal().array() / activity_squares();
    const ArrayXd scales = (ratios > 0).select(ratios.sqrt().sqrt(), 1);
    point_ = profile_.at(point_.activities * scales.matrix().asDiagonal(), lambda_);
  }

  // False if no step lowers the objective any more.
  bool quasi_newton_step() {
    if (steps_++ % kStepsPerMeasure == 0) update_measure();
    std::optional<NcaPoint> next = search_along(direction());
    if (!next && !history_.empty()) {
      history_.clear();
      update_measure();
      next = search_along(direction());
    }
    if (!next) return false;
    remember(*next);
    point_ = std::move(*next);
    return true;
  }

  [[nodiscard]] const NcaPoint& point() const { return point_; }

 private:
  struct Step {
    MatrixXd move;
    MatrixXd gradient_change;
    double curvature;
  };

  [[nodiscard]] ArrayXd activity_squares() const {
    return point_.activities.colwise().squaredNorm().array().transpose();
  }

  void update_measure() {
    MatrixXd gram = profile_.affinity_gram(point_.affinities);
    gram.diagonal().array() += (1e-12 * (gram.diagonal().array() + 1)).max(lambda_);
    inverse_measure_ = gram.llt().solve(MatrixXd::Identity(gram.rows(), gram.cols()));
  }

  [[nodiscard]] MatrixXd measured(const MatrixXd& gradient) const {
    MatrixXd product(gradient.rows(), gradient.cols());
    const auto regulators = static_cast<int>(gradient.cols());
    profile_.kernels().matrix_product({gradient.data(), inverse_measure_.data(), product.data(),
                                       static_cast<int>(gradient.rows()), regulators, regulators,
                                       false});
    return product;
  }

  // Only the penalty resists the rescaling of an activity, with a curvature of about 4 lambda.
  [[nodiscard]] MatrixXd rescaling(const MatrixXd& gradient) const {
    const ArrayXd slopes = point_.activities.cwiseProduct(gradient).colwise().sum().transpose();
    const ArrayXd curvatures = 4 * lambda_ * activity_squares();
    const ArrayXd shares = (curvatures > 0).select(slopes / curvatures, 0);
    return point_.activities * shares.matrix().asDiagonal();
  }

  [[nodiscard]] MatrixXd direction() const {
    MatrixXd move = -point_.gradient;
    std::vector<double> shares;
    for (const Step& step : history_) {
      shares.push_back(inner(step.move, move) / step.curvature);
      move -= shares.back() * step.gradient_change;
    }
    move = (measured(move) + rescaling(move)).eval();
    for (auto step = history_.rbegin(); step != history_.rend(); ++step, shares.pop_back()) {
      move += (shares.back() - inner(step->gradient_change, move) / step->curvature) * step->move;
    }
    return move;
  }

  std::optional<NcaPoint> search_along(const MatrixXd& move) {
    const double slope = 2 * inner(point_.gradient, move);
    for (int halvings = 0; halvings < 20 && slope < 0; ++halvings) {
      const double length = std::ldexp(1.0, -halvings);
      NcaPoint next = profile_.at(point_.activities + length * move, lambda_);
      if (next.objective < point_.objective + 1e-4 * length * slope) return next;
    }
    return std::nullopt;
  }

  void remember(const NcaPoint& next) {
    Step step{next.activities - point_.activities, next.gradient - point_.gradient, 0};
    step.curvature = inner(step.move, step.gradient_change);
    if (step.curvature <= 0) return history_.clear();
    history_.push_front(std::move(step));
    if (history_.size() > kRememberedSteps) history_.pop_back();
  }

  NcaProfile& profile_;
  double lambda_;
  NcaPoint point_;
  MatrixXd inverse_measure_;
  std::deque<Step> history_;  // newest first
  int steps_ = 0;
};

NcaFit minimise(NcaProfile& profile, double lambda, double tolerance, int max_iterations,
                const MatrixXd& start) {
  Descent descent(profile, lambda, start);
  for (int step = 0; step < kPlainSteps; ++step) descent.plain_step();
  std::vector<double> objectives;
  bool converged = false;
  while (!converged && static_cast<int>(objectives.size()) < max_iterations) {
    converged = !descent.quasi_newton_step();
    objectives.push_back(descent.point().objective);
    if (objectives.size() > kConvergenceSteps) {
      const double fall = objectives[objectives.size() - 1 - kConvergenceSteps] - objectives.back();
      converged = converged || fall <= tolerance * objectives.back();
    }
  }
  const NcaPoint& end = descent.point();
  return {end.activities, end.affinities, end.objective, static_cast<int>(objectives.size()),
          converged};
}

}  // namespace

NcaFit fit_nca_model(const NcaProblem& problem, const MatrixXd& start, bool annealed,
                     const Kernels& kernels, const Worker& worker) {
  NcaProfile profile(problem, kernels, worker);
  MatrixXd activities = start;
  // Under this penalty, an activity needs more than a few genes' worth of signal to appear.
  const double strong = 1.5 * std::sqrt(static_cast<double>(start.rows()));
  double lambda = annealed ? strong : kLeastFirstLambda;
  while (lambda >= kLeastFirstLambda && lambda > 1.5 * problem.lambda) {
    activities =
        minimise(profile, lambda, kStageTolerance, problem.max_iterations, activities).activities;
    // An activity that has vanished needs a seed to grow from.
    activities += 0.02 * start;
    lambda /= 2;
  }
  return minimise(profile, problem.lambda, problem.tolerance, problem.max_iterations, activities);
}

}  // namespace qtlmech
