// A height field against a convex shape. The field is a union of upright prisms, two to a cell.
#pragma once

#include <memory>

#include "physics/narrow/grid.h"
#include "physics/narrow/prism.h"

namespace abreast::narrow {

class Terrain {
 public:
  explicit Terrain(std::shared_ptr<const HeightField> field);

  const Grid& grid() const { return grid_; }
  void collide(const Visitor& visitor, Contacts& contacts) const;

 private:
  std::shared_ptr<const HeightField> field_;
  Grid grid_;
  std::array<Topology, 2> prism_topologies_;  // by half
};

}  // namespace abreast::narrow
