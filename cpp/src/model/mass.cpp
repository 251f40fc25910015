#include "model/mass.h"

#include <numbers>

#include "model/spatial.h"

namespace abreast {
namespace {

using namespace spatial;
constexpr double kPi = std::numbers::pi;

// From the mean squares of x, y and z over the mass.
Vector3 gyration(const Vector3& mean) {
  return {mean[1] + mean[2], mean[0] + mean[2], mean[0] + mean[1]};
}

Vector3 squares(const Vector3& v) { return {v[0] * v[0], v[1] * v[1], v[2] * v[2]}; }

// Two shapes with the same centre and axes, as one.
MassShape join(const MassShape& a, const MassShape& b) {
  const double measure = a.measure + b.measure;
  return {measure, (a.gyration * a.measure + b.gyration * b.measure) / measure};
}

// The side of a cylinder, or all of a solid one.
MassShape tube(double radius, double half_length, bool shell) {
  const double radial = radius * radius / (shell ? 2 : 4);
  return {2 * kPi * radius * half_length * (shell ? 2 : radius),
          gyration({radial, radial, half_length * half_length / 3})};
}

// The halves of a sphere, each moved `offset` along z from the centre.
MassShape hemispheres(double radius, double offset, bool shell) {
  const double radial = radius * radius / (shell ? 3 : 5);
  const double centroid = radius * (shell ? 0.5 : 0.375);
  return {4 * kPi * radius * radius * (shell ? 1 : radius / 3),
          gyration({radial, radial, radial + offset * (offset + 2 * centroid)})};
}

MassShape cylinder(double radius, double half_length, bool shell) {
  if (!shell) return tube(radius, half_length, false);
  const double radial = radius * radius / 4;
  const MassShape lids{2 * kPi * radius * radius,
                       gyration({radial, radial, half_length * half_length})};
  return join(tube(radius, half_length, true), lids);
}

MassShape box(const Vector3& size, bool shell) {
  if (!shell) return {8 * size[0] * size[1] * size[2], gyration(squares(size) / 3)};
  MassShape result;
  for (int axis = 0; axis < 3; ++axis) {
    Vector3 mean = squares(size) / 3;
    mean[axis] *= 3;
    result = join(result, {8 * size[(axis + 1) % 3] * size[(axis + 2) % 3], gyration(mean)});
  }
  return result;
}

MassShape ellipsoid(const Vector3& size, bool shell) {
  const auto [a, b, c] = size;
  if (!shell) return {4 * kPi * a * b * c / 3, gyration(squares(size) / 5)};
  // As in MuJoCo: Thomsen's approximate area, and the inertia of what a solid gains when its three
  // radii grow alike.
  constexpr double kPower = 1.6075;
  const double mean = (std::pow(a * b, kPower) + std::pow(b * c, kPower) + std::pow(a * c, kPower));
  const Vector3 gained = squares(size) + size * (2 / (1 / a + 1 / b + 1 / c));
  return {4 * kPi * std::pow(mean / 3, 1 / kPower), gyration(gained / 5)};
}

}  // namespace

MassShape mass_shape(GeomType type, const Vector3& size, bool shell) {
  switch (type) {
    case GeomType::kSphere:
      return hemispheres(size[0], 0, shell);
    case GeomType::kCapsule:
      return join(tube(size[0], size[1], shell), hemispheres(size[0], size[1], shell));
    case GeomType::kCylinder:
      return cylinder(size[0], size[1], shell);
    case GeomType::kEllipsoid:
      return ellipsoid(size, shell);
    case GeomType::kBox:
    case GeomType::kHeightField:
      return box(size, shell);
    default:
      return {};
  }
}

Inertial combine(std::span<const Inertial> parts) {
  if (parts.size() == 1) return parts[0];
  double mass = 0;
  Vector3 centre{};
  for (const Inertial& part : parts) {
    mass += part.mass;
    centre = centre + part.frame.position * part.mass;
  }
  centre = centre / mass;

  Matrix3 tensor{};
  for (const Inertial& part : parts) {
    const Matrix3 axes = axes_of(part.frame.rotation);
    const Vector3 offset = part.frame.position - centre;
    for (int row = 0; row < 3; ++row) {
      const Vector3 shift = unit_axis(row) * dot(offset, offset) - offset * offset[row];
      tensor[row] = tensor[row] + shift * part.mass;
      for (int k = 0; k < 3; ++k) {
        tensor[row] = tensor[row] + axes[k] * (axes[k][row] * part.moments[k]);
      }
    }
  }
  const PrincipalAxes principal = principal_axes(tensor);
  return {{centre, principal.rotation}, mass, principal.values};
}

}  // namespace abreast
