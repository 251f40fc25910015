// A base at the height h falls away from its foot at the rate w = sqrt(g / h). A step onto its
// capture point, v / w ahead of it, would stop it. Over a step of the time T, any distance from
// that point grows by E = exp(w T). So to go on at the velocity c, a foot lands c T / (E - 1) short
// of it, and to keep the feet 2 y apart, 2 y / (E + 1) to its own side.
#include "tasks/embodiment/footsteps.h"

#include <cmath>

#include "control/geometry.h"
#include "control/observation_terms.h"
#include "model/spatial.h"

namespace abreast::tasks {

Values footstep_errors(View& view, const Embodiment& robot) {
  using spatial::operator*;
  const ModelData& model = robot.model();
  const std::vector<double> standing = robot.standing_qpos();
  const double height = robot.settings.robot.height;
  const double frequency = robot.settings.control.gait_frequency;
  const double rate = std::sqrt(spatial::norm(model.options.gravity) / height);
  require(height > 0 && frequency > 0 && rate > 0,
          "foot_placement needs the robot's height, a gait frequency and gravity");
  const double step_time = 0.5 / frequency, growth = std::exp(rate * step_time);

  const Values pose = slice(view["sim.qpos"], robot.anatomy.base_qpos, 7);
  const Values velocity = slice(view["sim.qvel"], robot.anatomy.base_dof, 2);
  const Values points = view["measured.foot_positions"], command = control::velocity_command(view);
  const auto [w, x, y, z] = control::rotation_at(&pose[3]);
  const Value ahead_x = w * w + x * x - y * y - z * z, ahead_y = 2 * (x * y + w * z);
  const Value scale = 1 / math::maximum(control::length<Value>({ahead_x, ahead_y, 0}), 1e-12);

  return tabulate(robot.feet(), [&](std::size_t foot) {
    const Geom& geom = model.geoms[robot.anatomy.foot_geoms[foot]];
    const Vector3 home = spatial::pose_at(model, geom.body, standing) * geom.pose.position;
    // From the capture point to the foot, in the world's axes and then in the heading's.
    const Value east = points[3 * foot] - pose[0] - velocity[0] / rate;
    const Value north = points[3 * foot + 1] - pose[1] - velocity[1] / rate;
    const Value forward = scale * (ahead_x * east + ahead_y * north);
    const Value left = scale * (ahead_x * north - ahead_y * east);
    const double short_by = step_time / (growth - 1);
    return control::length<Value>({forward + command[0] * short_by - home[0],
                                   left + command[1] * short_by - 2 * home[1] / (growth + 1), 0}) /
           height;
  });
}

}  // namespace abreast::tasks
