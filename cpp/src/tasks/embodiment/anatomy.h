// Where the parts that the settings name are in the model.
#pragma once

#include "abreast/locomotion.h"
#include "model/data.h"

namespace abreast::tasks {

// These throw std::invalid_argument.
void require(bool holds, const std::string& complaint);
const Joint& scalar_joint(const ModelData& model, const std::string& name);
// Its own, or "joint" and its index if it has none.
std::string joint_name(const ModelData& model, int joint);

// 1 or 0 for each of the model's geoms.
using GeomSet = std::vector<unsigned char>;

struct Anatomy {
  Anatomy(const ModelData& model, const LocomotionSettings& settings);

  int root = 0;                       // the robot's body that is a child of the world
  int base_qpos = -1, base_dof = -1;  // of its free joint, if it has one
  std::vector<int> joint_qpos, joint_dofs;
  std::vector<GeomSet> feet;
  std::vector<int> foot_geoms;  // the one whose centre is the foot's point
  GeomSet robot_geoms;          // those that collide
  GeomSet body_geoms;           // all of them but the feet's
  GeomSet fragile_geoms;        // those of them whose contact ends an episode
  int imu_body = -1, imu_site = -1;

 private:
  void find_imu(const ModelData& model, const std::string& name);
  void add_foot(const ModelData& model, const std::string& name);
};

// Whether `body` is `ancestor`, or hangs from it with no joint in between.
bool is_fixed_to(const ModelData& model, int body, int ancestor);

}  // namespace abreast::tasks
