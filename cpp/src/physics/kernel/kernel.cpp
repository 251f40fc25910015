// The physics kernel's entry points. This file is compiled for each instruction set and precision.
#include "physics/kernel/integrators.h"

namespace ABREAST_LANES {
namespace {

std::size_t workspace_size(const Plan& plan) {
  Workspace unplaced;
  return lay_out(unplaced, plan, nullptr);
}

// All that is not set here starts at zero, and much of it stays so: the motion of fixed frames.
void prepare(void* memory, const Plan& plan, const double* parameters) {
  Workspace& w = *static_cast<Workspace*>(memory);
  lay_out(w, plan, static_cast<char*>(memory));
  w.plan = &plan;
  w.parameters = view_parameters(plan.parameters, w.parameter_numbers);
  for (int i = 0; i < plan.parameters.size; ++i) w.parameter_numbers[i] = parameters[i];
  for (w.nearby_count = 0; w.nearby_count < plan.pairs.size; ++w.nearby_count)
    w.nearby[w.nearby_count] = w.nearby_count;
  w.frames[plan.world].rotation = identity();
  for (int i = 0; i < plan.nv; ++i) {
    w.frames[i].rotation = identity();
    w.links[i].axis = vec3(plan.links[i].axis);
  }
}

// Mass at a distance r from its joints takes as many digits from the solve as m r^2 is larger than
// its own inertia I. That ratio shows as a joint's inverse weight times what the joint carries.
// At these bounds, float32's errors are about half of what docs/physics.md allows.
Mask is_lopsided(Workspace& w) {
  constexpr double kMostForShifts = 50;
  constexpr double kMostForTurns = 2000;
  const Plan& plan = *w.plan;
  Real* carried = w.joint_scratch;
  fill(carried, plan.nv, 0);
  Mask lopsided{};
  for (int i = plan.nv - 1; i >= 0; --i) {
    const PlanLink& joint = plan.links[i];
    const LinkParameters<Real>& link = w.parameters.links[i];
    carried[i] += link.mass;
    if (joint.parent < plan.nv) carried[joint.parent] += carried[i];
    if (joint.kind == LinkKind::kShift) {
      lopsided |= link.invweight * carried[i] > kMostForShifts;
    } else if (turns(joint)) {
      const Real trace = link.inertia[0] + link.inertia[1] + link.inertia[2];
      lopsided |= link.invweight * trace > 3 * kMostForTurns;
    }
  }
  return lopsided;
}

Undone step(void* memory, const BatchArrays& batch, Block block, int steps,
            const Readouts* readouts) {
  [[maybe_unused]] const RoundingScope rounding;
  Workspace& w = *static_cast<Workspace*>(memory);
  load_block(w, batch, block);
  if (kSingle) {
    w.too_stiff = is_lopsided(w);
    if (!any(~w.too_stiff)) return store_block(w, batch, block);
  }
  static constexpr Probe kNoProbe{};
  const bool probed = readouts != nullptr && readouts->probe != nullptr;
  const Probe& probe = probed ? *readouts->probe : kNoProbe;
  // Before the last step, only the gauges that are summed need be measured.
  Probe summing = probe;
  summing.gauges.size = probe.summed_gauges;
  const Readouts sums{{}, {}, &summing};
  const Readouts* between = probe.summed_gauges > 0 ? &sums : nullptr;
  for (int i = 1; i <= steps; ++i) {
    const ProbedStep probing(w, probe, i);
    take_step(w, i == steps || probing.samples_gauges() ? readouts : between);
    probing.record();
  }
  return store_block(w, batch, block);
}

void forward(void* memory, const BatchArrays& batch, Block block, const Readouts& readouts) {
  [[maybe_unused]] const RoundingScope rounding;
  Workspace& w = *static_cast<Workspace*>(memory);
  load_block(w, batch, block);
  move_links(w);
  compute_forces(w);
  if (needs_constraints(readouts)) constrain(w);
  write_readouts(w, readouts);
}

}  // namespace

static_assert(kLanes <= kMaxLanes);
constinit const Kernel kPhysics{kLanes, workspace_size, prepare, step, forward};

}  // namespace ABREAST_LANES
