// To add a reward term, add an entry to kKinds. Task files, `init`, logs and abreast.terms all take
// it from there. In the meanings, c is the command, and v and w are the base's velocities in its
// own frame.
#include "tasks/embodiment/reward_terms.h"

#include <numbers>
#include <sstream>

#include "control/geometry.h"
#include "control/observation_terms.h"
#include "model/source.h"
#include "model/spatial.h"
#include "tasks/embodiment/footsteps.h"

namespace abreast::tasks {
namespace {

using math::abs, math::exp, math::minimum, math::select;

struct Setting {
  std::string_view name;
  double fallback = 0;
};

constexpr Setting kTrackingWidth{"tracking_width", 0.5}, kStanceShare{"stance_share", 0.5};

double value_of(const Setting& setting, const LocomotionSettings::Rewards& rewards) {
  const auto given = rewards.settings.find(std::string(setting.name));
  return given == rewards.settings.end() ? setting.fallback : given->second;
}

Value square(Value x) { return x * x; }

template <class Each>
Value sum(std::size_t count, Each each) {
  Value total = count == 0 ? Value(0) : each(0);
  for (std::size_t i = 1; i < count; ++i) total = total + each(i);
  return total;
}

// What a term is written against.
struct Scored {
  Values operator[](const std::string& name) const { return view["truth." + name]; }
  Values command() const { return control::velocity_command(view); }
  Value asked_to_move() const { return control::asked_to_move(view); }
  Value touches(std::size_t foot) const { return view["truth.air_times"][foot] <= 0; }
  Value lands(std::size_t foot) const {
    const Value aloft = view["earlier_air_times"][foot], landing = touches(foot) && aloft > 0;
    if (robot.settings.version < 2) return landing;
    // A foot that has been in the air since the episode began is only being put down.
    return landing && aloft < view["time"][0] - 1.5 * robot.settings.control.period;
  }
  // Where a foot is in its cycle, from 0 up to 1. It begins with the stance.
  Value phase(std::size_t foot) const {
    const std::vector<double>& offsets = robot.settings.rewards.gait_offsets;
    require(offsets.size() == robot.feet(),
            "a reward by the gait clock needs an offset for each foot");
    return control::fraction(view["actor.phase"][0] + offsets[foot]);
  }
  // How far a foot's swing has come by the clock, from 0 up to 1. It is 0 in the stance.
  Value swing(std::size_t foot) const {
    const double stance = value_of(kStanceShare, robot.settings.rewards);
    return math::maximum(phase(foot) - stance, 0) / (1 - stance);
  }
  // How much higher over the ground each foot is than at its last contact.
  Values lifts() const {
    const Values heights = view["truth.foot_heights"];
    const Values before = view.remembered("stance_heights", robot.feet());
    const Values stances = tabulate(robot.feet(), [&](std::size_t i) {
      return select(touches(i) || view["ticks"][0] <= 1, heights[i], before[i]);
    });
    view.set("stance_heights", stances);
    return tabulate(robot.feet(), [&](std::size_t i) { return heights[i] - stances[i]; });
  }
  // In N, before any randomisation.
  double weight() const {
    double mass = 0;
    for (const Body& body : robot.model().bodies)
      mass += body.root == robot.anatomy.root ? body.mass : 0;
    return mass * spatial::norm(robot.model().options.gravity);
  }
  template <class Each>
  Value over_joints(Each each) const {
    return sum(robot.joints(), each);
  }
  template <class Each>
  Value over_feet(Each each) const {
    return sum(robot.feet(), each);
  }

  View& view;
  const Embodiment& robot;
  double setting;  // the term's own
};

struct Weight {
  double value;
  int load_power = 0;  // the default weight is value / load^load_power
};

struct Kind {
  std::string_view name;
  Weight weight;
  std::string_view unit, meaning;
  Value (*value)(const Scored&);
  Setting setting{};
};

constexpr Kind kKinds[] = {
    {"velocity_tracking",
     {1.5},
     "1",
     "exp(-((c0 - vx)^2 + (c1 - vy)^2) / `tracking_width`^2)",
     [](const Scored& s) {
       const Values c = s.command(), v = s["base_velocity"];
       return exp(-1 / square(s.setting) * (square(c[0] - v[0]) + square(c[1] - v[1])));
     },
     kTrackingWidth},
    {"turn_tracking",
     {0.75},
     "1",
     "exp(-(c2 - wz)^2 / `tracking_width`^2)",
     [](const Scored& s) {
       return exp(-1 / square(s.setting) * square(s.command()[2] - s["base_angular_velocity"][2]));
     },
     kTrackingWidth},
    {"vertical_velocity",
     {-1},
     "m^2/s^2",
     "vz^2",
     [](const Scored& s) { return square(s["base_velocity"][2]); }},
    {"rocking",
     {-0.025},
     "rad^2/s^2",
     "wx^2 + wy^2: the roll and pitch rates",
     [](const Scored& s) {
       return sum(2, [&](int i) { return square(s["base_angular_velocity"][i]); });
     }},
    {"height",
     {-3},
     "1",
     "(height / standing height - 1)^2",
     [](const Scored& s) {
       const Value height = s["base_height"][0];
       const double standing = s.robot.settings.robot.height;
       return square(height / (standing > 0
                                   ? standing
                                   : s.robot.model().qpos0[s.robot.anatomy.base_qpos + 2]) -
                     1);
     }},
    {"orientation",
     {-2.5},
     "1",
     "the squared sine of the tilt",
     [](const Scored& s) { return sum(2, [&](int i) { return square(s["base_gravity"][i]); }); }},
    {"posture",
     {-0.05},
     "rad^2",
     "the sum of (position - standing pose)^2",
     [](const Scored& s) {
       const Values offsets = s.view["critic.joint_positions"];
       return s.over_joints([&](int i) { return square(offsets[i]); });
     }},
    {"torque",
     {-0.015, 2},
     "N^2 m^2",
     "the sum of effort^2",
     [](const Scored& s) {
       const Values efforts = s["joint_efforts"];
       return s.over_joints([&](int i) { return square(efforts[i]); });
     }},
    {"power",
     {-0.008, 1},
     "W",
     "the sum of the sizes of effort times velocity",
     [](const Scored& s) {
       const Values efforts = s["joint_efforts"], velocities = s["joint_velocities"];
       return s.over_joints([&](int i) { return abs(efforts[i] * velocities[i]); });
     }},
    {"action_rate",
     {-0.02},
     "1",
     "the sum of (action - the one before)^2",
     [](const Scored& s) {
       const Values now = s.view["action"], before = s.view["previous_action"];
       return sum(now.size(), [&](int i) { return square(now[i] - before[i]); });
     }},
    {"joint_limits",
     {-1},
     "rad",
     "the sum of distances outside the middle `soft_limit` of each range",
     [](const Scored& s) {
       const Values positions = s["joint_positions"];
       return s.over_joints([&](int i) {
         const JointControl& joint = s.robot.settings.control.joints[i];
         const bool limited = joint.low > -kUnlimited && joint.high < kUnlimited;
         const double inset = limited ? (1 - s.setting) * (joint.high - joint.low) / 2 : 0;
         return abs(positions[i] - math::clip(positions[i], joint.low + inset, joint.high - inset));
       });
     },
     {"soft_limit", 0.9}},
    {"air_time",
     {1},
     "s",
     "if asked to move, the sum over landing feet of min(air time, 2 t) - t, with t = "
     "`air_time_target`",
     [](const Scored& s) {
       const Values aloft = s.view["earlier_air_times"];
       return select(s.asked_to_move(), s.over_feet([&](int i) {
         return s.lands(i) * (minimum(aloft[i], 2 * s.setting) - s.setting);
       }),
                     0);
     },
     {"air_time_target", 0.2}},
    {"foot_slip",
     {-0.1},
     "m^2/s^2",
     "the sum over feet in contact of the squared horizontal speed",
     [](const Scored& s) {
       const Values v = s.view["measured.foot_velocities"];
       return s.over_feet(
           [&](int i) { return s.touches(i) * (square(v[3 * i]) + square(v[3 * i + 1])); });
     }},
    {"foot_impact",
     {-0.1},
     "m^2/s^2",
     "the sum over landing feet of the squared downward speed a tick before",
     [](const Scored& s) {
       const Values climbs = s.view["earlier_climbs"];
       return s.over_feet([&](int i) { return s.lands(i) * square(minimum(climbs[i], 0)); });
     }},
    {"gait",
     {0},
     "1",
     "the share of feet in contact just in the first `stance_share` of the clock's cycle, after "
     "`gait_offsets`",
     [](const Scored& s) {
       const Value standing = !s.asked_to_move();
       return s.over_feet([&](int i) {
         return (s.phase(i) < s.setting || standing) == s.touches(i);
       }) / static_cast<double>(s.robot.feet());
     },
     kStanceShare},
    {"unwanted_contact",
     {-0.25},
     "1",
     "the number of contact points on anything but a foot",
     [](const Scored& s) { return s.view["measured.body_contacts"][0]; }},
    {"survival",
     {1},
     "1",
     "1 unless a termination holds; it offsets the penalties, which would make falling pay",
     [](const Scored& s) { return !s.view["failed"][0]; }},
    {"termination",
     {0},
     "1",
     "1 if a termination holds",
     [](const Scored& s) { return s.view["failed"][0]; }},
    {"foot_lift",
     {0},
     "1",
     "if asked to move, the mean over feet of how far each swings below an arc of `lift_height`, "
     "as a share of that",
     [](const Scored& s) {
       const Values lifts = s.lifts();
       return s.asked_to_move() * s.over_feet([&](int i) {
         const Value arc = math::sin(std::numbers::pi * s.swing(i));
         return math::clip(arc - lifts[i] / s.setting, 0, arc);
       }) / static_cast<double>(s.robot.feet());
     },
     {"lift_height", 0.08}},
    {"stand_still",
     {0},
     "1",
     "unless asked to move, the share of feet in the air plus the base's speed in m/s",
     [](const Scored& s) {
       const Values v = s["base_velocity"];
       const Value aloft = s.over_feet([&](int i) { return !s.touches(i); });
       return !s.asked_to_move() * (aloft / static_cast<double>(s.robot.feet()) +
                                    control::length<Value>({v[0], v[1], 0}));
     }},
    {"swing_load",
     {0},
     "1",
     "if asked to move, the share of the robot's weight on feet that should swing, up to 1",
     [](const Scored& s) {
       const Values forces = s["foot_forces"];
       const Value load = s.over_feet([&](int i) { return (s.swing(i) > 0) * forces[i]; });
       return s.asked_to_move() * minimum(load / s.weight(), 1);
     }},
    {"foot_placement",
     {0},
     "1",
     "if asked to move, the sum over feet of the distance from a balancing footstep, in standing "
     "heights, times the cube of how far their swing has come",
     [](const Scored& s) {
       const Values errors = footstep_errors(s.view, s.robot);
       return s.asked_to_move() *
              s.over_feet([&](int i) { return s.swing(i) * square(s.swing(i)) * errors[i]; });
     }},
    {"command_error",
     {0},
     "m/s",
     "the length of (c0 - vx, c1 - vy), plus abs(c2 - wz) times 0.5 m",
     [](const Scored& s) {
       const Values c = s.command(), v = s["base_velocity"];
       return control::length<Value>({c[0] - v[0], c[1] - v[1], 0}) +
              0.5 * abs(c[2] - s["base_angular_velocity"][2]);
     }},
};

// From the argument "KEY=VALUE" if there is one, or else from the task's settings.
double setting_of(const Kind& kind, const LocomotionSettings::Rewards& rewards,
                  std::string_view argument) {
  if (argument.empty()) return value_of(kind.setting, rewards);
  const std::string key(kind.setting.name);
  std::istringstream text{std::string(argument.substr(argument.find('=') + 1))};
  text.imbue(std::locale::classic());
  double value = 0;
  require(argument.starts_with(key + "=") && text >> value,
          "the reward " + quote(kind.name) + " has no setting " + quote(argument));
  return value;
}

}  // namespace

void define_reward_terms(Variables& variables, const Embodiment& robot) {
  for (const Kind& kind : kKinds) {
    variables.formulas["reward." + std::string(kind.name)] = [&robot, &kind](
                                                                 View& view,
                                                                 std::string_view argument) {
      return Values{kind.value({view, robot, setting_of(kind, robot.settings.rewards, argument)})};
    };
  }
}

}  // namespace abreast::tasks

std::vector<abreast::BuiltinTerm> abreast::builtin_terms() {
  std::vector<BuiltinTerm> terms;
  const auto add = [&](const auto& kind) -> BuiltinTerm& {
    return terms.emplace_back(
        BuiltinTerm{std::string(kind.name), std::string(kind.unit), std::string(kind.meaning)});
  };
  for (const control::ObservationKind& kind : control::observation_kinds())
    add(kind).privileged = kind.privileged;
  for (const tasks::Kind& kind : tasks::kKinds) {
    BuiltinTerm& term = add(kind);
    term.is_reward = term.privileged = true;
    term.weight = kind.weight.value;
    term.load_power = kind.weight.load_power;
    if (!kind.setting.name.empty())
      term.settings[std::string(kind.setting.name)] = kind.setting.fallback;
  }
  return terms;
}
