#include "core/support/parallel.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <future>
#include <vector>

#include <RcppParallel.h>

namespace qtlmech {
namespace {

constexpr std::chrono::milliseconds kMonitorInterval{100};

// One parallelFor item per thread, each pulling tasks from a counter: the tinythread back end
// ignores a requested number of threads, and swallows exceptions.
class TaskQueue : public RcppParallel::Worker {
 public:
  TaskQueue(int count, int threads, const std::function<void(int, const qtlmech::Worker&)>& task)
      : count_(count), task_(task) {
    errors_.resize(threads);
  }

  void operator()(std::size_t begin, std::size_t end) override {
    for (std::size_t index = begin; index < end; ++index) drain(static_cast<int>(index));
  }

  void run() {
    if (errors_.size() == 1) return drain(0);
    RcppParallel::parallelFor(0, errors_.size(), *this, 1, static_cast<int>(errors_.size()));
  }

  void cancel() { cancelled_ = true; }

  [[nodiscard]] double share_done() const { return static_cast<double>(done_) / count_; }

  void rethrow() const {
    for (const std::exception_ptr& error : errors_) {
      if (error) std::rethrow_exception(error);
    }
  }

 private:
  void drain(int index) {
    const qtlmech::Worker worker(index, cancelled_);
    try {
      for (int next = next_++; next < count_ && !cancelled_; next = next_++) {
        task_(next, worker);
        ++done_;
      }
    } catch (const Cancelled&) {
      return;
    } catch (...) {
      errors_[index] = std::current_exception();
      cancel();
    }
  }

  int count_;
  const std::function<void(int, const qtlmech::Worker&)>& task_;
  std::vector<std::exception_ptr> errors_;
  std::atomic<int> next_{0};
  std::atomic<int> done_{0};
  std::atomic<bool> cancelled_{false};
};

}  // namespace

void for_each_task(int count, const Execution& execution,
                   const std::function<void(int, const Worker&)>& task) {
  if (count == 0) return;
  TaskQueue queue(count, std::clamp(execution.threads, 1, count), task);
  // The calling thread does no task, because it alone may report progress and see Ctrl-C.
  std::future<void> running = std::async(std::launch::async, [&queue] { queue.run(); });
  try {
    while (running.wait_for(kMonitorInterval) != std::future_status::ready) {
      if (execution.monitor) execution.monitor(queue.share_done());
    }
  } catch (...) {
    queue.cancel();
    running.wait();
    throw;
  }
  running.get();
  queue.rethrow();
}

}  // namespace qtlmech
