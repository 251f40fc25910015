// A model's numbers by name, so that tests can compare them with MuJoCo's.
#include <ranges>

#include "abreast/model.h"
#include "model/data.h"

namespace abreast {
namespace {

using Row = std::vector<double>;

template <class Value>
void append(Row& row, const Value& value) {
  if constexpr (std::ranges::range<Value>) {
    for (const auto& part : value) append(row, part);
  } else if constexpr (std::is_same_v<Value, Pose>) {
    append(row, value.position);
    append(row, value.rotation);
  } else if constexpr (std::is_same_v<Value, Softness>) {
    append(row, value.solref);
    append(row, value.solimp);
  } else if constexpr (std::is_same_v<Value, Range>) {
    append(row, std::array{value.low, value.high});
  } else if constexpr (std::is_same_v<Value, TendonTerm>) {
    append(row, value.joint);
    append(row, value.coefficient);
  } else {
    row.push_back(static_cast<double>(value));
  }
}

template <class... Values>
Row row_of(const Values&... values) {
  Row row;
  (append(row, values), ...);
  return row;
}

#define FIELD(elements, member)              \
  fields[#elements "." #member] = {};        \
  for (const auto& element : model.elements) \
  fields[#elements "." #member].push_back(row_of(element.member))

void add_tree(const ModelData& model, detail::Fields& fields) {
  FIELD(bodies, parent);
  FIELD(bodies, root);
  FIELD(bodies, weld);
  FIELD(bodies, mocap);
  FIELD(bodies, pose);
  FIELD(bodies, inertial);
  FIELD(bodies, mass);
  FIELD(bodies, inertia);
  FIELD(bodies, gravcomp);
  FIELD(bodies, invweight0);
  FIELD(joints, type);
  FIELD(joints, body);
  FIELD(joints, qpos_address);
  FIELD(joints, dof_address);
  FIELD(joints, anchor);
  FIELD(joints, axis);
  FIELD(joints, stiffness);
  FIELD(joints, range);
  FIELD(joints, margin);
  FIELD(joints, limit_softness);
  FIELD(joints, actuator_force_range);
  FIELD(joints, actuator_gravcomp);
  FIELD(joints, speed_limit);
  FIELD(dofs, joint);
  FIELD(dofs, parent);
  FIELD(dofs, armature);
  FIELD(dofs, damping);
  FIELD(dofs, frictionloss);
  FIELD(dofs, friction_softness);
  FIELD(dofs, invweight0);
}

void add_shapes(const ModelData& model, detail::Fields& fields) {
  FIELD(geoms, type);
  FIELD(geoms, body);
  FIELD(geoms, shape);
  FIELD(geoms, pose);
  FIELD(geoms, size);
  FIELD(geoms, bounding_radius);
  FIELD(geoms, friction);
  FIELD(sites, type);
  FIELD(sites, body);
  FIELD(sites, pose);
  FIELD(sites, size);
  FIELD(cameras, body);
  FIELD(cameras, pose);
  FIELD(pairs, geom1);
  FIELD(pairs, geom2);
  FIELD(pairs, explicit_index);
  FIELD(pairs, friction_geom);
  FIELD(pairs, condim);
  FIELD(pairs, friction);
  FIELD(pairs, softness);
  FIELD(pairs, solref_friction);
  FIELD(pairs, margin);
  FIELD(pairs, gap);
  for (const auto& mesh : model.meshes) {
    fields["meshes.vertices"].push_back(row_of(mesh->vertices));
    fields["meshes.triangles"].push_back(row_of(mesh->triangles));
  }
  for (const auto& field : model.height_fields) {
    fields["height_fields"].push_back(
        row_of(field->rows, field->columns, field->size, field->heights));
  }
}

void add_forces(const ModelData& model, detail::Fields& fields) {
  FIELD(tendons, terms);
  FIELD(tendons, stiffness);
  FIELD(tendons, spring_length);
  FIELD(tendons, damping);
  FIELD(tendons, frictionloss);
  FIELD(tendons, friction_softness);
  FIELD(tendons, range);
  FIELD(tendons, margin);
  FIELD(tendons, limit_softness);
  FIELD(tendons, actuator_force_range);
  FIELD(tendons, invweight0);
  FIELD(actuators, target_type);
  FIELD(actuators, target);
  FIELD(actuators, gear);
  FIELD(actuators, gain);
  FIELD(actuators, bias);
  FIELD(actuators, ctrlrange);
  FIELD(actuators, ctrl_limited);
  FIELD(actuators, force_range);
  FIELD(actuators, enabled);
  FIELD(equalities, type);
  FIELD(equalities, active);
  FIELD(equalities, object1);
  FIELD(equalities, object2);
  FIELD(equalities, frame1);
  FIELD(equalities, frame2);
  FIELD(equalities, torquescale);
  FIELD(equalities, polynomial);
  FIELD(equalities, softness);
}

void add_sensors_and_keyframes(const ModelData& model, detail::Fields& fields) {
  FIELD(sensors, type);
  FIELD(sensors, object_type);
  FIELD(sensors, object);
  FIELD(sensors, reference_type);
  FIELD(sensors, reference);
  FIELD(sensors, address);
  FIELD(sensors, size);
  FIELD(sensors, cutoff);
  FIELD(sensors, contact_data);
  FIELD(sensors, contact_reduce);
  FIELD(sensors, contact_count);
  FIELD(keyframes, time);
  FIELD(keyframes, qpos);
  FIELD(keyframes, qvel);
  FIELD(keyframes, ctrl);
  FIELD(keyframes, mocap_pos);
  FIELD(keyframes, mocap_quat);
}

}  // namespace

std::map<std::string, std::vector<std::string>> detail::names(const Model& model) {
  const auto of = [](const auto& elements) {
    std::vector<std::string> names;
    names.reserve(elements.size());
    for (const auto& element : elements) names.push_back(element.name);
    return names;
  };
  const ModelData& data = model.data();
  return {{"geoms", of(data.geoms)}, {"sites", of(data.sites)}, {"keyframes", of(data.keyframes)}};
}

detail::Fields detail::fields(const Model& model) {
  const ModelData& data = model.data();
  const Options& options = data.options;
  const Flags& flags = options.flags;
  Fields result;
  result["qpos_spring"] = {data.qpos_spring};
  result["options"] = {row_of(options.timestep, options.gravity, options.wind, options.magnetic,
                              options.density, options.viscosity, options.impratio,
                              options.integrator, options.cone, options.friction_mix)};
  result["flags"] = {row_of(flags.constraint, flags.equality, flags.frictionloss, flags.limit,
                            flags.contact, flags.spring, flags.damper, flags.gravity,
                            flags.clampctrl, flags.filterparent, flags.actuation, flags.refsafe,
                            flags.sensor, flags.eulerdamp, flags.multiccd)};
  add_tree(data, result);
  add_shapes(data, result);
  add_forces(data, result);
  add_sensors_and_keyframes(data, result);
  return result;
}

}  // namespace abreast
