#pragma once

#include <algorithm>
#include <vector>

namespace qtlmech {

// The same member of each item.
template <class Item, class Member>
std::vector<Member> members(const std::vector<Item>& items, Member Item::*member) {
  std::vector<Member> values(items.size());
  std::transform(items.begin(), items.end(), values.begin(),
                 [member](const Item& item) { return item.*member; });
  return values;
}

}  // namespace qtlmech
