// Where a ray meets a geom, in double precision. Kernels include this header, so it holds nothing
// inline.
#pragma once

#include "physics/narrow/collide.h"

namespace abreast {

// A model's geoms, prepared for rays: see ray_scene.h. Immutable.
class RayScene;

struct Ray {
  double start[3];
  double way[3];
};

// The least t >= 0 for which start + t way is on the geom's surface, or infinity if there is none.
double cast_ray(const RayScene& scene, int geom, const GeomFrame& frame, const Ray& ray) noexcept;

}  // namespace abreast
