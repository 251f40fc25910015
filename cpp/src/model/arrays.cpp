// A model's numbers as MuJoCo's mjModel names and shapes them.
#include <algorithm>
#include <ranges>

#include "abreast/model.h"
#include "model/data.h"
#include "model/source.h"

namespace abreast {
namespace {

template <class Value>
constexpr ModelArray::Type type_of() {
  if constexpr (std::ranges::range<Value>) {
    return type_of<std::ranges::range_value_t<Value>>();
  } else if constexpr (std::is_same_v<Value, bool>) {
    return ModelArray::Type::kBool;
  } else {
    return std::is_floating_point_v<Value> ? ModelArray::Type::kFloat64 : ModelArray::Type::kInt32;
  }
}

template <class Value>
void append(ModelArray& array, const Value& value) {
  if constexpr (std::ranges::range<Value>) {
    for (const auto& part : value) append(array, part);
  } else {
    array.values.push_back(static_cast<double>(value));
  }
}

// One number, or one vector.
template <class Value>
ModelArray whole(const Value& value) {
  ModelArray array{{}, {}, type_of<Value>()};
  append(array, value);
  if (std::ranges::range<Value>) array.shape.push_back(array.values.size());
  return array;
}

// A row for each element. Only a std::vector needs to be told its `width`.
template <class Element, class Read>
ModelArray rows(const std::vector<Element>& elements, Read read, std::size_t width = 0) {
  using Value = std::invoke_result_t<Read, const Element&>;
  ModelArray array{{}, {elements.size()}, type_of<Value>()};
  if constexpr (std::ranges::range<Value>) array.shape.push_back(std::max(Value{}.size(), width));
  for (const Element& element : elements) append(array, read(element));
  return array;
}

std::array<double, 2> bounds(const Range& range) {
  return range.limited() ? std::array{range.low, range.high} : std::array{0.0, 0.0};
}

std::array<double, 10> padded(std::span<const double> terms) {
  std::array<double, 10> all{};
  std::ranges::copy(terms, all.begin());
  return all;
}

struct Entry {
  std::string_view name;
  ModelArray (*read)(const ModelData&);
};

// In `value`, `m` is the model and `e` is one of its elements.
#define WHOLE(name, value) {name, [](const ModelData& m) { return whole(value); }}
#define COUNT(name, elements) WHOLE(name, m.elements.size())
#define WIDE_ROWS(name, elements, value, width)                            \
  {name, [](const ModelData& m) {                                          \
     return rows(m.elements, [&](const auto& e) { return value; }, width); \
   }}
#define ROWS(name, elements, value) WIDE_ROWS(name, elements, value, 0)

constexpr Entry kEntries[] = {
    WHOLE("nq", m.nq),
    COUNT("nv", dofs),
    COUNT("nu", actuators),
    WHOLE("na", m.na),
    COUNT("nbody", bodies),
    COUNT("njnt", joints),
    COUNT("ngeom", geoms),
    COUNT("nsite", sites),
    COUNT("ntendon", tendons),
    COUNT("nsensor", sensors),
    COUNT("nkey", keyframes),
    WHOLE("nmocap", m.nmocap),
    WHOLE("nsensordata", m.nsensordata),
    WHOLE("qpos0", m.qpos0),
    WHOLE("qpos_spring", m.qpos_spring),

    WHOLE("opt.timestep", m.options.timestep),
    WHOLE("opt.gravity", m.options.gravity),
    WHOLE("opt.wind", m.options.wind),
    WHOLE("opt.magnetic", m.options.magnetic),
    WHOLE("opt.density", m.options.density),
    WHOLE("opt.viscosity", m.options.viscosity),
    WHOLE("opt.impratio", m.options.impratio),
    WHOLE("opt.cone", m.options.cone),
    // MuJoCo's number 2 is `implicit`, which Abreast does not have.
    WHOLE("opt.integrator", m.options.integrator == Integrator::kImplicitFast
                                ? 3
                                : static_cast<int>(m.options.integrator)),

    ROWS("body_parentid", bodies, e.parent),
    ROWS("body_rootid", bodies, e.root),
    ROWS("body_mocapid", bodies, e.mocap),
    ROWS("body_jntnum", bodies, e.joint_count),
    ROWS("body_jntadr", bodies, e.joint_count > 0 ? e.first_joint : -1),
    ROWS("body_pos", bodies, e.pose.position),
    ROWS("body_quat", bodies, e.pose.rotation),
    ROWS("body_ipos", bodies, e.inertial.position),
    ROWS("body_iquat", bodies, e.inertial.rotation),
    ROWS("body_mass", bodies, e.mass),
    ROWS("body_inertia", bodies, e.inertia),
    ROWS("body_gravcomp", bodies, e.gravcomp),

    ROWS("jnt_type", joints, e.type),
    ROWS("jnt_bodyid", joints, e.body),
    ROWS("jnt_qposadr", joints, e.qpos_address),
    ROWS("jnt_dofadr", joints, e.dof_address),
    ROWS("jnt_pos", joints, e.anchor),
    ROWS("jnt_axis", joints, e.axis),
    ROWS("jnt_stiffness", joints, e.stiffness),
    ROWS("jnt_limited", joints, e.range.limited()),
    ROWS("jnt_range", joints, bounds(e.range)),
    ROWS("jnt_actfrclimited", joints, e.actuator_force_range.limited()),
    ROWS("jnt_actfrcrange", joints, bounds(e.actuator_force_range)),

    ROWS("dof_jntid", dofs, e.joint),
    ROWS("dof_bodyid", dofs, m.joints[e.joint].body),
    ROWS("dof_armature", dofs, e.armature),
    ROWS("dof_damping", dofs, e.damping),
    ROWS("dof_frictionloss", dofs, e.frictionloss),

    ROWS("geom_type", geoms, e.type),
    ROWS("geom_bodyid", geoms, e.body),
    ROWS("geom_contype", geoms, e.contype),
    ROWS("geom_conaffinity", geoms, e.conaffinity),
    ROWS("geom_group", geoms, e.group),
    ROWS("geom_pos", geoms, e.pose.position),
    ROWS("geom_quat", geoms, e.pose.rotation),
    ROWS("geom_size", geoms, e.size),
    ROWS("geom_rbound", geoms, e.bounding_radius),
    ROWS("geom_friction", geoms, e.friction),

    ROWS("site_type", sites, e.type),
    ROWS("site_bodyid", sites, e.body),
    ROWS("site_pos", sites, e.pose.position),
    ROWS("site_quat", sites, e.pose.rotation),
    ROWS("site_size", sites, e.size),

    ROWS("tendon_limited", tendons, e.range.limited()),
    ROWS("tendon_range", tendons, bounds(e.range)),
    ROWS("tendon_stiffness", tendons, e.stiffness),
    ROWS("tendon_damping", tendons, e.damping),
    ROWS("tendon_lengthspring", tendons, e.spring_length),

    ROWS("actuator_trnid", actuators, (std::array{e.target, e.reference_site})),
    ROWS("actuator_gear", actuators, e.gear),
    ROWS("actuator_gainprm", actuators, e.muscle_gain ? padded(*e.muscle_gain) : padded(e.gain)),
    ROWS("actuator_biasprm", actuators, e.muscle_bias ? padded(*e.muscle_bias) : padded(e.bias)),
    ROWS("actuator_actadr", actuators, e.act_address),
    ROWS("actuator_actrange", actuators, bounds(e.act_range)),
    ROWS("actuator_ctrllimited", actuators, e.ctrl_limited),
    ROWS("actuator_ctrlrange", actuators, e.ctrlrange),
    ROWS("actuator_forcelimited", actuators, e.force_range.limited()),
    ROWS("actuator_forcerange", actuators, bounds(e.force_range)),

    ROWS("sensor_objid", sensors, e.object),
    ROWS("sensor_adr", sensors, e.address),
    ROWS("sensor_dim", sensors, e.size),
    ROWS("sensor_cutoff", sensors, e.cutoff),

    ROWS("key_time", keyframes, e.time),
    WIDE_ROWS("key_qpos", keyframes, e.qpos, m.nq),
    WIDE_ROWS("key_qvel", keyframes, e.qvel, m.dofs.size()),
    WIDE_ROWS("key_act", keyframes, e.act, m.na),
    WIDE_ROWS("key_ctrl", keyframes, e.ctrl, m.actuators.size()),
    WIDE_ROWS("key_mpos", keyframes, e.mocap_pos, 3 * m.nmocap),
    WIDE_ROWS("key_mquat", keyframes, e.mocap_quat, 4 * m.nmocap),
};

}  // namespace

std::vector<std::string> Model::array_names() {
  std::vector<std::string> names;
  for (const Entry& entry : kEntries) names.emplace_back(entry.name);
  return names;
}

ModelArray Model::array(std::string_view name) const {
  const auto* found = std::ranges::find(kEntries, name, &Entry::name);
  if (found != std::end(kEntries)) return found->read(*data_);
  Suggestion suggestion(name);
  for (const Entry& entry : kEntries) suggestion.offer(entry.name);
  throw std::invalid_argument("a model has no field " + quote(name) + suggestion.text());
}

}  // namespace abreast
