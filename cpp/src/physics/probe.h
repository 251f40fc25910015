// What a task exchanges with the kernel within one call: controls that change between two steps,
// and measurements that are taken at, between or over the steps. It is plain data, on lanes.
#pragma once

#include "physics/kernel.h"

namespace abreast {

// One number for each environment of a block.
struct alignas(64) LaneRow {
  double lanes[kMaxLanes];
};

// One quantity to measure. Its members `row` count rows of the probe, and are -1 if not wanted.
struct Gauge {
  enum Kind {
    kPosition,      // three rows: of `frame`, in the world
    kVelocity,      // three: likewise
    kAcceleration,  // three: as an accelerometer feels it, in `frame`
    kContactForce,  // three: the net force on the geoms of `members`, in the world
    kInContact,     // 1 if that force is beyond the probe's least, else 0
    kContactCount,  // the points on those geoms that push beyond the least force
    kEffort,        // what the actuators apply at `dof`
  };
  [[gnu::always_inline]] int size() const { return kind <= kContactForce ? 3 : 1; }

  Kind kind;
  PlanFrame frame{};
  const unsigned char* members = nullptr;  // 1 or 0 for each of the model's geoms
  int dof = 0;
  int row = 0;          // its value in the last evaluation of the dynamics
  int sample_row = -1;  // in that of the step which the environment samples
  int sum_row = -1;     // its sum over all steps of the call
};

// One thread's. Environments are known by their rows of the readouts, and steps count from 1.
struct Probe {
  LaneRow* rows = nullptr;
  Table<Gauge> gauges;
  double least_force = 0;
  bool samples_gauges = false;
  int summed_gauges = 0;  // They are the first ones.

  // If these are not -1, an environment has the controls from `early_ctrl` on for as many steps as
  // the row `early_steps` says, and then those from `late_ctrl` on.
  int early_steps = -1, early_ctrl = -1, late_ctrl = -1;
  // With those, each actuator may have three rows from this one on: half of its gears' backlash,
  // its stall force, and by how much that falls for each unit of speed. It must drive one joint.
  int motors = -1;
  // Likewise, its qpos and qvel are copied after the step that the row `sample_step` names.
  int sample_step = -1, sampled_qpos = -1, sampled_qvel = -1;

  // The engine's own.
  int repeated_step = 0;  // if not 0, some environments are taking this one step again
};

}  // namespace abreast
