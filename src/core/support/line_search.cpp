#include "core/support/line_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace qtlmech {
namespace {

constexpr double kGoldenShare = 0.3819660112501051;

}  // namespace

LineSearch::LineSearch(double low, double high, double tolerance)
    : low_(low), high_(high), tolerance_(tolerance), trial_(low + kGoldenShare * (high - low)) {}

void LineSearch::report(double value) {
  if (done_) return;
  record({trial_, value});
  done_ = std::max(best_.at - low_, high_ - best_.at) <= 2 * tolerance_;
  trial_ = done_ ? best_.at : best_.at + next_step();
}

void LineSearch::record(Point point) {
  if (!started_) {
    best_ = second_ = third_ = point;
    started_ = true;
    return;
  }
  if (point.value < best_.value) {
    (point.at < best_.at ? high_ : low_) = best_.at;
    third_ = std::exchange(second_, std::exchange(best_, point));
    return;
  }
  (point.at < best_.at ? low_ : high_) = point.at;
  if (point.value <= second_.value || second_.at == best_.at) {
    third_ = std::exchange(second_, point);
  } else if (point.value <= third_.value || third_.at == best_.at || third_.at == second_.at) {
    third_ = point;
  }
}

double LineSearch::next_step() {
  const double wider_side = (2 * best_.at < low_ + high_ ? high_ : low_) - best_.at;
  const double to_second = second_.at - best_.at;
  const double to_third = third_.at - best_.at;
  const double pull_second = to_second * (third_.value - best_.value);
  const double pull_third = to_third * (second_.value - best_.value);
  const double vertex =
      (to_second * pull_second - to_third * pull_third) / (2 * (pull_second - pull_third));

  // A parabola is trusted only while its steps keep halving. A NaN vertex fails every test.
  const double target = best_.at + vertex;
  if (std::abs(earlier_step_) > tolerance_ && std::abs(vertex) < std::abs(earlier_step_) / 2 &&
      target > low_ && target < high_) {
    const bool at_edge = std::min(target - low_, high_ - target) < 2 * tolerance_;
    earlier_step_ = last_step_;
    last_step_ = at_edge ? std::copysign(tolerance_, wider_side) : vertex;
  } else {
    earlier_step_ = wider_side;
    last_step_ = kGoldenShare * wider_side;
  }
  return std::copysign(std::max(std::abs(last_step_), tolerance_), last_step_);
}

}  // namespace qtlmech
