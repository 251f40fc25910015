// Mass and inertia of simple shapes, and of several parts together.
#pragma once

#include <span>

#include "model/data.h"

namespace abreast {

struct Inertial {
  Pose frame;  // centre of mass and principal axes
  double mass = 0;
  Vector3 moments{};
};

// How a shape's mass is spread, whatever its density.
struct MassShape {
  double measure = 0;  // its volume, or its area if it is a shell
  Vector3 gyration{};  // principal moments per unit of mass
};

// Of a geom other than a mesh. A plane has no measure, and a height field counts as a box.
MassShape mass_shape(GeomType type, const Vector3& size, bool shell);

// The parts, given in one frame, as one rigid body. Their total mass must be positive.
Inertial combine(std::span<const Inertial> parts);

}  // namespace abreast
