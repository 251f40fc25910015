// The thresholds of the rules for a height field's seams, which docs/collision.md explains. Spheres
// follow them on lanes, in kernel/sphere_on_field.h, and other shapes in prism.cpp.
#pragma once

namespace abreast::seams {

// These six are MuJoCo's, as measured from its contacts.
inline constexpr double kParallelCosine = 0.99999;
inline constexpr double kRidgeSine = 1e-5;  // a ridge bends more than a ramp's rounded heights do
inline constexpr double kSlack = 1e-5;      // (m)
inline constexpr double kGrazeRatio = 7;    // of the depths in the top's plane and in the prism
inline constexpr double kSamePlace = 1e-3;  // of the shape's bounding radius
inline constexpr double kSameNormalCosine = 0.99;

inline constexpr double kWallSlope = 1e-3;  // a normal that rises less than this is a wall's

// By half and edge: the column and row, from the cell's, of the third corner across that edge.
inline constexpr int kAcross[2][3][2] = {{{1, 0}, {1, 2}, {-1, 0}}, {{0, -1}, {2, 1}, {0, 1}}};

}  // namespace abreast::seams
