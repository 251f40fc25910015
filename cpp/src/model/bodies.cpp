// Gives each body its inertia, and makes the edits to bodies that the compiler settings ask for.
#include <algorithm>
#include <iterator>

#include "model/spatial.h"
#include "model/stages.h"

namespace abreast {
namespace {

using namespace spatial;

Inertial own_inertial(const BodySpec& body, const CompilerSettings& settings) {
  std::vector<Inertial> parts;
  for (const GeomSpec& geom : body.geoms) {
    if (gives_inertia(geom, body, settings) && geom.inertial.mass > kTiny) {
      parts.push_back(geom.inertial);
    }
  }
  return parts.empty() ? body.inertial : combine(parts);
}

void bound_and_check(Inertial& inertial, const CompilerSettings& settings, const Source& source) {
  Vector3& moments = inertial.moments;
  inertial.mass = std::max(inertial.mass, settings.least_mass);
  if (settings.least_inertia <= 0 && std::ranges::min(moments) < -kTiny * norm(moments)) {
    source.fail("its inertia is not positive; check the products of inertia");
  }
  for (double& moment : moments) moment = std::max({moment, settings.least_inertia, 0.0});
  const double sum = moments[0] + moments[1] + moments[2];
  if (2 * std::ranges::max(moments) <= sum * (1 + kTiny)) return;
  if (!settings.balance_inertia) {
    source.fail(
        "no real body has this inertia: one principal moment exceeds the sum of the others; "
        "correct it, or set <compiler balanceinertia=\"true\"/>");
  }
  moments.fill(sum / 3);
}

// Expresses all that is fixed to the body in another frame, where its own frame lies at `pose`.
void move_contents(BodySpec& body, const Pose& pose) {
  for (GeomSpec& geom : body.geoms) geom.pose = pose * geom.pose;
  for (SiteSpec& site : body.sites) site.pose = pose * site.pose;
  for (SiteSpec& camera : body.cameras) camera.pose = pose * camera.pose;
  body.inertial.frame = pose * body.inertial.frame;
}

void absorb(BodySpec& parent, BodySpec& child, bool with_mass) {
  move_contents(child, child.pose);
  std::ranges::move(child.geoms, std::back_inserter(parent.geoms));
  std::ranges::move(child.sites, std::back_inserter(parent.sites));
  std::ranges::move(child.cameras, std::back_inserter(parent.cameras));
  if (with_mass && child.inertial.mass > 0) {
    parent.inertial = combine(std::array{parent.inertial, child.inertial});
  }
}

// The sites at which the force between a body and its parent is measured.
std::set<std::string> force_sites(const Description& description) {
  std::set<std::string> names;
  for (const SensorSpec& sensor : description.sensors) {
    if (sensor.type == SensorType::kForce || sensor.type == SensorType::kTorque) {
      names.insert(sensor.objects[0].name);
    }
  }
  return names;
}

}  // namespace

bool gives_inertia(const GeomSpec& geom, const BodySpec& body, const CompilerSettings& settings) {
  const bool inferred =
      settings.inertia_from_geoms == InertiaFromGeoms::kAlways ||
      (settings.inertia_from_geoms == InertiaFromGeoms::kIfMissing && !body.inertial_given);
  return inferred && geom.mass.value_or(geom.density) > 0 &&
         geom.group >= settings.inertia_groups[0] && geom.group <= settings.inertia_groups[1];
}

void infer_inertias(Description& description) {
  const CompilerSettings& settings = description.settings;
  const std::span bodies = std::span(description.bodies).subspan(1);
  double total = 0;
  for (BodySpec& body : bodies) {
    body.inertial = own_inertial(body, settings);
    bound_and_check(body.inertial, settings, body.source);
    total += body.inertial.mass;
  }
  if (settings.total_mass <= 0 || total <= 0) return;
  for (BodySpec& body : bodies) {
    body.inertial.mass *= settings.total_mass / total;
    body.inertial.moments = body.inertial.moments * (settings.total_mass / total);
  }
}

void discard_visual_geoms(Description& description, const Mentions& mentions) {
  for (BodySpec& body : description.bodies) {
    std::erase_if(body.geoms, [&](const GeomSpec& geom) {
      return geom.contype == 0 && geom.conaffinity == 0 &&
             !mentions.has(ObjectType::kGeom, geom.name);
    });
  }
}

void fuse_static_bodies(Description& description, const Mentions& mentions) {
  const bool in_fluid = description.options.density > 0 || description.options.viscosity > 0;
  const std::set<std::string> measured = force_sites(description);
  const auto may_fuse = [&](const BodySpec& body, const BodySpec& parent) {
    const bool own_forces =
        body.inertial.mass > 0 && (in_fluid || body.gravcomp != parent.gravcomp);
    return body.may_fuse && body.joints.empty() && !body.mocap && !own_forces &&
           !mentions.has(ObjectType::kBody, body.name) &&
           std::ranges::none_of(body.sites,
                                [&](const SiteSpec& site) { return measured.contains(site.name); });
  };

  std::vector<BodySpec> kept;
  // For each original body: the kept body that holds its contents, and its frame there.
  std::vector<std::pair<int, Pose>> homes;
  for (BodySpec& body : description.bodies) {
    if (!kept.empty()) {
      body.pose = homes[body.parent].second * body.pose;
      body.parent = homes[body.parent].first;
    }
    if (!kept.empty() && may_fuse(body, kept[body.parent])) {
      homes.emplace_back(body.parent, body.pose);
      absorb(kept[body.parent], body, body.parent != 0);
    } else {
      homes.emplace_back(static_cast<int>(kept.size()), Pose{});
      kept.push_back(std::move(body));
    }
  }
  description.bodies = std::move(kept);
}

void align_free_bodies(Description& description) {
  std::vector<BodySpec>& bodies = description.bodies;
  for (std::size_t i = 1; i < bodies.size(); ++i) {
    BodySpec& body = bodies[i];
    const bool has_child = i + 1 < bodies.size() && bodies[i + 1].parent == static_cast<int>(i);
    if (has_child || body.joints.size() != 1 || !body.joints[0].align) continue;
    body.pose = body.pose * body.inertial.frame;
    move_contents(body, inverse(body.inertial.frame));
    body.inertial.frame = {};
  }
}

}  // namespace abreast
