// A tree of bounding boxes, for finding the few things that are near a ray or a robot.
#pragma once

#include <span>
#include <vector>

#include "physics/narrow/geometry.h"

namespace abreast {

// Along the axes. It starts empty.
struct Box {
  void include(const Box& other);

  narrow::Vec3 low{narrow::kInfinity, narrow::kInfinity, narrow::kInfinity};
  narrow::Vec3 high = -low;
};

struct BoxTree {
  // A leaf holds the items from order[first] up to order[last], and any other node none.
  struct Node {
    Box box;
    int first, last;
    int next;  // the first node that is not below this one
  };

  BoxTree(std::span<const Box> items, int leaf_size);

  std::vector<Node> nodes;  // depth first
  std::vector<int> order;

 private:
  void add_node(std::span<const Box> items, int leaf_size, int first, int last);
};

}  // namespace abreast
