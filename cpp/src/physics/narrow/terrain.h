// A height field against a convex shape. The field is a union of upright prisms, two to a cell.
#pragma once

#include <memory>

#include "model/shapes.h"
#include "physics/narrow/contact.h"
#include "physics/narrow/convex.h"

namespace abreast::narrow {

class Terrain {
 public:
  explicit Terrain(std::shared_ptr<const HeightField> field);

  // `other` is placed in the field's frame. With `patches`, a prism may give several contacts.
  void collide(const Convex& other, double margin, bool patches, Contacts& contacts) const;

 private:
  Vec3 vertex(int column, int row) const;

  std::shared_ptr<const HeightField> field_;
  Topology prism_topology_;
  double step_x_;
  double step_y_;
};

}  // namespace abreast::narrow
