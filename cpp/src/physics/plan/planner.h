// Builds a Plan from a model, and owns its tables.
#pragma once

#include <deque>
#include <set>
#include <span>
#include <vector>

#include "model/data.h"
#include "physics/narrow/shape_set.h"
#include "physics/plan/plan.h"

namespace abreast {

class Planner {
 public:
  // The model must outlive the planner.
  explicit Planner(const ModelData& model);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;

  const Plan& plan() const { return plan_; }

  // Lets every joint have dry friction, whatever the file said.
  void use_all_frictions();
  // Lets the shape differ between environments, in those of the kernel's parameters that `varying`
  // lists in order. Returns whether that changes how some pair of geoms is culled.
  bool vary_shape(std::span<const int> varying);
  // Made on first use.
  const RayScene& ray_scene();

 private:
  // In tree.cpp.
  void plan_links();
  void plan_joint(const Joint& joint, const Pose& body, int parent);
  void plan_link(LinkKind kind, int parent, int qpos, const Pose& pose, const Vector3& axis);
  void mark_branches();
  void find_plane();
  void plan_bodies();
  PlanFrame frame_on(int body, const Pose& pose) const;

  // In forces.cpp.
  PlanSum sum_of(std::vector<PlanTerm> terms);
  PlanSum joint_sum(int joint);
  void add_joints_between(int body1, int body2, std::set<int>& dofs) const;
  PlanSum measured_sum(const std::set<int>& dofs, PlanMeasure measure);
  PlanSum path_sum(const Tendon& tendon);
  PlanSum site_sum(const Actuator& actuator);
  PlanSum transmission(const Actuator& actuator);
  void plan_activation(int index);
  void plan_tendons();
  void plan_actuators();

  // In constraints.cpp.
  PlanSoftness softness(const Softness& softness) const;
  void plan_limit(Carrier carrier, int index, Range range, double margin, const Softness& law);
  void plan_limits();
  void plan_frictions();
  void plan_equalities();

  // In contacts.cpp.
  int plan_geom(int index);
  void plan_clusters();
  void plan_pairs();
  void plan_groups();

  // In scenery.cpp.
  void mark_scenery();
  void plan_scenery();

  // In planner.cpp.
  PlanObject object(ObjectType type, int index) const;
  void plan_sensors();

  const ModelData& model_;
  const Flags& flags_;
  Plan plan_;
  ShapeSet shapes_;
  std::vector<Pose> body_poses_;  // in the world, at qpos0
  std::vector<Pose> link_poses_;  // likewise
  std::vector<int> body_links_;
  std::vector<int> geom_entries_;  // each of the model's geoms in geoms_, or -1
  std::vector<PlanLink> links_;
  std::vector<int> rooted_links_;
  std::vector<PlanChain> chains_;
  std::vector<PlanBall> balls_;
  std::vector<int> lone_bodies_;
  std::vector<PlanBody> bodies_;
  std::vector<PlanFrame> sites_;
  std::vector<PlanFrame> geom_frames_;
  std::deque<std::vector<PlanTerm>> terms_;
  std::vector<PlanTendon> tendons_;
  std::vector<PlanActuator> actuators_;
  std::vector<PlanActivation> activations_;
  std::deque<std::vector<PlanStretch>> paths_;
  std::vector<PlanMeasure> measures_;
  std::vector<PlanJointDrive> drives_;
  std::vector<PlanLimit> limits_;
  std::vector<PlanFriction> frictions_;
  std::vector<PlanEquality> equalities_;
  std::vector<PlanGeom> geoms_;
  std::vector<PlanCull> culls_;
  std::vector<PlanPair> pairs_;
  std::vector<PlanScenery> scenery_;
  std::vector<std::vector<int>> scenery_pairs_;  // for each of geoms_
  std::vector<int> loose_geoms_, loose_pairs_;
  std::vector<PlanGroup> groups_;
  std::vector<PlanSensor> sensors_;
  std::vector<PlanRayTarget> ray_targets_;
  std::shared_ptr<const RayScene> ray_scene_;
};

template <class T>
Table<T> table_of(const std::vector<T>& values) {
  return {values.data(), static_cast<int>(values.size())};
}

inline void assign(Constant* constants, std::span<const double> values) {
  for (const double value : values) *constants++ = value;
}

inline PlanRange plan_range(const Range& range) { return {range.limited(), range.low, range.high}; }

}  // namespace abreast
