// Sorts the solid geoms that are fixed to the world into a tree of boxes, so that a step costs as
// much as the scenery near the robots, however much more there is.
#include <algorithm>
#include <cmath>

#include "physics/box_tree.h"
#include "physics/plan/planner.h"

namespace abreast {
namespace {

Box box_around(const PlanGeom& planned, const Geom& geom, double padding) {
  const auto [a, b, c] = geom.type == GeomType::kMesh ? geom.bounds.half : geom.size;
  Vector3 half{a, b, c};
  if (geom.type == GeomType::kSphere) half = {a, a, a};
  if (geom.type == GeomType::kCapsule) half = {a, a, a + b};
  if (geom.type == GeomType::kCylinder) half = {a, a, b};
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    double reach = padding;
    for (int k = 0; k < 3; ++k)
      reach += std::abs(planned.frame.rotation[3 * k + axis].wide) * half[k];
    box.low[axis] = planned.frame.position[axis].wide - reach;
    box.high[axis] = planned.frame.position[axis].wide + reach;
  }
  return box;
}

}  // namespace

void Planner::mark_scenery() {
  if (plan_.skin.wide <= 0) return;
  const auto is_fixed = [&](int geom) { return geoms_[geom].frame.link == plan_.world; };
  for (PlanGeom& geom : geoms_) {
    geom.scenery = geom.frame.link == plan_.world && geom.type > GeomType::kHeightField;
  }
  for (const PlanCull& cull : culls_) {
    if (cull.flat || (is_fixed(cull.geom1) && is_fixed(cull.geom2))) {
      geoms_[cull.geom1].scenery = geoms_[cull.geom2].scenery = false;
    }
  }
}

void Planner::plan_scenery() {
  loose_geoms_.clear();
  loose_pairs_.clear();
  scenery_.clear();
  scenery_pairs_.assign(geoms_.size(), {});
  for (int i = 0; i < std::ssize(culls_); ++i) {
    const int geom = geoms_[culls_[i].geom1].scenery ? culls_[i].geom1 : culls_[i].geom2;
    (geoms_[geom].scenery ? scenery_pairs_[geom] : loose_pairs_).push_back(i);
  }
  std::vector<int> fixed;
  std::vector<Box> boxes;
  for (int i = 0; i < std::ssize(geoms_); ++i) {
    (geoms_[i].scenery ? fixed : loose_geoms_).push_back(i);
    if (!geoms_[i].scenery) continue;
    double range = 0;
    for (const int pair : scenery_pairs_[i]) range = std::max(range, pairs_[pair].range.wide);
    boxes.push_back(box_around(geoms_[i], model_.geoms[geoms_[i].index], range + plan_.skin.wide));
  }

  const BoxTree tree(boxes, 1);
  for (const auto& [box, first, last, next] : tree.nodes) {
    PlanScenery& node = scenery_.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      node.low[axis] = box.low[axis];
      node.high[axis] = box.high[axis];
    }
    node.next = next;
    if (first == last) continue;
    node.geom = fixed[tree.order[first]];
    node.pairs = table_of(scenery_pairs_[node.geom]);
  }
  plan_.loose_geoms = table_of(loose_geoms_);
  plan_.loose_pairs = table_of(loose_pairs_);
  plan_.scenery = table_of(scenery_);
}

}  // namespace abreast
