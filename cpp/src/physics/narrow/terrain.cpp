#include "physics/narrow/terrain.h"

#include <utility>

#include "physics/narrow/manifold.h"

namespace abreast::narrow {

Terrain::Terrain(std::shared_ptr<const HeightField> field)
    : field_(std::move(field)),
      prism_topology_(kPrismVertices,
                      {{0, 1, 2}, {5, 4, 3}, {0, 3, 4, 1}, {1, 4, 5, 2}, {2, 5, 3, 0}}),
      step_x_(2 * field_->size[0] / (field_->columns - 1)),
      step_y_(2 * field_->size[1] / (field_->rows - 1)) {}

Vec3 Terrain::vertex(int column, int row) const {
  return {column * step_x_ - field_->size[0], row * step_y_ - field_->size[1],
          field_->heights[row * field_->columns + column] * field_->size[2]};
}

void Terrain::collide(const Convex& other, double margin, bool patches, Contacts& contacts) const {
  Vec3 low;
  Vec3 high;
  for (int k = 0; k < 3; ++k) {
    low[k] = other.support(-unit_axis(k)).point[k] - other.shape.radius - margin;
    high[k] = other.support(unit_axis(k)).point[k] + other.shape.radius + margin;
  }
  const auto& size = field_->size;
  if (!(low.x <= size[0] && high.x >= -size[0] && low.y <= size[1] && high.y >= -size[1])) return;
  const auto cell = [](double place, int count) {
    return static_cast<int>(std::clamp(place, 0.0, count - 2.0));
  };
  const int first_column = cell((low.x + size[0]) / step_x_, field_->columns);
  const int last_column = cell((high.x + size[0]) / step_x_, field_->columns);
  const int first_row = cell((low.y + size[1]) / step_y_, field_->rows);
  const int last_row = cell((high.y + size[1]) / step_y_, field_->rows);
  for (int row = first_row; row <= last_row; ++row) {
    for (int column = first_column; column <= last_column; ++column) {
      for (int half = 0; half < 2; ++half) {
        std::array<Vec3, 6> vertices{vertex(column, row), vertex(column + 1, row + 1),
                                     vertex(column, row + 1)};
        if (half == 1)
          vertices = {vertex(column, row), vertex(column + 1, row), vertex(column + 1, row + 1)};
        if (std::max({vertices[0].z, vertices[1].z, vertices[2].z}) < low.z) continue;
        std::array<Vec3, 5> normals{
            normalized(cross(vertices[1] - vertices[0], vertices[2] - vertices[0])),
            Vec3{0, 0, -1}};
        for (int i = 0; i < 3; ++i) {
          vertices[3 + i] = {vertices[i].x, vertices[i].y, -size[3]};
          normals[2 + i] = normalized(cross(vertices[(i + 1) % 3] - vertices[i], unit_axis(2)));
        }
        const Shape shape{.core = Core::kPrism,
                          .topology = &prism_topology_,
                          .normals = normals.data(),
                          .vertices = vertices.data()};
        const Convex prism{shape, {}};
        const auto approach = closest_approach(prism, other, margin);
        if (!approach) continue;
        if (patches) {
          add_patch(prism, other, *approach, margin, contacts);
        } else {
          contacts.push_back(approach->contact);
        }
      }
    }
  }
}

}  // namespace abreast::narrow
