// Plans limits, dry friction and equalities.
#include <algorithm>
#include <cmath>

#include "physics/plan/planner.h"

namespace abreast {

PlanSoftness Planner::softness(const Softness& softness) const {
  constexpr double kTiny = 1e-15;
  const auto fraction = [](double value) { return std::clamp(value, 1e-4, 0.9999); };
  const double first = fraction(softness.solimp[0]);
  const double last = fraction(softness.solimp[1]);
  const double width = softness.solimp[2];
  const double midpoint = fraction(softness.solimp[3]);
  const bool flat = width <= kTiny || first == last;

  PlanSoftness law;
  law.impedance = flat ? (first + last) / 2 : first;
  law.compliance = 1 - law.impedance.wide;
  law.rise = flat ? 0 : last - first;
  law.inverse_width = flat ? 0 : 1 / width;
  law.midpoint = midpoint;
  law.power = flat ? 2 : std::max(1.0, softness.solimp[4]);
  law.low_gain = std::pow(midpoint, 1 - law.power);
  law.high_gain = std::pow(1 - midpoint, 1 - law.power);

  auto [time_constant, damping_ratio] = softness.solref;
  if (time_constant > 0) {
    if (flags_.refsafe) time_constant = std::max(time_constant, 2 * model_.options.timestep);
    law.stiffness = 1 / std::max(kTiny, std::pow(last * time_constant * damping_ratio, 2));
    law.damping = 2 / std::max(kTiny, last * time_constant);
  } else {
    law.stiffness = -softness.solref[0] / (last * last);
    law.damping = -softness.solref[1] / last;
  }
  return law;
}

void Planner::plan_limit(Carrier carrier, int index, Range range, double margin,
                         const Softness& law) {
  if (!range.limited()) return;
  const Range none;
  const auto add = [&](double low, double high) {
    limits_.push_back({carrier, index, plan_.warm_start_size++, low, high, softness(law)});
    if (carrier != Carrier::kJoint) ++plan_.coupling_rows;
  };
  const double low = carrier == Carrier::kBall ? none.low : range.low + margin;
  const double high = range.high - margin;
  if (low <= high) return add(low, high);
  // The margins overlap, so both ends can push at once.
  add(low, none.high);
  add(none.low, high);
}

void Planner::plan_limits() {
  if (!flags_.constraint || !flags_.limit) return;
  for (const Joint& joint : model_.joints) {
    if (joint.type == JointType::kFree) continue;
    plan_limit(joint.type == JointType::kBall ? Carrier::kBall : Carrier::kJoint, joint.dof_address,
               joint.range, joint.margin, joint.limit_softness);
  }
  for (int i = 0; i < static_cast<int>(tendons_.size()); ++i) {
    const Tendon& tendon = model_.tendons[i];
    plan_limit(Carrier::kTendon, i, tendon.range, tendon.margin, tendon.limit_softness);
  }
}

void Planner::plan_frictions() {
  const bool enabled = flags_.constraint && flags_.frictionloss;
  const auto add_joints = [&](bool with_friction) {
    for (int i = 0; enabled && i < plan_.nv; ++i) {
      const Dof& dof = model_.dofs[i];
      if ((dof.frictionloss > 0) != with_friction) continue;
      frictions_.push_back(
          {Carrier::kJoint, i, plan_.warm_start_size++, 0, softness(dof.friction_softness)});
    }
  };
  for (int i = 0; enabled && i < static_cast<int>(tendons_.size()); ++i) {
    const Tendon& tendon = model_.tendons[i];
    if (tendon.frictionloss <= 0) continue;
    frictions_.push_back({Carrier::kTendon, i, plan_.warm_start_size++, tendon.frictionloss,
                          softness(tendon.friction_softness)});
    ++plan_.coupling_rows;
  }
  add_joints(true);
  plan_.frictions_in_use = static_cast<int>(frictions_.size());
  plan_.warm_start_in_use = plan_.warm_start_size;
  add_joints(false);
}

void Planner::plan_equalities() {
  if (!flags_.constraint || !flags_.equality) return;
  for (int index = 0; index < static_cast<int>(model_.equalities.size()); ++index) {
    const Equality& equality = model_.equalities[index];
    const bool ties = equality.type <= EqualityType::kWeld;
    // As in MuJoCo, there are no rows between two frames that no joint moves.
    const auto moves = [&](int body) { return body_links_[std::max(body, 0)] < plan_.nv; };
    if (!equality.active || (ties && !moves(equality.object1) && !moves(equality.object2)))
      continue;
    PlanEquality& planned = equalities_.emplace_back();
    planned.type = equality.type;
    planned.index = index;
    planned.softness = softness(equality.softness);
    planned.torquescale = equality.torquescale;
    assign(planned.polynomial, equality.polynomial);
    plan_.coupling_rows += !ties ? 1 : equality.type == EqualityType::kWeld ? 6 : 3;
    for (int side = 0; side < 2; ++side) {
      const int object = side == 0 ? equality.object1 : equality.object2;
      if (ties) {
        planned.body[side] = std::max(object, 0);
        planned.frame[side] =
            frame_on(planned.body[side], side == 0 ? equality.frame1 : equality.frame2);
      } else if (object >= 0) {
        planned.sum[side] =
            equality.type == EqualityType::kJoint ? joint_sum(object) : tendons_[object].sum;
      }
    }
  }
}

}  // namespace abreast
