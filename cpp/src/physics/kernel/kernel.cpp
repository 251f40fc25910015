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

Undone step(void* memory, const BatchArrays& batch, Block block, int steps,
            const Readouts* readouts) {
  [[maybe_unused]] const RoundingScope rounding;
  Workspace& w = *static_cast<Workspace*>(memory);
  load_block(w, batch, block);
  const Probe* probe = readouts == nullptr ? nullptr : readouts->probe;
  for (int i = 1; i <= steps; ++i) {
    const bool samples = probe != nullptr && begin_probed_step(w, *probe, batch, block, i);
    take_step(w, i == steps || (samples && probe->samples_forces) ? readouts : nullptr);
    if (samples) take_samples(w, *probe, i);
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
