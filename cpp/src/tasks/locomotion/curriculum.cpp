#include "tasks/locomotion/curriculum.h"

#include "control/geometry.h"

namespace abreast::tasks {
namespace {

using math::select;

// The robot's memory, all zero at first. The verdict is the change of level if the episode ended
// now. The last two are speeds summed over its ticks: the command's, and the robot's own along it.
enum Number { kHasTile, kKind, kLevel, kVerdict, kAsked, kMade, kCount };

Values recall(View& view) { return view.remembered("curriculum", kCount); }

}  // namespace

std::optional<Curriculum> Curriculum::of(const LocomotionSettings& settings) {
  if (settings.terrain.kinds.empty()) return {};
  return Curriculum(settings.terrain);
}

void Curriculum::restart_if_seeded(View& view) {
  Values memory = recall(view);
  memory[kHasTile] = select(view["random.counter"][0] == 0, 0, memory[kHasTile]);
  view.set("curriculum", memory);
}

Value Curriculum::level(View& view) { return recall(view)[kLevel]; }

Values Curriculum::centre(View& view) const {
  const Values memory = recall(view);
  const auto kinds = static_cast<double>(terrain_->kinds.size());
  return {(memory[kLevel] + 0.5 - terrain_->levels / 2.0) * terrain_->tile,
          (memory[kKind] + 0.5 - kinds / 2) * terrain_->tile};
}

Values Curriculum::choose_tile(View& view) const {
  const Values before = recall(view);
  const Value any_kind = math::floor(view.uniform(0, static_cast<double>(terrain_->kinds.size())));
  const Value any_level = math::floor(view.uniform(0, terrain_->levels));
  const Value next = math::maximum(before[kLevel] + before[kVerdict], 0);
  Values memory(kCount);
  memory[kHasTile] = 1;
  memory[kKind] = select(before[kHasTile], before[kKind], any_kind);
  // A robot that has passed the last level goes to any, so that the easy ones are not forgotten.
  memory[kLevel] = select(before[kHasTile] && next < terrain_->levels, next, any_level);
  view.set("curriculum", memory);
  return centre(view);
}

Value Curriculum::follow(View& view, const Embodiment& robot) const {
  const Values command = view["state.command"], velocity = view["truth.base_velocity"];
  const Values base = slice(view["sim.qpos"], robot.anatomy.base_qpos, 2), middle = centre(view);
  const Value leaves =
      math::maximum(math::abs(base[0] - middle[0]), math::abs(base[1] - middle[1])) >
      terrain_->tile / 2 - robot.settings.robot.height;
  const Value speed = control::length<Value>({command[0], command[1], 0});
  Values memory = recall(view);
  memory[kAsked] = memory[kAsked] + speed;
  memory[kMade] = memory[kMade] + (command[0] * velocity[0] + command[1] * velocity[1]) /
                                      math::maximum(speed, 1e-9);
  memory[kVerdict] = select(view["failed"][0] || memory[kMade] < memory[kAsked] * 0.5, -1, leaves);
  view.set("curriculum", memory);
  return leaves;
}

}  // namespace abreast::tasks
