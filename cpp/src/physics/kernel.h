// The boundary between baseline code and the physics kernel. Only plain data crosses it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "physics/plan/plan.h"

namespace abreast {

// The most environments that any kernel steps at once.
inline constexpr int kMaxLanes = 16;

// A set of lanes has a bit for each. Always inlined, as kernels share no code with the rest.
[[gnu::always_inline]] constexpr unsigned lane_bit(int lane) {
  return 1U << static_cast<unsigned>(lane);
}

// MuJoCo's bound on every number of a sound state.
inline constexpr double kLargestSound = 1e10;

// Bits of an environment's status.
enum Fault : std::uint32_t {
  kDiverged = 1,  // a step gave a number that is not finite or is beyond 1e10, and was undone
  kTooManyContacts = 2,  // some were left out
  kSolverStalled = 4,    // the constraint forces did not converge
};

// The batch, with a row per environment. The applied forces are null while nobody has used them.
struct BatchArrays {
  double* qpos;
  double* qvel;
  double* act;
  double* time;
  std::int32_t* warm_start;
  std::uint32_t* status;
  const double* ctrl;
  const double* qfrc_applied;
  const double* xfrc_applied;
  const double* mocap_pos;
  const double* mocap_quat;
  // The parameters that differ between environments: their indices, and a row of values for each.
  const int* varying;
  int varying_count;
  const double* varying_values;
  const float* narrow_values;  // the same: half as much for a float32 kernel to read
};

// The derived quantities that a kernel can write. They have MuJoCo's meanings and shapes.
enum Readout : int {
  kXpos,
  kXquat,
  kXmat,
  kXipos,
  kCenterOfMass,  // of all bodies
  kSubtreeCom,
  kSiteXpos,
  kSiteXmat,
  kGeomXpos,
  kGeomXmat,
  kCinert,
  kCvel,
  kCdof,
  kTendonLength,
  kTendonVelocity,
  kActuatorForce,
  kQfrcActuator,
  kQacc,  // from here on they need the constraint forces
  kQfrcConstraint,
  kCfrcExt,
  kSensorData,
  kContactCount,
  kContacts,  // as many as fit in the stride
  kReadoutCount,
};

// The numbers of a contact: two geoms, the distance, the position, the frame and the wrench.
inline constexpr int kContactWidth = 2 + 1 + 3 + 9 + 6;

struct Probe;

// Where to write them: row i is at rows[readout] + i stride[readout].
// Null if not wanted.
struct Readouts {
  double* rows[kReadoutCount];
  std::size_t stride[kReadoutCount];
  Probe* probe;  // in place of the rows
};

// Up to `lanes` environments, in any order.
struct Block {
  const int* envs;
  int count;
  const int* readout_rows =
      nullptr;  // each one's row of the readouts; null: its place in the block
};

// A bit for each environment of a block that was left as it was.
struct Undone {
  unsigned diverged;
  unsigned too_stiff;  // float32 is not accurate enough for one of its contacts
};

struct Kernel {
  int lanes;
  // A workspace is one thread's scratch: zeroed, aligned memory that `prepare` has laid out.
  std::size_t (*workspace_size)(const Plan&);
  void (*prepare)(void* workspace, const Plan&, const double* parameters);
  // Readouts come from the last evaluation of the dynamics, as in MuJoCo.
  Undone (*step)(void* workspace, const BatchArrays&, Block, int steps, const Readouts*);
  // Changes nothing in the batch.
  void (*forward)(void* workspace, const BatchArrays&, Block, const Readouts&);
};

#define ABREAST_DECLARE(target) \
  namespace target::f32 {       \
  extern const Kernel kPhysics; \
  }                             \
  namespace target::f64 {       \
  extern const Kernel kPhysics; \
  }
ABREAST_FOR_EACH_TARGET(ABREAST_DECLARE)
ABREAST_DECLARE(narrowfma)
#undef ABREAST_DECLARE

}  // namespace abreast
