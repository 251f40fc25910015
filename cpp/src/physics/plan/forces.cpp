// Plans tendons and actuators, both of which act along weighted sums of joints.
#include <algorithm>

#include "physics/plan/planner.h"

namespace abreast {

PlanSum Planner::sum_of(std::vector<PlanTerm> terms) {
  int deepest = 0;
  for (const PlanTerm& term : terms) deepest = std::max(deepest, term.dof);
  const bool one_branch = std::ranges::all_of(terms, [&](const PlanTerm& term) {
    int dof = deepest;
    while (dof > term.dof) dof = model_.dofs[dof].parent;
    return dof == term.dof;
  });
  return {table_of(terms_.emplace_back(std::move(terms))), one_branch};
}

PlanSum Planner::joint_sum(int joint) {
  return sum_of({{model_.joints[joint].dof_address, model_.joints[joint].qpos_address, 1}});
}

void Planner::plan_tendons() {
  for (const Tendon& tendon : model_.tendons) {
    std::vector<PlanTerm> terms;
    terms.reserve(tendon.terms.size());
    for (const TendonTerm& term : tendon.terms) {
      const Joint& joint = model_.joints[term.joint];
      terms.push_back({joint.dof_address, joint.qpos_address, term.coefficient});
    }
    if (tendon.actuator_force_range.limited()) plan_.limits_tendon_drives = true;
    tendons_.push_back({sum_of(std::move(terms)), flags_.spring ? tendon.stiffness : 0,
                        flags_.damper ? tendon.damping : 0, tendon.spring_length[0],
                        tendon.spring_length[1], plan_range(tendon.actuator_force_range)});
  }
}

void Planner::plan_actuators() {
  for (const Actuator& actuator : model_.actuators) {
    PlanActuator& planned = actuators_.emplace_back();
    std::vector<PlanTerm> terms;
    if (actuator.target_type == ObjectType::kTendon) {
      planned.tendon = actuator.target;
      for (const PlanTerm& term : tendons_[actuator.target].sum.terms) {
        terms.push_back({term.dof, term.qpos, term.coefficient.wide * actuator.gear[0]});
      }
    } else {
      const Joint& joint = model_.joints[actuator.target];
      const int dofs = joint.type == JointType::kFree ? 6 : joint.type == JointType::kBall ? 3 : 1;
      for (int i = 0; i < dofs; ++i) {
        if (actuator.gear[i] == 0) continue;
        terms.push_back({joint.dof_address + i, joint.qpos_address + i, actuator.gear[i]});
      }
    }
    planned.sum = sum_of(std::move(terms));
    planned.enabled = actuator.enabled && flags_.actuation;
    planned.ctrl = {actuator.ctrl_limited && flags_.clampctrl, actuator.ctrlrange[0],
                    actuator.ctrlrange[1]};
  }

  for (int dof = 0; dof < plan_.nv; ++dof) {
    const Joint& joint = model_.joints[model_.dofs[dof].joint];
    const bool gravcomp = joint.actuator_gravcomp && plan_.gravcomp;
    if (gravcomp || joint.actuator_force_range.limited()) {
      // With actuation off, the gravity compensation that actuators would supply is lost too.
      drives_.push_back(
          {dof, gravcomp, plan_range(flags_.actuation ? joint.actuator_force_range : Range{0, 0})});
    }
  }
}

}  // namespace abreast
