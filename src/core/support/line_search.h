// Minimises a function of one variable by golden sections and parabolas (Brent 1973).
#pragma once

namespace qtlmech {

// The caller evaluates the function, so that many searches can share one vectorised evaluation:
//   while (!search.done()) search.report(f(search.trial()));
class LineSearch {
 public:
  LineSearch(double low, double high, double tolerance);

  [[nodiscard]] bool done() const { return done_; }
  // The minimiser, once done.
  [[nodiscard]] double trial() const { return trial_; }
  void report(double value);

 private:
  struct Point {
    double at;
    double value;
  };

  void record(Point point);
  [[nodiscard]] double next_step();

  double low_;
  double high_;
  double tolerance_;
  double trial_;
  Point best_{};
  Point second_{};
  Point third_{};
  double last_step_ = 0;
  double earlier_step_ = 0;
  bool started_ = false;
  bool done_ = false;
};

}  // namespace qtlmech
