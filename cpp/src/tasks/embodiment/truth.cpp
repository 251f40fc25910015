#include "tasks/embodiment/truth.h"

#include <utility>

#include "control/geometry.h"
#include "model/spatial.h"

namespace abreast::tasks {
namespace {

using namespace control;
using Turn = RotationOf<Value>;

// A frame's orientation in the world, and its angular velocity in its own axes.
struct Attitude {
  void turn_by(const Turn& turn) {
    orientation = is_world ? turn : compose(orientation, turn);
    if (!std::exchange(is_world, false)) spin = into(turn, spin);
  }
  void turn_by(const Quaternion& fixed) {
    if (fixed[0] != 1) turn_by(Turn{fixed[0], fixed[1], fixed[2], fixed[3]});
  }

  bool is_world = true;
  Turn orientation{1, 0, 0, 0};
  VectorOf<Value> spin{};
};

void move_through(const Joint& joint, const ModelData& model, const Values& qpos,
                  const Values& qvel, Attitude& frame) {
  const Value* position = &qpos[joint.qpos_address];
  const Value* velocity = &qvel[joint.dof_address];
  if (joint.type == JointType::kFree) {
    frame = {false, normalized(rotation_at(position + 3)), vector_at(velocity + 3)};
  } else if (joint.type == JointType::kBall) {
    frame.turn_by(normalized(rotation_at(position)));
    for (int i = 0; i < 3; ++i) frame.spin[i] = frame.spin[i] + velocity[i];
  } else if (joint.type == JointType::kHinge) {
    const Value half = (*position - model.qpos0[joint.qpos_address]) * 0.5, sine = math::sin(half);
    frame.turn_by(
        Turn{math::cos(half), joint.axis[0] * sine, joint.axis[1] * sine, joint.axis[2] * sine});
    for (int i = 0; i < 3; ++i) frame.spin[i] = frame.spin[i] + joint.axis[i] * *velocity;
  }
}

// Of a frame that is turned by `mount` in a body.
Attitude attitude_of(const ModelData& model, int index, Quaternion mount, const Values& qpos,
                     const Values& qvel) {
  using spatial::operator*;
  for (; index != 0 && model.bodies[index].joint_count == 0; index = model.bodies[index].parent)
    mount = model.bodies[index].pose.rotation * mount;
  const Body& body = model.bodies[index];
  Attitude frame =
      index == 0 ? Attitude{} : attitude_of(model, body.parent, body.pose.rotation, qpos, qvel);
  for (int i = 0; i < body.joint_count; ++i)
    move_through(model.joints[body.first_joint + i], model, qpos, qvel, frame);
  frame.turn_by(mount);
  return frame;
}

Values pick(const Values& values, const std::vector<int>& places) {
  return tabulate(places.size(), [&](std::size_t i) { return values[places[i]]; });
}

Values lengths(const Values& vectors) {
  return tabulate(vectors.size() / 3,
                  [&](std::size_t i) { return length(vector_at(&vectors[3 * i])); });
}

// The free joint's part of qpos and of qvel.
struct Base {
  Base(View& view, const Anatomy& anatomy) {
    require(anatomy.base_qpos >= 0, "this term needs a robot whose base has a free joint");
    pose = slice(view["sim.qpos"], anatomy.base_qpos, 7);
    velocity = slice(view["sim.qvel"], anatomy.base_dof, 6);
  }
  Turn rotation() const { return normalized(rotation_at(&pose[3])); }

  Values pose, velocity;
};

// The scan turns with the base's heading, and stays level.
Values scan_ground(const Embodiment& robot, const Values& pose) {
  const auto [w, x, y, z] = rotation_at(&pose[3]);
  const Value ahead_x = w * w + x * x - y * y - z * z, ahead_y = 2 * (x * y + w * z);
  const Value scale = 1 / math::maximum(sqrt(ahead_x * ahead_x + ahead_y * ahead_y), 1e-12);
  Values scan;
  for (const auto [forward, left] : robot.settings.scan_points) {
    scan.push_back(pose[2] - robot.ground_height(
                                 pose[0] + scale * (ahead_x * forward - ahead_y * left),
                                 pose[1] + scale * (ahead_y * forward + ahead_x * left), pose[2]));
  }
  return scan;
}

}  // namespace

GaugeLists make_gauges(const Embodiment& robot, const Plan& plan) {
  const Anatomy& anatomy = robot.anatomy;
  GaugeLists lists;
  for (const char* name :
       {"joint_efforts", "foot_forces", "foot_contacts", "foot_positions", "foot_velocities"})
    lists[name];
  if (anatomy.imu_body >= 0) {
    lists["acceleration"] = {{Gauge::kAcceleration, anatomy.imu_site >= 0
                                                        ? plan.sites[anatomy.imu_site]
                                                        : plan.bodies[anatomy.imu_body].frame}};
  }
  for (const int dof : anatomy.joint_dofs)
    lists["joint_efforts"].push_back({.kind = Gauge::kEffort, .dof = dof});
  for (std::size_t foot = 0; foot < robot.feet(); ++foot) {
    const PlanFrame& point = plan.geom_frames[anatomy.foot_geoms[foot]];
    lists["foot_forces"].push_back({Gauge::kContactForce, {}, anatomy.feet[foot].data()});
    lists["foot_contacts"].push_back({Gauge::kInContact, {}, anatomy.feet[foot].data()});
    lists["foot_positions"].push_back({Gauge::kPosition, point});
    lists["foot_velocities"].push_back({Gauge::kVelocity, point});
  }
  lists["body_contacts"] = {{Gauge::kContactCount, {}, anatomy.body_geoms.data()}};
  lists["fragile_contacts"] = {{Gauge::kContactCount, {}, anatomy.fragile_geoms.data()}};
  return lists;
}

Values perfect_reading(View& view, const Embodiment& robot, const std::string& name, bool sampled) {
  const Anatomy& anatomy = robot.anatomy;
  const Values qpos = view[sampled ? "sample.qpos" : "sim.qpos"];
  const Values qvel = view[sampled ? "sample.qvel" : "sim.qvel"];
  if (name == "joint_positions") return pick(qpos, anatomy.joint_qpos);
  if (name == "joint_velocities") return pick(qvel, anatomy.joint_dofs);
  const std::string source = sampled ? "sample." : "measured.";
  if (name == "joint_efforts") return view[source + name];
  if (name == "foot_forces") return lengths(view[source + name]);
  require(anatomy.imu_body >= 0,
          "the robot has no floating base, so the task's sensors must name "
          "an imu to give its " +
              name);
  if (name == "acceleration") return view[source + name];
  const ModelData& model = robot.model();
  const Quaternion mount =
      anatomy.imu_site >= 0 ? model.sites[anatomy.imu_site].pose.rotation : Quaternion{1, 0, 0, 0};
  const Attitude imu = attitude_of(model, anatomy.imu_body, mount, qpos, qvel);
  return name == "orientation" ? values_of(imu.orientation) : values_of(imu.spin);
}

void define_truth(Variables& variables, const Embodiment& robot) {
  for (const std::string name :
       {"orientation", "angular_velocity", "acceleration", "joint_positions", "joint_velocities",
        "joint_efforts", "foot_forces"}) {
    const auto perfect = [&robot, name](View& view) {
      return perfect_reading(view, robot, name, false);
    };
    variables.define("truth." + name, perfect);
    // A reading that the robot lacks explains itself by this formula.
    if (!variables.stored.contains("readings." + name))
      variables.define("readings." + name, perfect);
  }
  const auto of_base = [&](const std::string& name, auto formula) {
    variables.define("truth." + name, [&robot, formula](View& view) -> Values {
      return formula(Base(view, robot.anatomy));
    });
  };
  of_base("base_velocity", [](const Base& base) {
    return values_of(into(base.rotation(), vector_at(base.velocity.data())));
  });
  of_base("base_angular_velocity", [](const Base& base) { return slice(base.velocity, 3, 3); });
  of_base("base_gravity", [](const Base& base) { return values_of(down_in(base.rotation())); });
  of_base("base_height", [&robot](const Base& base) {
    return Values{base.pose[2] - robot.ground_height(base.pose[0], base.pose[1], base.pose[2])};
  });
  of_base("height_scan", [&robot](const Base& base) { return scan_ground(robot, base.pose); });
  variables.define("truth.foot_heights", [&robot](View& view) {
    const Values points = view["measured.foot_positions"];
    return tabulate(robot.feet(), [&](std::size_t i) {
      return points[3 * i + 2] -
             robot.ground_height(points[3 * i], points[3 * i + 1], points[3 * i + 2]);
    });
  });
  // "climbs" has each foot's upward speed.
  for (const char* name : {"truth.air_times", "climbs"})
    variables.declare(name, Variable::kCache, {robot.feet()});
  for (const char* name : {"earlier_air_times", "earlier_climbs", "truth.contact_times"})
    variables.declare(name, Variable::kTransient, {robot.feet()});
}

void measure(View& view, const Embodiment& robot, bool stepped) {
  for (const auto& [name, variable] : view.variables().stored) {
    if (name.starts_with("measured.")) view.set(name, view["probe" + name.substr(name.find('.'))]);
  }
  const bool any_step_counts = stepped && robot.settings.version >= 2;
  for (const std::string name : {"body_contacts", "fragile_contacts"}) {
    if (any_step_counts)
      view.set("measured." + name,
               {math::maximum(view["measured." + name][0], view["sum." + name][0] > 0)});
  }
  const ControlSettings& control = robot.settings.control;
  const Values forces = view["truth.foot_forces"], air_times = view["truth.air_times"];
  const Values velocities = view["measured.foot_velocities"], steps = view["sum.foot_contacts"];
  const auto for_feet = [&](const char* name, auto each) {
    view.set(name, tabulate(robot.feet(), each));
  };
  view.set("earlier_air_times", air_times);
  view.set("earlier_climbs", view["climbs"]);
  for_feet("climbs", [&](std::size_t i) { return velocities[3 * i + 2]; });
  for_feet("truth.air_times", [&](std::size_t i) {
    const Value aloft = any_step_counts ? steps[i] == 0 : forces[i] <= control.contact_force;
    return stepped ? aloft * (air_times[i] + control.period) : 0;
  });
  for_feet("truth.contact_times",
           [&](std::size_t i) { return stepped ? steps[i] * robot.settings.physics.timestep : 0; });
}

}  // namespace abreast::tasks
