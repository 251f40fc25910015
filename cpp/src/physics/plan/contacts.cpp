// Plans the pairs of geoms that may touch, and the groups that their contacts are packed into.
#include <algorithm>
#include <cmath>
#include <map>

#include "model/spatial.h"
#include "physics/kernel.h"
#include "physics/plan/folding.h"
#include "physics/plan/planner.h"

namespace abreast {
namespace {

using spatial::operator*;

// Of a ball about the middle of its bounds.
double radius_of(const Geom& geom) {
  return geom.type == GeomType::kMesh ? geom.bounds.ball_radius : geom.bounding_radius;
}

// The number of keys that the kernel's collider for this pair uses.
int contact_keys(const ShapeSet& shapes, const PlanGeom& geom1, const PlanGeom& geom2) {
  const GeomType second = geom2.type;
  if (geom1.type == GeomType::kPlane && second != GeomType::kMesh) {
    if (second == GeomType::kBox) return 8;
    return second == GeomType::kCylinder ? 4 : second == GeomType::kCapsule ? 2 : 1;
  }
  if (geom1.type >= GeomType::kSphere && second <= GeomType::kCapsule) {
    return geom1.type == GeomType::kCapsule ? 5 : 1;
  }
  return max_contacts(shapes, geom1.index, geom2.index);
}

// Half the radius of a typical geom that moves, or 0 if there are too few pairs for a list to pay.
double skin_for(const ModelData& model) {
  std::vector<double> radii;
  for (const ContactPair& pair : model.pairs) {
    if (model.geoms[pair.geom1].type <= GeomType::kHeightField) continue;
    const Geom& first = model.geoms[pair.geom1];
    const Geom& second = model.geoms[pair.geom2];
    const auto moves = [&](const Geom& geom) { return model.bodies[geom.body].weld != 0; };
    radii.push_back(radius_of(moves(first) ? first : second) +
                    radius_of(moves(second) ? second : first));
  }
  constexpr std::size_t kFewestPairs = 24;
  if (radii.size() < kFewestPairs) return 0;
  std::ranges::sort(radii);
  return radii[radii.size() / 2] / 4;
}

}  // namespace

int Planner::plan_geom(int index) {
  if (geom_entries_[index] >= 0) return geom_entries_[index];
  const Geom& geom = model_.geoms[index];
  PlanGeom& planned = geoms_.emplace_back();
  planned.type = geom.type;
  planned.index = index;
  planned.body = geom.body;
  planned.frame = frame_on(geom.body, {geom.pose * geom.bounds.middle, geom.pose.rotation});
  assign(planned.middle, geom.bounds.middle);
  std::copy_n(planned.frame.rotation + 3 * long_axis(geom), 3, planned.axis);
  return geom_entries_[index] = static_cast<int>(geoms_.size()) - 1;
}

// A robot and a few objects are one cluster, so that lanes share slots whatever touches. Among many
// bodies each tree is its own, so that a slot couples few joints and islands stay apart.
void Planner::plan_clusters() {
  const int nv = plan_.nv;
  for (int i = 0; i < nv; ++i) {
    links_[i].root = links_[i].parent < nv ? links_[links_[i].parent].root : i;
  }
  int largest = 0;
  for (int i = nv - 1; i >= 0; --i) {
    PlanLink& link = links_[i];
    if (link.leaf) link.subtree_end = i + 1;
    if (link.last_child) links_[link.parent].subtree_end = link.subtree_end;
    largest = std::max(largest, link.subtree_end - i);
  }
  constexpr int kFewOthers = 32;
  const bool whole = nv <= largest + kFewOthers;
  for (PlanLink& link : links_) {
    link.cluster = whole ? 0 : link.root;
    link.cluster_end = whole ? nv : links_[link.root].subtree_end;
  }
  plan_.widest_contact = whole ? nv : std::min(nv, 2 * largest);
  plan_.few_rows = whole ? nv : kFewOthers;
  plan_.few_contact_rows = whole ? nv / 6 : 0;
}

void Planner::plan_pairs() {
  plan_.max_contacts = 256 + 2 * plan_.nv;
  geom_entries_.assign(model_.geoms.size(), -1);
  if (!flags_.constraint || !flags_.contact) return;
  plan_.skin = skin_for(model_);
  const int geom_count = static_cast<int>(model_.geoms.size());
  std::map<std::pair<int, int>, int> group_of;
  for (const ContactPair& pair : model_.pairs) {
    const int entry1 = plan_geom(pair.geom1);
    const int entry2 = plan_geom(pair.geom2);
    const PlanGeom& geom1 = geoms_[entry1];
    const PlanGeom& geom2 = geoms_[entry2];
    const double range = pair.margin + pair.gap;
    const bool flat = geom1.type <= GeomType::kHeightField;
    // The slack keeps rounding from culling a pair that touches.
    const Geom& source1 = model_.geoms[pair.geom1];
    const double reach1 = geom1.type == GeomType::kHeightField
                              ? model_.height_fields[source1.shape]->size[2]
                              : radius_of(source1);
    const double reach = reach1 + radius_of(model_.geoms[pair.geom2]) + range + 1e-5;
    culls_.push_back({entry1, entry2, flat, false, flat ? reach : reach * reach,
                      std::pow(reach + plan_.skin.wide, 2)});

    PlanPair& planned = pairs_.emplace_back();
    const int keys = contact_keys(shapes_, geom1, geom2);
    planned.first_key = plan_.contact_keys;
    plan_.contact_keys += keys;
    planned.margin = pair.margin;
    planned.range = range;
    planned.softness = softness(pair.softness);
    const bool own_friction =
        plan_.cone == Cone::kElliptic && pair.solref_friction != std::array{0.0, 0.0};
    planned.friction_damping =
        (own_friction ? softness({pair.solref_friction, pair.softness.solimp}) : planned.softness)
            .damping;
    const int sole =
        pair.explicit_index >= 0 ? geom_count + pair.explicit_index : pair.friction_geom;
    planned.friction[0] = sole >= 0 ? sole : pair.geom1;
    planned.friction[1] = sole >= 0 ? sole : pair.geom2;

    const auto [first, second] = std::minmax(geom1.frame.link, geom2.frame.link);
    planned.group = -1;
    if (first >= plan_.nv) continue;
    const int link = second >= plan_.nv ? first : -1;
    const auto [place, added] = group_of.try_emplace({link, pair.condim}, groups_.size());
    if (added) groups_.push_back({link, pair.condim});
    planned.group = place->second;
    groups_[planned.group].capacity += keys;
  }
}

void Planner::plan_groups() {
  const double friction_weight = plan_.cone == Cone::kElliptic ? model_.options.impratio : 1;
  const auto is_too_stiff = [&](const PlanPair& pair) {
    const PlanSoftness& law = pair.softness;
    // The contacts of a patch add up, to more than kernel/refinement.h can mend.
    constexpr double kHardest = 5e4;
    return friction_weight * law.impedance.wide > kHardest * law.compliance.wide;
  };
  plan_.too_stiff = 2 * std::ranges::count_if(pairs_, is_too_stiff) > std::ssize(pairs_);
  for (PlanGroup& group : groups_) {
    const bool couples = group.link < 0;
    // Lanes whose contacts join different clusters cannot share slots.
    const bool shared = !couples || links_[0].cluster_end == plan_.nv;
    group.capacity = std::min(group.capacity, plan_.max_contacts * (shared ? 1 : kMaxLanes));
    plan_.friction_rows = std::max(plan_.friction_rows, group.dimension - 1);
    group.first_slot = plan_.contact_slots;
    plan_.contact_slots += group.capacity;
    if (couples) plan_.coupling_contact_rows += group.capacity * group.dimension;
    // Contacts beyond these start from a plain guess, which costs iterations but no accuracy.
    group.remembered = std::min(group.capacity, couples ? std::max(16, plan_.nv) : 4);
    group.warm_start = plan_.warm_start_size;
    if (plan_.cone == Cone::kElliptic && group.dimension > 1) group.words += group.dimension;
    plan_.warm_start_size += group.remembered * group.words;
    plan_.contact_warm_start += group.remembered * group.words;
  }
}

}  // namespace abreast
