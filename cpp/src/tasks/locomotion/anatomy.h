// Where the parts that the settings name are in the model.
#pragma once

#include "abreast/locomotion.h"
#include "model/data.h"
#include "physics/probe.h"

namespace abreast::locomotion {

// These throw std::invalid_argument.
void require(bool holds, const std::string& complaint);
const Joint& scalar_joint(const ModelData& model, const std::string& name);

struct Anatomy {
  Anatomy(const ModelData& model, const LocomotionSettings& settings);

  PlanFrame imu_frame(const Plan& plan) const;
  std::vector<PlanFrame> foot_frames(const Plan& plan) const;

  int base = 0;  // a body
  int base_qpos = 0, base_dof = 0;
  std::size_t dof_count;  // of the whole model
  std::vector<int> joint_qpos, joint_dofs;
  std::vector<int> roles;       // Probe's, of each geom
  std::vector<int> foot_geoms;  // the one whose centre is the foot's point
  int imu_body = 0, imu_site = -1;
  Quaternion imu_rotation{1, 0, 0, 0};  // in the base's frame
  std::vector<double> standing;         // a qpos, at the origin

 private:
  void find_imu(const ModelData& model, const std::string& name);
  void add_foot(const ModelData& model, const std::string& name);
  std::vector<int> geoms_called(const ModelData& model, const std::string& name) const;
};

}  // namespace abreast::locomotion
