#include "physics/box_tree.h"

#include <numeric>

namespace abreast {

void Box::include(const Box& other) {
  for (int axis = 0; axis < 3; ++axis) {
    low[axis] = std::min(low[axis], other.low[axis]);
    high[axis] = std::max(high[axis], other.high[axis]);
  }
}

BoxTree::BoxTree(std::span<const Box> items, int leaf_size) : order(items.size()) {
  std::iota(order.begin(), order.end(), 0);
  if (!items.empty()) add_node(items, leaf_size, 0, static_cast<int>(items.size()));
}

// Halves the items across the box's longest side.
void BoxTree::add_node(std::span<const Box> items, int leaf_size, int first, int last) {
  Box box;
  for (int i = first; i < last; ++i) box.include(items[order[i]]);
  const std::size_t index = nodes.size();
  nodes.push_back({box, first, last, 0});
  if (last - first > leaf_size) {
    const narrow::Vec3 size = box.high - box.low;
    const int axis = size.x > std::max(size.y, size.z) ? 0 : size.y > size.z ? 1 : 2;
    const int middle = (first + last) / 2;
    std::ranges::nth_element(order.begin() + first, order.begin() + middle, order.begin() + last,
                             {}, [&](int i) { return items[i].low[axis] + items[i].high[axis]; });
    nodes[index].last = first;
    add_node(items, leaf_size, first, middle);
    add_node(items, leaf_size, middle, last);
  }
  nodes[index].next = static_cast<int>(nodes.size());
}

}  // namespace abreast
