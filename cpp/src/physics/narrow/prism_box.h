// A short cut past GJK and EPA for a box on a height field, which is most robots' flat foot.
#pragma once

#include <optional>

#include "physics/narrow/gjk.h"

namespace abreast::narrow {

struct Shortcut {
  bool settled;  // if not, the general method must decide
  std::optional<Approach> approach;
};

// What closest_approach() gives for an upright prism, with this top and base, and a box. It settles
// all but hits on a wall or near the base, ties, and gaps narrower than the margin.
Shortcut approach_of_box(const std::array<Vec3, 3>& top, const Vec3& normal, double base,
                         const Convex& box, double margin);

}  // namespace abreast::narrow
