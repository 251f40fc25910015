#include "tasks/locomotion/randomisation.h"

namespace abreast::tasks {
namespace {

using Ranges = LocomotionSettings::Randomisation;
using Range = LocomotionSettings::Range;

bool scales(const Range& factor) { return factor != Range{1, 1}; }
bool is_set(const Range& range) { return range != Range{}; }

// Changes some of the parameters' values, and leaves the rest as the user may have set them.
class Parameters {
 public:
  explicit Parameters(View& view) : view_(view) {}

  Value& at(const std::string& name, std::size_t index) {
    Values& row = rows_[name];
    if (row.empty()) row = view_["params." + name];
    return row[index];
  }
  // A value of zero stays so, and then need not be kept for each robot.
  void scale(const std::string& name, std::size_t index, double nominal, Value factor) {
    if (nominal != 0) at(name, index) = nominal * factor;
  }
  void finish() const {
    for (const auto& [name, row] : rows_) view_.set("params." + name, row);
  }

 private:
  View& view_;
  std::map<std::string, Values> rows_;
};

void draw_bodies(View& view, const Ranges& ranges, int base, const ModelData& model,
                 Parameters& drawn) {
  double total = 0;
  int trunk = base;  // the heaviest body of those that make up the base
  for (int i = base; i < std::ssize(model.bodies) && model.bodies[i].root == base; ++i) {
    const Body& body = model.bodies[i];
    total += body.mass;
    if (body.weld == base && body.mass > model.bodies[trunk].mass) trunk = i;
    if (scales(ranges.mass)) drawn.scale("body_mass", i, body.mass, draw(view, ranges.mass));
    if (!scales(ranges.inertia)) continue;
    const Value factor = draw(view, ranges.inertia);
    for (int axis = 0; axis < 3; ++axis)
      drawn.scale("body_inertia", 3 * i + axis, body.inertia[axis], factor);
  }
  const Body& body = model.bodies[trunk];
  if (is_set(ranges.payload)) {
    const Value empty =
        scales(ranges.mass) && body.mass != 0 ? drawn.at("body_mass", trunk) : body.mass;
    drawn.at("body_mass", trunk) =
        math::maximum(empty + total * draw(view, ranges.payload), 0.1 * empty);
  }
  for (int axis = 0; ranges.center_of_mass > 0 && axis < 3; ++axis)
    drawn.at("body_ipos", 3 * trunk + axis) =
        body.inertial.position[axis] + within(view, ranges.center_of_mass);
}

void draw_joints(View& view, const Ranges& ranges, const Embodiment& robot, Parameters& drawn) {
  const auto change = [&](const char* name, double Dof::* member, const Range& factor,
                          const Range& added) {
    for (const int dof : robot.anatomy.joint_dofs) {
      const double nominal = robot.model().dofs[dof].*member;
      const Value times = scales(factor) ? draw(view, factor) : 1;
      if (is_set(added)) {
        drawn.at(name, dof) = nominal * times + draw(view, added);
      } else if (scales(factor)) {
        drawn.scale(name, dof, nominal, times);
      }
    }
  };
  change("dof_damping", &Dof::damping, ranges.damping, ranges.added_damping);
  change("dof_armature", &Dof::armature, ranges.armature, {});
  change("dof_frictionloss", &Dof::frictionloss, ranges.joint_friction, ranges.added_friction);
}

void draw_motors(View& view, const Ranges& ranges, const ModelData& model, Parameters& drawn) {
  if (!scales(ranges.stiffness_gain) && !scales(ranges.damping_gain) &&
      !scales(ranges.motor_strength))
    return;
  const std::size_t width = view.variables().at("params.actuator_gainprm").shape.back();
  for (std::size_t i = 0; i < model.actuators.size(); ++i) {
    const Actuator& motor = model.actuators[i];
    const Value strength = draw(view, ranges.motor_strength);
    const Value stiffness = strength * (motor.bias[1] != 0 ? draw(view, ranges.stiffness_gain) : 1);
    drawn.scale("actuator_gainprm", width * i, motor.gain[0], stiffness);
    drawn.scale("actuator_biasprm", width * i + 1, motor.bias[1], stiffness);
    const Value damping = draw(view, ranges.damping_gain);
    if (motor.bias[2] == 0) continue;
    drawn.at("actuator_biasprm", width * i + 2) = motor.bias[2] * strength * damping;
    const bool holds_a_speed = motor.gain[0] == -motor.bias[2] && motor.bias[1] == 0;
    if (holds_a_speed) drawn.at("actuator_gainprm", width * i) = motor.gain[0] * strength * damping;
  }
}

// Both sides get the coefficient, so that it holds however the model mixes them.
void set_friction(Value sliding, const Embodiment& robot, Parameters& drawn) {
  const Anatomy& anatomy = robot.anatomy;
  const auto stands_on = [&](int foot, int other) {
    return anatomy.robot_geoms[foot] != 0 && anatomy.body_geoms[foot] == 0 &&
           anatomy.robot_geoms[other] == 0;
  };
  for (const ContactPair& pair : robot.model().pairs) {
    if (!stands_on(pair.geom1, pair.geom2) && !stands_on(pair.geom2, pair.geom1)) continue;
    if (pair.explicit_index >= 0) {
      for (const int axis : {0, 1})
        drawn.at("pair_friction", 5 * pair.explicit_index + axis) = sliding;
    } else {
      for (const int geom : {pair.geom1, pair.geom2}) drawn.at("geom_friction", 3 * geom) = sliding;
    }
  }
}

}  // namespace

void draw_parameters(View& view, const Embodiment& robot) {
  const Ranges& ranges = robot.settings.randomisation;
  const ModelData& model = robot.model();
  Parameters drawn(view);
  draw_bodies(view, ranges, robot.anatomy.root, model, drawn);
  draw_joints(view, ranges, robot, drawn);
  draw_motors(view, ranges, model, drawn);
  if (is_set(ranges.friction)) set_friction(draw(view, ranges.friction), robot, drawn);
  for (int axis = 0; ranges.gravity > 0 && axis < 3; ++axis)
    drawn.at("gravity", axis) = model.options.gravity[axis] + within(view, ranges.gravity);
  drawn.finish();
}

}  // namespace abreast::tasks
