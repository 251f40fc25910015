#include "physics/narrow/support_table.h"

#include <utility>

namespace abreast::narrow {
namespace {

using Lists = std::vector<std::vector<int>>;

// On a convex surface, a vertex with no higher neighbour is the highest.
int climb(const std::vector<Candidate>& vertices, const Lists& neighbours, int vertex,
          const Vec3& direction) {
  const auto height = [&](int which) { return dot(vertices[which].point(), direction); };
  for (int from = -1; from != vertex;) {
    from = vertex;
    for (const int other : neighbours[from]) {
      if (height(other) > height(vertex)) vertex = other;
    }
  }
  return vertex;
}

}  // namespace

std::array<Vec3, 4> SupportTable::corners_of(int cell) const {
  const int side = cell / (across_ * across_);
  const int axis = side / 2;
  std::array<Vec3, 4> corners{};
  for (int k = 0; k < 4; ++k) {
    const int row = cell / across_ % across_ + k / 2;
    const int column = cell % across_ + k % 2;
    corners[k][axis] = side % 2 == 0 ? 1 : -1;
    corners[k][(axis + 1) % 3] = 2.0 * row / across_ - 1;
    corners[k][(axis + 2) % 3] = 2.0 * column / across_ - 1;
  }
  return corners;
}

// A vertex that another beats at all four corners of a cell is beaten throughout it. The vertices
// that win somewhere in a cell are joined by edges, so a flood from one of them finds them all.
SupportTable::SupportTable(const std::vector<Candidate>& vertices, const Lists& neighbours)
    : across_(std::clamp(static_cast<int>(std::sqrt(vertices.size())), 4, 32)) {
  std::vector<int> seen_in(vertices.size(), -1);
  int top = static_cast<int>(std::ranges::max_element(neighbours, {}, &std::vector<int>::size) -
                             neighbours.begin());
  for (int cell = 0; cell < 6 * across_ * across_; ++cell) {
    const std::array<Vec3, 4> corners = corners_of(cell);
    top = climb(vertices, neighbours, top, corners[0] + corners[3]);
    const auto first = static_cast<int>(candidates_.size());
    candidates_.push_back(vertices[top]);
    seen_in[top] = cell;
    for (int next = first; next < std::ssize(candidates_); ++next) {
      for (const int vertex : neighbours[candidates_[next].vertex]) {
        if (std::exchange(seen_in[vertex], cell) == cell) continue;
        const auto beats = [&](int other) {
          const Vec3 lead = vertices[other].point() - vertices[vertex].point();
          return std::ranges::all_of(corners, [&](const Vec3& way) { return dot(lead, way) > 0; });
        };
        if (!beats(top) && std::ranges::none_of(neighbours[vertex], beats)) {
          candidates_.push_back(vertices[vertex]);
        }
      }
    }
    starts_.push_back(static_cast<int>(candidates_.size()));
  }
}

}  // namespace abreast::narrow
