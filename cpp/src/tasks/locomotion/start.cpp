#include "tasks/locomotion/start.h"

#include "control/geometry.h"
#include "tasks/locomotion/footing.h"

namespace abreast::tasks {
namespace {

using Turn = control::RotationOf<Value>;

// Returns x, y, z and the two slopes of a Footing. It may end the routine's program.
Values find_footing(RoutineBuilder& routine, const Embodiment& robot, const Values& tile) {
  const LocomotionSettings& settings = robot.settings;
  const double* own = &robot.model().qpos0[robot.anatomy.base_qpos];
  // Ground that is no more than a platform may lie anywhere, so there the file says where.
  const bool far = !robot.ground().column(0, 0, own[2]).has_floor();
  const Values home = !tile.empty() ? tile : far ? Values{own[0], own[1]} : Values{0, 0};
  const Value x = home[0] + within(routine.view(), settings.start.position);
  const Value y = home[1] + within(routine.view(), settings.start.position);
  if (robot.ground().is_level()) return {x, y, robot.ground_height(x, y, 0), 0, 0};
  const FootingSearch search(robot);
  return routine.call(
      "footing", {x, y, home[0], home[1]}, 5, [search](const double* given, double* results) {
        const Footing found = search.find({given[0], given[1]}, {given[2], given[3]});
        std::ranges::copy(std::array{found.x, found.y, found.z, found.slope_x, found.slope_y},
                          results);
      });
}

}  // namespace

void draw_start(RoutineBuilder& routine, const Embodiment& robot, const Values& tile) {
  const LocomotionSettings& settings = robot.settings;
  const LocomotionSettings::Start& start = settings.start;
  const Anatomy& anatomy = robot.anatomy;
  const Values footing = find_footing(routine, robot, tile);
  View& view = routine.view();
  Values qpos = view["sim.qpos"], qvel = view["sim.qvel"];
  for (const auto& [name, position] : settings.robot.pose)
    qpos[scalar_joint(robot.model(), name).qpos_address] = position;

  // The base stands on the plane's normal, which is (-slope x, -slope y, 1) over its length.
  const Value length = control::length<Value>({footing[3], footing[4], 1});
  Value* base = &qpos[anatomy.base_qpos];
  for (const int axis : {0, 1})
    base[axis] = footing[axis] - settings.robot.height * footing[3 + axis] / length;
  base[2] = settings.robot.height / length + (start.drop + footing[2]);
  const auto about = [&](int axis, double most) {
    const Value half = within(view, most) * 0.5;
    Turn rotation{math::cos(half), 0, 0, 0};
    rotation[1 + axis] = math::sin(half);
    return rotation;
  };
  Turn rotation = about(2, start.yaw);
  for (const int axis : {1, 0}) rotation = control::compose(rotation, about(axis, start.tilt));
  if (!robot.ground().is_level())
    rotation = control::compose(
        control::normalized<Value>({length + 1, footing[4], -footing[3], 0}), rotation);
  std::ranges::copy(rotation, base + 3);

  for (int axis = 0; axis < 3; ++axis) {
    qvel[anatomy.base_dof + axis] = within(view, start.velocity);
    qvel[anatomy.base_dof + 3 + axis] = within(view, start.angular_velocity);
  }
  for (std::size_t i = 0; i < robot.joints(); ++i) {
    const JointControl& joint = settings.control.joints[i];
    qpos[anatomy.joint_qpos[i]] = math::clip(
        joint.default_position + within(view, start.joint_positions), joint.low, joint.high);
    qvel[anatomy.joint_dofs[i]] = within(view, start.joint_velocities);
  }
  view.set("sim.qpos", qpos);
  view.set("sim.qvel", qvel);
}

}  // namespace abreast::tasks
