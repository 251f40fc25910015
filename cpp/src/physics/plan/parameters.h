// The numbers that may differ between environments, in the form that the kernel uses. They lie in
// one flat array, which baseline code fills with T = double and the kernel reads with T = Real.
#pragma once

#include "physics/plan/plan.h"

namespace abreast {

// The mass of all the bodies on a link, in its frame and about its anchor, and its joint's numbers.
template <class T>
struct LinkParameters {
  T mass, moment[3], inertia[6];
  T armature, damping, stiffness, frictionloss, invweight;
};

// In its link's frame; the inertia is about the centre of mass.
template <class T>
struct BodyParameters {
  T mass, center[3], inertia[6];
  T invweight;
};

// A fluid's resistance along and about a body's principal axes.
template <class T>
struct DragParameters {
  T quadratic_force[3], quadratic_torque[3], viscous_force, viscous_torque;
};

template <class T>
struct ActuatorParameters {
  T gain[3], bias[3], low, high;
};

// A muscle's fibres have the length offset + per_optimal_length * (the actuator's length).
template <class T>
struct MuscleCurve {
  T peak, offset, per_optimal_length, per_top_speed, shortest, longest, most_passive, most_active;
};

template <class T>
struct MuscleParameters {
  MuscleCurve<T> gain, bias;  // with no peak where the actuator has an affine one instead
};

// Two sliding coefficients, one spinning and two rolling: of each geom, then of each explicit pair.
template <class T>
struct FrictionParameters {
  T coefficient[5];
};

template <class T>
struct EqualityParameters {
  T invweight, angular_invweight;
  T rest[2];  // of two joints or tendons: their positions at qpos0
};

// The size, and a capsule that holds the geom. A height field's radius is its greatest height, and
// a mesh has its MeshBounds.
template <class T>
struct GeomParameters {
  T half_length, radius, size[3];
};

// How far body_pos and qpos0 have moved things from where the plan has them. The kernel reads these
// only if Plan::shifted.
template <class T>
struct LinkShift {
  T offset[3];  // of the anchor, in the parent's frame
  T reference;
};

template <class T>
struct FrameShift {
  T offset[3];  // in the link's frame
};

// Of the two frames of a connect or weld, beyond the shifts of their bodies.
template <class T>
struct TieShift {
  T offset[2][3];
  T turn[4];  // of the first, in its own axes: a quaternion less the identity
};

template <class T>
struct Parameters {
  T* gravity;  // three numbers
  LinkParameters<T>* links;
  BodyParameters<T>* bodies;
  DragParameters<T>* drags;  // one per body, if there is a fluid
  ActuatorParameters<T>* actuators;
  FrictionParameters<T>* frictions;
  T* tendon_invweights;
  EqualityParameters<T>* equalities;
  MuscleParameters<T>* muscles;
  GeomParameters<T>* geoms;  // of all the model's geoms
  LinkShift<T>* link_shifts;
  FrameShift<T>* body_shifts;
  TieShift<T>* tie_shifts;  // one for each equality
};

template <class T>
Parameters<T> view_parameters(const ParameterLayout& at, T* numbers) {
  return {numbers,
          reinterpret_cast<LinkParameters<T>*>(numbers + at.links),
          reinterpret_cast<BodyParameters<T>*>(numbers + at.bodies),
          reinterpret_cast<DragParameters<T>*>(numbers + at.drags),
          reinterpret_cast<ActuatorParameters<T>*>(numbers + at.actuators),
          reinterpret_cast<FrictionParameters<T>*>(numbers + at.frictions),
          numbers + at.tendons,
          reinterpret_cast<EqualityParameters<T>*>(numbers + at.equalities),
          reinterpret_cast<MuscleParameters<T>*>(numbers + at.muscles),
          reinterpret_cast<GeomParameters<T>*>(numbers + at.geoms),
          reinterpret_cast<LinkShift<T>*>(numbers + at.link_shifts),
          reinterpret_cast<FrameShift<T>*>(numbers + at.body_shifts),
          reinterpret_cast<TieShift<T>*>(numbers + at.tie_shifts)};
}

}  // namespace abreast
