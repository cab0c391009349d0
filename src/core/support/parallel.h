// The package's one parallel loop.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <vector>

namespace qtlmech {

struct Execution {
  int threads = 1;
  // Called on the calling thread about ten times a second with the share of tasks done.
  // It cancels the loop by throwing.
  std::function<void(double)> monitor;
};

// Thrown through a running task when the loop is being abandoned.
struct Cancelled {};

class Worker {
 public:
  Worker(int index, const std::atomic<bool>& cancelled) : index_(index), cancelled_(cancelled) {}

  // Below Execution::threads, and shared with no task that runs at the same time.
  [[nodiscard]] int index() const { return index_; }

  // Long tasks call this often, so that Ctrl-C need not wait for them.
  void stop_if_cancelled() const {
    if (cancelled_.load(std::memory_order_relaxed)) throw Cancelled{};
  }

 private:
  int index_;
  const std::atomic<bool>& cancelled_;
};

// Runs task(0, worker) to task(count - 1, worker) and rethrows the first error of any of them.
void for_each_task(int count, const Execution& execution,
                   const std::function<void(int, const Worker&)>& task);

// Runs task(block, worker) on consecutive blocks of up to `size` items.
template <class Item, class Task>
void for_each_block(const std::vector<Item>& items, int size, const Execution& execution,
                    Task task) {
  const auto blocks = static_cast<int>((items.size() + size - 1) / size);
  for_each_task(blocks, execution, [&](int block, const Worker& worker) {
    const auto first = items.begin() + std::ptrdiff_t{block} * size;
    task(std::vector<Item>(first, first + std::min<std::ptrdiff_t>(size, items.end() - first)),
         worker);
  });
}

}  // namespace qtlmech
