#include "physics/narrow/simplex.h"

namespace abreast::narrow {
namespace {

// A point of a simplex, as a weighted sum of the corners.
struct Blend {
  Vec3 point{kInfinity, 0, 0};
  std::array<double, 4> weights{1, 0, 0, 0};
};

void keep_nearer(Blend& best, const Blend& other) {
  if (squared_length(other.point) < squared_length(best.point)) best = other;
}

Blend nearest_on_edge(const Simplex& simplex, int i, int j) {
  const Vec3& start = simplex.corners[i].point;
  const Vec3 along = simplex.corners[j].point - start;
  const double reach = -dot(start, along);
  const double fraction = reach > 0 ? std::min(1.0, reach / squared_length(along)) : 0;
  Blend blend{start + along * fraction, {}};
  blend.weights[i] = 1 - fraction;
  blend.weights[j] = fraction;
  return blend;
}

Blend nearest_on_triangle(const Simplex& simplex, int i, int j, int k) {
  const Vec3& a = simplex.corners[i].point;
  const Vec3& b = simplex.corners[j].point;
  const Vec3& c = simplex.corners[k].point;
  const Vec3 normal = cross(b - a, c - a);
  const Vec3 weights = plane_weights(a, b, c, normal);
  Blend best;
  if (weights.x > 0 && weights.y > 0 && weights.z > 0) {
    const Vec3 shares = weights / (weights.x + weights.y + weights.z);
    // Along the normal, the direction stays exact however near the origin is.
    best = {normal * (dot(a, normal) / squared_length(normal)), {}};
    best.weights[i] = shares.x;
    best.weights[j] = shares.y;
    best.weights[k] = shares.z;
    return best;
  }
  if (weights.x <= 0) keep_nearer(best, nearest_on_edge(simplex, j, k));
  if (weights.y <= 0) keep_nearer(best, nearest_on_edge(simplex, k, i));
  if (weights.z <= 0) keep_nearer(best, nearest_on_edge(simplex, i, j));
  return best;
}

Blend nearest_on_tetrahedron(const Simplex& simplex) {
  constexpr int kOpposite[4][3] = {{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}};
  std::array<double, 4> volumes;
  double total = 0;
  double scale = 0;
  for (int corner = 0; corner < 4; ++corner) {
    const auto [i, j, k] = kOpposite[corner];
    const Vec3& a = simplex.corners[i].point;
    const Vec3 normal = cross(simplex.corners[j].point - a, simplex.corners[k].point - a);
    volumes[corner] = dot(a, normal);
    total += volumes[corner];
    scale += squared_length(a) * squared_length(normal);
  }
  // Rounding decides the signs of a flat tetrahedron, so every face of one is tried.
  const bool flat = total * total <= 1e-26 * scale;
  Blend best;
  bool inside = true;
  for (int corner = 0; corner < 4; ++corner) {
    if (!flat && volumes[corner] * total > 0) continue;
    const auto [i, j, k] = kOpposite[corner];
    keep_nearer(best, nearest_on_triangle(simplex, i, j, k));
    inside = false;
  }
  if (!inside) return best;
  return {{}, {volumes[0] / total, volumes[1] / total, volumes[2] / total, volumes[3] / total}};
}

Blend nearest_on(const Simplex& simplex) {
  if (simplex.size == 1) return {simplex.corners[0].point};
  if (simplex.size == 2) return nearest_on_edge(simplex, 0, 1);
  if (simplex.size == 3) return nearest_on_triangle(simplex, 0, 1, 2);
  return nearest_on_tetrahedron(simplex);
}

}  // namespace

std::optional<Vec3> step_nearer(Simplex& simplex, const Difference& corner, double bound) {
  simplex.corners[simplex.size++] = corner;
  const Blend nearest = nearest_on(simplex);
  if (!(squared_length(nearest.point) < bound)) {
    --simplex.size;
    return std::nullopt;
  }
  int kept = 0;
  for (int index = 0; index < simplex.size; ++index) {
    if (nearest.weights[index] == 0) continue;
    simplex.corners[kept] = simplex.corners[index];
    simplex.weights[kept++] = nearest.weights[index];
  }
  simplex.size = kept;
  return nearest.point;
}

}  // namespace abreast::narrow
