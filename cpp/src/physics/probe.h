// What a task with an IMU and feet exchanges with the kernel within one call: controls that change
// between two steps, and readings taken between two steps. Plain data, as for all of the kernel.
#pragma once

#include "physics/kernel.h"

namespace abreast {

// One number for each environment of a block.
struct alignas(64) LaneRow {
  double lanes[kMaxLanes];
};

// One thread's. Environments are known by their rows of the readouts, and steps count from 1.
struct Probe {
  // What a geom is, unless it belongs to a foot: then its role is the foot's number.
  enum Role : int { kScenery = -1, kBody = -2, kFragile = -3 };

  // The rows of `seen`. After them come each actuator's force, and then the feet.
  enum Row : int {
    kAcceleration = 0,  // as an accelerometer at `imu` feels it, in that frame
    kBodyContacts = 3,  // contact points on kBody and kFragile geoms that push beyond `least_force`
    kFragileContacts = 4,
    kEfforts = 5,
  };
  // A foot's rows: the size of its net contact force, and its frame's motion in the world.
  enum FootRow : int { kForce = 0, kPosition = 1, kVelocity = 4, kFootRows = 7 };

  PlanFrame imu;
  Table<PlanFrame> feet;
  Table<int> roles;  // by the model's geoms
  double least_force = 0;
  bool samples_forces = false;

  // An environment has `early_ctrl` for its first `early_steps` steps, and then its own ctrl.
  int early_steps[kMaxLanes] = {};
  const double* early_ctrl[kMaxLanes] = {};

  // After step `sample_step`, unless that is 0, `sample` takes qpos and qvel and, with
  // `samples_forces`, that step's acceleration, actuator forces and foot forces.
  int sample_step[kMaxLanes] = {};
  double* sample[kMaxLanes] = {};

  // From the last evaluation of the dynamics.
  LaneRow* seen = nullptr;

  // The engine's own.
  int repeated_step = 0;  // if not 0, some environments are taking this one step again
};

}  // namespace abreast
