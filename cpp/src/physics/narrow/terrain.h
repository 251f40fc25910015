// A height field against a convex shape. The field is a union of upright prisms, two to a cell.
#pragma once

#include <memory>
#include <vector>

#include "physics/narrow/grid.h"
#include "physics/narrow/prism.h"

namespace abreast::narrow {

class Terrain {
 public:
  explicit Terrain(std::shared_ptr<const HeightField> field);
  Terrain(const Terrain&) = delete;

  const FieldView& view() const { return view_; }
  void collide(const Visitor& visitor, Contacts& contacts) const;

 private:
  std::shared_ptr<const HeightField> field_;
  Grid grid_;
  std::array<Topology, 2> prism_topologies_;  // by half
  std::vector<float> peaks_;
  FieldView view_{};
};

}  // namespace abreast::narrow
