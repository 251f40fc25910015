// Plans tendons and actuators, both of which act along weighted sums of joints.
#include <algorithm>
#include <cmath>
#include <numbers>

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
  return {table_of(terms_.emplace_back(std::move(terms))), one_branch, -1, 1};
}

PlanSum Planner::joint_sum(int joint) {
  return sum_of({{model_.joints[joint].dof_address, model_.joints[joint].qpos_address, 1}});
}

// Adds the degrees of freedom that move one of two bodies but not the other.
void Planner::add_joints_between(int body1, int body2, std::set<int>& dofs) const {
  const auto last_dof = [&](int body) {
    return body_links_[body] < plan_.nv ? body_links_[body] : -1;
  };
  for (int first = last_dof(body1), second = last_dof(body2); first != second;) {
    int& deeper = first > second ? first : second;
    dofs.insert(deeper);
    deeper = model_.dofs[deeper].parent;
  }
}

PlanSum Planner::measured_sum(const std::set<int>& dofs, PlanMeasure measure) {
  std::vector<PlanTerm> terms;
  terms.reserve(dofs.size());
  for (const int dof : dofs) terms.push_back({dof, 0, 0});
  measure.sum = sum_of(std::move(terms));
  measure.sum.measured = plan_.measure_size;
  plan_.measure_size += 1 + measure.sum.terms.size;
  return measures_.emplace_back(measure).sum;
}

PlanSum Planner::path_sum(const Tendon& tendon) {
  std::vector<PlanStretch>& path = paths_.emplace_back();
  std::set<int> dofs;
  for (const auto& [from, to, geom, side, share] : tendon.path) {
    add_joints_between(model_.sites[from].body, model_.sites[to].body, dofs);
    path.push_back({from, to, geom, side, GeomType::kSphere, share});
    if (geom < 0) continue;
    path.back().type = model_.geoms[geom].type;
    add_joints_between(model_.sites[from].body, model_.geoms[geom].body, dofs);
  }
  PlanMeasure measure;
  measure.path = table_of(path);
  return measured_sum(dofs, measure);
}

PlanSum Planner::site_sum(const Actuator& actuator) {
  const bool referred = actuator.reference_site >= 0;
  std::set<int> dofs;
  add_joints_between(model_.sites[actuator.target].body,
                     referred ? model_.sites[actuator.reference_site].body : 0, dofs);
  PlanMeasure measure;
  measure.site = actuator.target;
  measure.reference_site = actuator.reference_site;
  measure.turns = referred && std::hypot(actuator.gear[3], actuator.gear[4], actuator.gear[5]) > 0;
  assign(measure.gear, actuator.gear);
  return measured_sum(dofs, measure);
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
    const bool spatial = !tendon.path.empty();
    const auto [low, high] = tendon.spring_length;
    tendons_.push_back({spatial ? path_sum(tendon) : sum_of(std::move(terms)),
                        flags_.spring ? tendon.stiffness : 0, flags_.damper ? tendon.damping : 0,
                        low, high, spatial && low == 0 && high > 0,
                        plan_range(tendon.actuator_force_range)});
  }
}

PlanSum Planner::transmission(const Actuator& actuator) {
  if (actuator.target_type == ObjectType::kSite) return site_sum(actuator);
  std::vector<PlanTerm> terms;
  if (actuator.target_type == ObjectType::kTendon) {
    PlanSum sum = tendons_[actuator.target].sum;
    sum.gear = actuator.gear[0];
    if (sum.measured >= 0) return sum;
    for (const PlanTerm& term : sum.terms)
      terms.push_back({term.dof, term.qpos, term.coefficient.wide * actuator.gear[0]});
  } else {
    const Joint& joint = model_.joints[actuator.target];
    const int dofs = joint.type == JointType::kFree ? 6 : joint.type == JointType::kBall ? 3 : 1;
    for (int i = 0; i < dofs; ++i) {
      if (actuator.gear[i] == 0) continue;
      terms.push_back({joint.dof_address + i, joint.qpos_address + i, actuator.gear[i]});
    }
  }
  return sum_of(std::move(terms));
}

void Planner::plan_activation(int index) {
  const Actuator& actuator = model_.actuators[index];
  const double time = std::max(1e-15, actuator.time_constants[0]);
  const double timestep = model_.options.timestep;
  const double step =
      actuator.dynamics == Dynamics::kFilterExact ? -time * std::expm1(-timestep / time) : timestep;
  activations_.push_back({index, actuator.dynamics, actuator.acts_early, time,
                          actuator.time_constants[1], actuator.time_constants[2],
                          actuator.enabled && flags_.actuation ? step : 0,
                          plan_range(flags_.actuation ? actuator.act_range : Range{})});
}

void Planner::plan_actuators() {
  for (int index = 0; index < plan_.nu; ++index) {
    const Actuator& actuator = model_.actuators[index];
    PlanActuator& planned = actuators_.emplace_back();
    planned.sum = transmission(actuator);
    if (actuator.target_type == ObjectType::kTendon) planned.tendon = actuator.target;
    if (is_muscle(actuator)) planned.muscle = plan_.muscles++;
    if (actuator.dynamics != Dynamics::kNone) plan_activation(index);
    if (is_muscle(actuator) || actuator.dynamics != Dynamics::kNone || planned.sum.measured >= 0)
      plan_.plain_actuators = false;
    const bool servo = actuator.gain == Vector3{-actuator.bias[1], 0, 0} && actuator.bias[1] != 0;
    if (servo && actuator.reference_site >= 0 && turns_only(actuator)) {
      planned.period =
          2 * std::numbers::pi * std::hypot(actuator.gear[3], actuator.gear[4], actuator.gear[5]);
    }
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
