#include "physics/plan/planner.h"

#include <algorithm>

#include "model/spatial.h"
#include "physics/plan/folding.h"
#include "physics/plan/parameters.h"
#include "physics/ray_scene.h"

namespace abreast {

Planner::Planner(const ModelData& model)
    : model_(model), flags_(model.options.flags), shapes_(model) {
  const Options& options = model.options;
  plan_.nq = model.nq;
  plan_.nv = plan_.world = static_cast<int>(model.dofs.size());
  plan_.nu = static_cast<int>(model.actuators.size());
  plan_.na = model.na;
  plan_.nmocap = model.nmocap;
  plan_.nsensordata = model.nsensordata;
  plan_.integrator = options.integrator;
  plan_.cone = options.cone;
  plan_.actuation = flags_.actuation;
  plan_.friction_mix = options.friction_mix;
  plan_.implicit_damping = options.integrator == Integrator::kImplicitFast || flags_.eulerdamp;
  // MuJoCo turns off every passive force once both springs and dampers are off.
  const bool passive = flags_.spring || flags_.damper;
  plan_.fluid = passive && (options.density > 0 || options.viscosity > 0);
  plan_.gravcomp = passive && std::ranges::any_of(model.bodies, [](const Body& body) {
                     return body.gravcomp != 0;
                   });
  plan_.timestep = options.timestep;
  plan_.inverse_impratio = 1 / options.impratio;
  plan_.noslip_iterations = options.noslip_iterations;
  plan_.noslip_tolerance = options.noslip_tolerance;
  assign(plan_.wind, options.wind);
  assign(plan_.magnetic, options.magnetic);

  plan_links();
  plan_bodies();
  plan_tendons();
  plan_actuators();
  plan_equalities();
  plan_limits();
  plan_clusters();
  plan_pairs();
  mark_scenery();
  plan_scenery();
  plan_groups();
  plan_frictions();
  plan_sensors();

  plan_.links = table_of(links_);
  plan_.rooted_links = table_of(rooted_links_);
  plan_.chains = table_of(chains_);
  plan_.balls = table_of(balls_);
  plan_.lone_bodies = table_of(lone_bodies_);
  plan_.bodies = table_of(bodies_);
  plan_.sites = table_of(sites_);
  plan_.geom_frames = table_of(geom_frames_);
  plan_.tendons = table_of(tendons_);
  plan_.actuators = table_of(actuators_);
  plan_.activations = table_of(activations_);
  plan_.measures = table_of(measures_);
  plan_.drives = table_of(drives_);
  plan_.limits = table_of(limits_);
  plan_.frictions = table_of(frictions_);
  plan_.equalities = table_of(equalities_);
  plan_.geoms = table_of(geoms_);
  plan_.culls = table_of(culls_);
  plan_.pairs = table_of(pairs_);
  plan_.groups = table_of(groups_);
  plan_.sensors = table_of(sensors_);
  plan_.ray_targets = table_of(ray_targets_);
  plan_.shapes = &shapes_;
  plan_.parameters = lay_out_parameters(model, plan_);
}

void Planner::use_all_frictions() {
  plan_.frictions_in_use = plan_.frictions.size;
  plan_.warm_start_in_use = plan_.warm_start_size;
}

bool Planner::vary_shape(std::span<const int> varying) {
  const ParameterLayout& layout = plan_.parameters;
  // Whether one of `count` numbers varies.
  const auto varies = [&](int first, int count) {
    const auto next = std::ranges::lower_bound(varying, first);
    return next != varying.end() && *next < first + count;
  };
  plan_.shifted = varies(layout.link_shifts, layout.size - layout.link_shifts);
  constexpr int kShiftSize = sizeof(LinkShift<double>) / sizeof(double);
  for (int i = 0; i < plan_.nv; ++i) {
    PlanLink& link = links_[i];
    if (link.rooted || link.displaced || !varies(layout.link_shifts + i * kShiftSize, 3)) continue;
    link.displaced = true;
    assign(link.offset, Vector3{});
  }

  constexpr int kGeomSize = sizeof(GeomParameters<double>) / sizeof(double);
  bool changed = false;
  for (PlanGeom& geom : geoms_) {
    geom.resized = varies(layout.geoms + geom.index * kGeomSize, kGeomSize);
    plan_.resized |= geom.resized;
    if (!geom.scenery || !(geom.resized || varies(layout.body_shifts + 3 * geom.body, 3))) continue;
    geom.scenery = false;
    changed = true;
  }
  if (changed) plan_scenery();
  for (PlanCull& cull : culls_) {
    if (cull.always || !(geoms_[cull.geom1].resized || geoms_[cull.geom2].resized)) continue;
    cull.always = changed = true;
    cull.reach = narrow::kInfinity;
  }
  return changed;
}

const RayScene& Planner::ray_scene() {
  if (!ray_scene_) ray_scene_ = std::make_shared<const RayScene>(model_);
  return *ray_scene_;
}

PlanObject Planner::object(ObjectType type, int index) const {
  PlanObject object;
  object.type = type;
  object.index = type == ObjectType::kJoint ? model_.joints[index].dof_address : index;
  Pose pose;
  if (type == ObjectType::kBody || type == ObjectType::kXBody) {
    object.body = index;
    if (type == ObjectType::kBody) pose = model_.bodies[index].inertial;
  } else if (type == ObjectType::kGeom) {
    object.body = model_.geoms[index].body;
    pose = model_.geoms[index].pose;
  } else if (type == ObjectType::kSite || type == ObjectType::kCamera) {
    const Site& site = (type == ObjectType::kSite ? model_.sites : model_.cameras)[index];
    object.body = site.body;
    object.shape = site.type;
    assign(object.size, site.size);
    pose = site.pose;
  }
  object.frame = frame_on(object.body, pose);
  return object;
}

void Planner::plan_sensors() {
  if (!flags_.sensor) return;
  for (const Sensor& sensor : model_.sensors) {
    sensors_.push_back({sensor.type, object(sensor.object_type, sensor.object),
                        object(sensor.reference_type, sensor.reference), sensor.address,
                        sensor.size, sensor.type == SensorType::kContact ? 0 : sensor.cutoff,
                        sensor.contact_data, sensor.contact_reduce, sensor.contact_count});
  }
  if (std::ranges::count(model_.sensors, SensorType::kRangefinder, &Sensor::type) == 0) return;
  plan_.ray_scene = &ray_scene();
  for (int i = 0; i < std::ssize(model_.geoms); ++i) {
    const Geom& geom = model_.geoms[i];
    if (!geom.visible) continue;
    const bool flat = geom.type <= GeomType::kHeightField;
    ray_targets_.push_back({i, flat, spatial::norm(geom.bounds.middle)});
  }
}

}  // namespace abreast
