// A model's geoms, prepared for collide(). Kernels must not include this header.
#pragma once

#include <memory>
#include <vector>

#include "model/kinds.h"
#include "physics/narrow/convex.h"
#include "physics/narrow/terrain.h"

namespace abreast {

struct ModelData;

// Immutable, and so cheap to copy and safe to share between threads. It may outlive the model.
class ShapeSet {
 public:
  struct Entry {
    GeomType type = GeomType::kPlane;
    narrow::Shape shape;  // of every type but planes and height fields
    std::shared_ptr<const narrow::Hull> hull;
    std::shared_ptr<const narrow::Terrain> terrain;

    // False for a mesh that is only drawn.
    bool solid() const { return type != GeomType::kMesh || hull; }
  };

  explicit ShapeSet(const ModelData& model);

  const Entry& operator[](int geom) const { return entries_[geom]; }

  // The shape of a primitive that has another size.
  narrow::Shape resized(int geom, const double* size) const;

  // Whether a general convex pair may give more than one contact: MJCF's `multiccd` flag.
  bool patches() const { return patches_; }

 private:
  std::shared_ptr<const narrow::Topology> box_topology_;
  std::vector<Entry> entries_;
  bool patches_;
};

}  // namespace abreast
