// A height field against a convex shape. The field is a union of upright prisms, two to a cell.
#pragma once

#include <memory>

#include "model/shapes.h"
#include "physics/narrow/prism.h"

namespace abreast::narrow {

class Terrain {
 public:
  explicit Terrain(std::shared_ptr<const HeightField> field);

  void collide(const Visitor& visitor, Contacts& contacts) const;

 private:
  double height(int column, int row) const;
  Vec3 vertex(int column, int row) const;
  std::optional<Vec3> vertex_if_any(int column, int row) const;
  void collide_triangle(int column, int row, int half, const Visitor& visitor, double lowest,
                        Contacts& contacts) const;

  std::shared_ptr<const HeightField> field_;
  Topology prism_topology_;
  Vec3 half_;  // the field's half-widths, and its greatest height
  double step_x_;
  double step_y_;
};

}  // namespace abreast::narrow
