// The inverse of a model's mass matrix M at qpos0, in articulated-body form: building it and
// each query of a row take time linear in the number of degrees of freedom.
#pragma once

#include <array>
#include <memory_resource>
#include <span>
#include <vector>

#include "model/data.h"

namespace abreast {

class InverseInertia {
 public:
  explicit InverseInertia(const ModelData& model,
                          std::pmr::memory_resource* memory = std::pmr::new_delete_resource());

  // A degree of freedom that moves no mass of its own, or -1. If there is one, ask nothing else.
  int singular_dof() const { return singular_dof_; }

  // J M^-1 J' for one row J.
  double along(std::span<const double> jacobian) const;
  // The norm of M^-1 J'.
  double response(std::span<const double> jacobian) const;

  // A diagonal element of M^-1.
  double of_dof(int dof) const { return dofs_[dof].diagonal; }

  // The mean over three axes of J M^-1 J', for the body's centre of mass and for its rotation.
  std::array<double, 2> of_body(int body) const { return bodies_[body]; }

 private:
  // Spatial vectors are (angular, linear), in world axes about the origin of their tree's root.
  struct Axis {
    int parent = -1;
    std::array<double, 6> motion{};    // S
    std::array<double, 6> reaction{};  // I S / D, with I the articulated inertia
    double pivot = 0;                  // D = S' I S + armature
    double diagonal = 0;
  };

  // Where a body's mass is, and the last degree of freedom that moves it.
  struct Placement {
    Pose inertial;
    int dof = -1;
  };

  std::pmr::vector<Placement> place(const ModelData& model);
  void factorise(const ModelData& model, const std::pmr::vector<Placement>& placements);
  // What is left of joint forces at each joint, once those below it have given way.
  std::pmr::vector<double> pass_up(std::span<const double> forces) const;
  void find_diagonals(const std::pmr::vector<Placement>& placements);

  std::pmr::memory_resource* memory_;
  std::pmr::vector<Axis> dofs_;
  std::pmr::vector<std::array<double, 2>> bodies_;
  int singular_dof_ = -1;
};

}  // namespace abreast
