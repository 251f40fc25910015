#include "physics/parameter_kinds.h"

#include <stdexcept>
#include <string>

#include "physics/plan/folding.h"

namespace abreast {
namespace {

using Places = ParameterKind::Places;

// MuJoCo gives an actuator ten gain and ten bias parameters, of which an affine one uses three and
// a muscle nine.
constexpr std::size_t kActuatorWidth = 10;

void add(Places& places, double& value) { places.push_back(&value); }
void add(Places& places, Pose& pose) {
  for (double& value : pose.position) places.push_back(&value);
}
template <std::size_t Size>
void add(Places& places, std::array<double, Size>& values) {
  for (double& value : values) places.push_back(&value);
}

template <auto Elements, auto Member>
Places each(ModelData& model) {
  Places places;
  for (auto& element : model.*Elements) add(places, element.*Member);
  return places;
}

// An actuator on a ball or free joint has no length.
template <auto Affine, auto Muscle>
Places actuator_terms(ModelData& model) {
  Places places;
  for (Actuator& actuator : model.actuators) {
    const std::size_t first = places.size();
    if (std::optional<MuscleNumbers>& muscle = actuator.*Muscle) {
      add(places, *muscle);
    } else {
      add(places, actuator.*Affine);
    }
    if (actuator.target_type == ObjectType::kJoint &&
        model.joints[actuator.target].type <= JointType::kBall) {
      places[first + 1] = nullptr;
    }
    places.resize(first + kActuatorWidth);
  }
  return places;
}

Places pair_frictions(ModelData& model) {
  Places places(5 * explicit_pair_count(model));
  for (ContactPair& pair : model.pairs) {
    for (int i = 0; pair.explicit_index >= 0 && i < 5; ++i) {
      places[5 * pair.explicit_index + i] = &pair.friction[i];
    }
  }
  return places;
}

Places gravity(ModelData& model) {
  Places places;
  add(places, model.options.gravity);
  return places;
}

Places qpos0(ModelData& model) {
  Places places;
  for (double& value : model.qpos0) add(places, value);
  return places;
}

constexpr ParameterKind kKinds[] = {
    {"body_mass", 0, false, true, each<&ModelData::bodies, &Body::mass>},
    {"body_ipos", 3, true, true, each<&ModelData::bodies, &Body::inertial>},
    {"body_inertia", 3, false, true, each<&ModelData::bodies, &Body::inertia>},
    {"dof_armature", 0, false, true, each<&ModelData::dofs, &Dof::armature>},
    {"dof_damping", 0, false, false, each<&ModelData::dofs, &Dof::damping>},
    {"dof_frictionloss", 0, false, false, each<&ModelData::dofs, &Dof::frictionloss>},
    {"jnt_stiffness", 0, true, false, each<&ModelData::joints, &Joint::stiffness>},
    {"geom_friction", 3, false, false, each<&ModelData::geoms, &Geom::friction>},
    {"pair_friction", 5, false, false, pair_frictions},
    {"actuator_gainprm", kActuatorWidth, true, false,
     actuator_terms<&Actuator::gain, &Actuator::muscle_gain>},
    {"actuator_biasprm", kActuatorWidth, true, false,
     actuator_terms<&Actuator::bias, &Actuator::muscle_bias>},
    {"gravity", 0, true, false, gravity},
    {"geom_size", 3, false, true, each<&ModelData::geoms, &Geom::size>, true},
    {"body_pos", 3, true, true, each<&ModelData::bodies, &Body::pose>, true},
    {"qpos0", 0, true, true, qpos0, true},
};

}  // namespace

std::span<const ParameterKind> parameter_kinds() { return kKinds; }

const ParameterKind& parameter_kind(std::string_view name) {
  std::string names;
  for (const ParameterKind& kind : kKinds) {
    if (name == kind.name) return kind;
    names += std::string(names.empty() ? "" : ", ") + kind.name;
  }
  throw std::invalid_argument("there is no parameter '" + std::string(name) + "'; there are " +
                              names);
}

}  // namespace abreast
