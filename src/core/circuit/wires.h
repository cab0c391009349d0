// Networks of resistors and diodes, and what can be reached in them.
#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

namespace qtlmech {

// Current counts as positive from `from` to `to`, and a diode conducts only that way.
struct Wire {
  int from;
  int to;
  double conductance;
  bool diode;
};

// Items by a key from 0 to keys - 1: those of key k run from first[k] up to first[k + 1].
template <class Item>
struct Groups {
  std::vector<int> first;
  std::vector<Item> items;

  // `list(add)` calls add(key, item) for every item. It runs twice: to count, and to place.
  template <class List>
  Groups(int keys, List list) : first(keys + 1) {
    list([&](int key, const Item&) { ++first[key + 1]; });
    std::partial_sum(first.begin(), first.end(), first.begin());
    items.resize(first.back());
    std::vector<int> next = first;
    list([&](int key, const Item& item) { items[next[key]++] = item; });
  }
};

// A move to `node` along a wire.
struct Step {
  int node;
  int wire;
};

enum class Heading { kDownstream, kUpstream };

// The steps that lead on from each node, with the current or against it.
inline Groups<Step> steps_along(const std::vector<Wire>& wires, int nodes, Heading heading) {
  const bool downstream = heading == Heading::kDownstream;
  return {nodes, [&](auto add) {
            for (int index = 0; index < static_cast<int>(wires.size()); ++index) {
              const Wire& wire = wires[index];
              if (wire.conductance == 0) continue;
              if (downstream || !wire.diode) add(wire.from, Step{wire.to, index});
              if (!downstream || !wire.diode) add(wire.to, Step{wire.from, index});
            }
          }};
}

constexpr int kUnreached = -1;

// The fewest steps to each node from any of those in `queue`.
inline std::vector<int> distances(const Groups<Step>& steps, std::vector<int> queue) {
  std::vector<int> distance(steps.first.size() - 1, kUnreached);
  for (const int node : queue) distance[node] = 0;
  for (std::size_t at = 0; at < queue.size(); ++at) {
    const int node = queue[at];
    for (int step = steps.first[node]; step < steps.first[node + 1]; ++step) {
      const int next = steps.items[step].node;
      if (distance[next] != kUnreached) continue;
      distance[next] = distance[node] + 1;
      queue.push_back(next);
    }
  }
  return distance;
}

}  // namespace qtlmech
