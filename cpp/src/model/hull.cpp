// The one place that calls Qhull.
#include <cstdio>
#include <memory>
#include <string>

#include "model/mesh.h"

extern "C" {
#include <libqhull_r/qhull_ra.h>
}

namespace abreast {
namespace {

// One run of Qhull, whose messages go nowhere.
class Qhull {
 public:
  Qhull() : messages_(fmemopen(nullptr, 256, "w+")) { qh_zero(&state_, messages_); }
  Qhull(const Qhull&) = delete;
  Qhull& operator=(const Qhull&) = delete;
  ~Qhull() {
    int long_count = 0;
    int long_bytes = 0;
    qh_freeqhull(&state_, False);
    qh_memfreeshort(&state_, &long_count, &long_bytes);
    if (messages_ != nullptr) std::fclose(messages_);
  }

  // Empty if the points span no volume.
  std::vector<Triangle> triangles(std::vector<double>& coordinates, std::string command) {
    qhT* qh = &state_;
    const int count = static_cast<int>(coordinates.size() / 3);
    if (qh_new_qhull(qh, 3, count, coordinates.data(), False, command.data(), nullptr, messages_)) {
      return {};
    }
    std::vector<Triangle> result;
    for (const facetT* facet = qh->facet_list; facet && facet->next; facet = facet->next) {
      if (qh_setsize(qh, facet->vertices) != 3) return {};
      Triangle triangle;
      for (int i = 0; i < 3; ++i) {
        triangle[i] = qh_pointid(qh, static_cast<vertexT*>(SETelem_(facet->vertices, i))->point);
        if (triangle[i] < 0 || triangle[i] >= count) return {};
      }
      if (facet->toporient) std::swap(triangle[0], triangle[1]);
      result.push_back(triangle);
    }
    return result;
  }

 private:
  FILE* messages_;
  qhT state_;
};

}  // namespace

std::vector<Triangle> convex_hull(const std::vector<Vector3>& points, int most_vertices,
                                  const Source& source) {
  std::vector<double> coordinates;
  for (const Vector3& point : points)
    coordinates.insert(coordinates.end(), point.begin(), point.end());
  // Qt: triangles only. Q9 and TA: after the first four, add so many points, the furthest first.
  std::string command = "qhull Qt";
  if (most_vertices >= 4) command += " Q9 TA" + std::to_string(most_vertices - 4);
  std::vector<Triangle> hull = std::make_unique<Qhull>()->triangles(coordinates, command);
  if (hull.empty()) source.fail("the mesh is flat, so it has no convex hull; give it thickness");
  return hull;
}

}  // namespace abreast
