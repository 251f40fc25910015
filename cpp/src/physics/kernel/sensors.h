// MuJoCo's sensors. They run after the solver, orient_links and all of bodies.h.
#pragma once

#include "physics/kernel/contact_sensors.h"
#include "physics/kernel/rangefinders.h"

namespace ABREAST_LANES {

// A frame that a sensor reads. With no object, it is the world's.
struct Sensed {
  Vec3 position;
  Mat3 axes;
  Motion velocity;
};

inline Sensed sensed(const Workspace& w, const PlanObject& object) {
  const Vec3 position = object.type == ObjectType::kBody ? w.bodies[object.body].center
                                                         : position_of(w, object.frame);
  return {position, rotation_of(w, object.frame), velocity_at(w, object.frame.link, position)};
}

// The sensors whose reading is a vector of one frame, perhaps seen from another.
inline Vec3 sense_frame(const Workspace& w, const PlanSensor& sensor) {
  const Sensed at = sensed(w, sensor.object);
  const Sensed from = sensed(w, sensor.reference);
  const Vec3 offset = at.position - from.position;
  const Motion relative = at.velocity - carry(from.velocity, offset);
  const Motion acceleration = acceleration_at(w, sensor.object.frame.link, at.position);
  switch (sensor.type) {
    case SensorType::kAccelerometer:
      return into(at.axes, acceleration.linear);
    case SensorType::kVelocimeter:
      return into(at.axes, at.velocity.linear);
    case SensorType::kGyro:
      return into(at.axes, at.velocity.angular);
    case SensorType::kForce:
      return into(at.axes, wrench_from_parent(w, sensor.object.body, at.position).force);
    case SensorType::kTorque:
      return into(at.axes, wrench_from_parent(w, sensor.object.body, at.position).torque);
    case SensorType::kMagnetometer:
      return into(at.axes, vec3(w.plan->magnetic));
    case SensorType::kFramePos:
      return into(from.axes, offset);
    case SensorType::kFrameXAxis:
      return into(from.axes, at.axes.x);
    case SensorType::kFrameYAxis:
      return into(from.axes, at.axes.y);
    case SensorType::kFrameZAxis:
      return into(from.axes, at.axes.z);
    case SensorType::kFrameLinVel:
      return into(from.axes, relative.linear);
    case SensorType::kFrameAngVel:
      return into(from.axes, relative.angular);
    case SensorType::kFrameLinAcc:
      return acceleration.linear;
    default:
      return acceleration.angular;
  }
}

// Distance, speed and force are positive away from the limit, and zero while it is not reached.
inline Real sense_limit(const Workspace& w, const PlanSensor& sensor) {
  Real reading = 0;
  Mask read{};
  for (const PlanLimit& limit : w.plan->limits) {
    if (limit.carrier == Carrier::kTendon || limit.index != sensor.object.index) continue;
    const Coordinate at = coordinate(w, limit.carrier, limit.index);
    const Real error = overshoot(limit, at.position);
    Real value = sensor.type == SensorType::kJointLimitPos ? error : at.velocity;
    const bool simple = limit.carrier == Carrier::kJoint;
    const Row* rows = simple ? w.joint_rows : w.coupling_rows;
    for (int i = 0; i < (simple ? w.joint_row_count : w.coupling_row_count); ++i) {
      if (sensor.type == SensorType::kJointLimitFrc && rows[i].warm_start == limit.warm_start) {
        value = rows[i].trial.force[0];
      }
    }
    reading = select(~read & (abs(error) > 0), select(error < 0, value, -value), reading);
    read |= abs(error) > 0;
  }
  return reading;
}

inline Real sense_scalar(Workspace& w, const PlanSensor& sensor) {
  const Plan& plan = *w.plan;
  const int index = sensor.object.index;
  switch (sensor.type) {
    case SensorType::kTouch:
      return sense_touch(w, sensor.object);
    case SensorType::kJointPos:
      return w.qpos[plan.links[index].qpos];
    case SensorType::kJointVel:
      return w.qvel[index];
    case SensorType::kTendonPos:
      return w.tendon_length[index];
    case SensorType::kTendonVel:
      return w.tendon_velocity[index];
    case SensorType::kActuatorPos:
      return length_of(w, plan.actuators[index].sum);
    case SensorType::kActuatorVel:
      return plan.actuation ? rate_of(w, plan.actuators[index].sum, w.qvel) : 0;
    case SensorType::kActuatorFrc:
      return w.actuator_force[index];
    case SensorType::kJointActuatorFrc:
      return w.qfrc_actuator[index];
    case SensorType::kTendonActuatorFrc: {
      Real total = 0;
      for (int i = 0; i < plan.nu; ++i) {
        if (plan.actuators[i].tendon == index) total += w.actuator_force[i];
      }
      return total;
    }
    case SensorType::kRangefinder:
      return sense_range(w, sensor.object);
    case SensorType::kClock:
      return narrow(w.time);
    default:
      return sense_limit(w, sensor);
  }
}

inline void sense(Workspace& w, const PlanSensor& sensor, Real* out) {
  const int index = sensor.object.index;
  const auto put_quat = [&](const Quat& q) {
    out[0] = q.w;
    store(out + 1, q.v);
  };
  switch (sensor.type) {
    case SensorType::kContact:
      return sense_contacts(w, sensor, out);
    case SensorType::kBallQuat:
      return put_quat(normalized(quat(w.qpos + w.plan->links[index].qpos)));
    case SensorType::kFrameQuat:
      return put_quat(conjugate(orientation_of(w, sensor.reference.frame)) *
                      orientation_of(w, sensor.object.frame));
    case SensorType::kBallAngVel:
      return store(out, vec3(w.qvel + index));
    case SensorType::kSubtreeCom:
      return store(out, w.bodies[index].subtree_center - w.frames[w.plan->world].position);
    case SensorType::kSubtreeLinVel:
      return store(out, subtree_velocity(w, index));
    case SensorType::kSubtreeAngMom:
      return store(out, subtree_angular_momentum(w, index));
    default:
      if (sensor.size == 3) return store(out, sense_frame(w, sensor));
      *out = sense_scalar(w, sensor);
  }
}

inline void read_sensors(Workspace& w) {
  for (const PlanSensor& sensor : w.plan->sensors) {
    Real* out = w.sensordata + sensor.address;
    sense(w, sensor, out);
    if (sensor.cutoff.wide <= 0) continue;
    for (int i = 0; i < sensor.size; ++i)
      out[i] = clamp(out[i], -Real(sensor.cutoff), sensor.cutoff);
  }
}

}  // namespace ABREAST_LANES
