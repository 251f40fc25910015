// Writes the derived quantities that the caller asked for, and computes no others.
#pragma once

#include "physics/kernel/probing.h"
#include "physics/kernel/sensors.h"

namespace ABREAST_LANES {

// Appends values to each environment's row of one readout.
class Writer {
 public:
  Writer(const Workspace& w, const Readouts& readouts, Readout which)
      : w_(w), next_(readouts.rows[which]), stride_(readouts.stride[which]) {}

  explicit operator bool() const { return next_ != nullptr; }

  // Adding zero turns -0 into 0, as in scatter_lane.
  void put(const Wide& value) {
    const Wide clean = value + 0.0;
    for (int lane = 0; lane < w_.lane_count; ++lane) row(lane)[0] = clean.lanes[lane];
    ++next_;
  }
  void put(const Real* values, int count) {
    for (int lane = 0; lane < w_.lane_count; ++lane) {
      scatter_lane(values, lane, row(lane), count);
    }
    next_ += count;
  }
  void put(const Vec3& a, const Vec3& b) {
    const Real values[] = {a.x, a.y, a.z, b.x, b.y, b.z};
    put(values, 6);
  }
  // By rows, as MuJoCo stores a rotation.
  void put(const Mat3& m) {
    const Real values[] = {m.x.x, m.y.x, m.z.x, m.x.y, m.y.y, m.z.y, m.x.z, m.y.z, m.z.z};
    put(values, 9);
  }
  void put_position(const Vec3& point) {
    put(w_.origin.x + widen(point.x));
    put(w_.origin.y + widen(point.y));
    put(w_.origin.z + widen(point.z));
  }

 private:
  double* row(int lane) const { return next_ + w_.readout_rows[lane] * stride_; }

  const Workspace& w_;
  double* next_;
  std::size_t stride_;
};

inline bool needs_constraints(const Readouts& readouts) {
  for (int which = kQacc; which < kReadoutCount; ++which) {
    if (readouts.rows[which] != nullptr) return true;
  }
  return readouts.probe != nullptr;
}

// MuJoCo's cinert, cvel and cfrc_ext are about the centre of mass of the body's whole tree.
inline void write_body(Workspace& w, int index, Writer& cinert, Writer& cvel, Writer& cfrc_ext) {
  const PlanBody& plan_body = w.plan->bodies[index];
  const BodyState& body = w.bodies[index];
  const Vec3& tree_center = w.bodies[plan_body.root].subtree_center;
  const Vec3 offset = body.center - tree_center;
  if (cinert) {
    const Real mass = w.parameters.bodies[index].mass;
    const Vec3 moment = offset * mass;
    const Real polar = dot(moment, offset);
    const Sym3 s = add_outer(body.inertia, -moment, offset);
    const Real values[] = {s.xx + polar, s.yy + polar, s.zz + polar, s.xy,     s.xz,
                           s.yz,         moment.x,     moment.y,     moment.z, mass};
    cinert.put(values, 10);
  }
  if (cvel) {
    const Motion velocity = velocity_at(w, plan_body.frame.link, tree_center);
    cvel.put(velocity.angular, velocity.linear);
  }
  if (cfrc_ext) {
    const Wrench wrench = carry_back(body.external, offset);
    cfrc_ext.put(wrench.torque, wrench.force);
  }
}

inline void write_constraint_forces(Workspace& w, Writer& writer) {
  const int nv = w.plan->nv;
  Real* qfrc = w.joint_scratch;
  fill(qfrc, nv, 0);
  add_row_forces(w, qfrc);
  for (int i = 0; i < w.contact_point_count; ++i) {
    const ContactPoint& contact_point = w.contact_points[i];
    const GeomPair e = geom_pair(w, contact_point.pair);
    const Vec3 point = select(contact_point.pushing, contact_point.position, {});
    add_joint_forces(w, e.geom1.frame.link, point, -world_wrench(contact_point), qfrc);
    add_joint_forces(w, e.geom2.frame.link, point, world_wrench(contact_point), qfrc);
  }
  writer.put(qfrc, nv);
}

inline void write_dof_motions(const Workspace& w, Writer& cdof) {
  // A body's links are those after the previous body's, up to its own.
  int dof = 0;
  for (const PlanBody& body : w.plan->bodies) {
    for (; dof <= body.frame.link && body.frame.link < w.plan->nv; ++dof) {
      const Motion motion = unit_motion(w, dof, w.bodies[body.root].subtree_center);
      cdof.put(motion.angular, motion.linear);
    }
  }
}

inline Real count_contacts(const Workspace& w) {
  Real count = 0;
  for (int i = 0; i < w.contact_point_count; ++i) count += select(w.contact_points[i].seen, 1, 0);
  return count;
}

// Each lane lists only its own contact points. See kContactWidth.
inline void write_contacts(Workspace& w, double* rows, std::size_t stride) {
  std::size_t used[kLanes] = {};
  for (int i = 0; i < w.contact_point_count; ++i) {
    const ContactPoint& contact_point = w.contact_points[i];
    const GeomPair e = geom_pair(w, contact_point.pair);
    const Wrench wrench = select(contact_point.pushing, contact_point.wrench, {});
    Real values[kContactWidth] = {static_cast<double>(e.geom1.index),
                                  static_cast<double>(e.geom2.index), contact_point.distance};
    store(values + 3, contact_point.position - w.frames[w.plan->world].position);
    store(values + 6, contact_point.normal);
    store(values + 9, contact_point.tangent);
    store(values + 12, cross(contact_point.normal, contact_point.tangent));
    store(values + 15, wrench.force);
    store(values + 18, wrench.torque);
    for (int lane = 0; lane < w.lane_count; ++lane) {
      if (!holds(contact_point.seen, lane) || used[lane] + kContactWidth > stride) continue;
      scatter_lane(values, lane, rows + w.readout_rows[lane] * stride + used[lane], kContactWidth);
      used[lane] += kContactWidth;
    }
  }
}

inline void write_frames(const Workspace& w, const Table<PlanFrame>& frames, Writer positions,
                         Writer rotations) {
  for (int i = 0; positions && i < frames.size; ++i)
    positions.put_position(position_of(w, frames[i]));
  for (int i = 0; rotations && i < frames.size; ++i) rotations.put(rotation_of(w, frames[i]));
}

inline void write_poses(Workspace& w, const Readouts& readouts) {
  const Plan& plan = *w.plan;
  if (Writer xpos(w, readouts, kXpos); xpos) {
    for (const PlanBody& body : plan.bodies) xpos.put_position(position_of(w, body.frame));
  }
  if (Writer center(w, readouts, kCenterOfMass); center)
    center.put_position(w.bodies[0].subtree_center);
  if (Writer centers(w, readouts, kSubtreeCom); centers) {
    for (int i = 0; i < plan.bodies.size; ++i) centers.put_position(w.bodies[i].subtree_center);
  }
  if (Writer xipos(w, readouts, kXipos); xipos) {
    for (int i = 0; i < plan.bodies.size; ++i) xipos.put_position(center_of_mass(w, i));
  }
  if (Writer xmat(w, readouts, kXmat); xmat) {
    for (const PlanBody& body : plan.bodies) xmat.put(rotation_of(w, body.frame));
  }
  write_frames(w, plan.sites, {w, readouts, kSiteXpos}, {w, readouts, kSiteXmat});
  write_frames(w, plan.geom_frames, {w, readouts, kGeomXpos}, {w, readouts, kGeomXmat});
  if (Writer xquat(w, readouts, kXquat); xquat) {
    for (const PlanBody& body : plan.bodies) {
      const Quat q = orientation_of(w, body.frame);
      const Real values[] = {q.w, q.v.x, q.v.y, q.v.z};
      xquat.put(values, 4);
    }
  }
}

inline void write_readouts(Workspace& w, const Readouts& readouts) {
  if (readouts.probe != nullptr) return write_probe(w, *readouts.probe);
  const Plan& plan = *w.plan;
  const auto wanted = [&](Readout which) { return readouts.rows[which] != nullptr; };
  const auto copy = [&](Readout which, const Real* values, int count) {
    if (wanted(which)) Writer(w, readouts, which).put(values, count);
  };
  const bool sensors = wanted(kSensorData) && plan.sensors.size > 0;
  const bool wrenches = sensors || wanted(kCfrcExt);
  const bool bodies = wrenches || wanted(kCinert) || wanted(kCvel) || wanted(kCenterOfMass) ||
                      wanted(kSubtreeCom) || wanted(kCdof);
  if (sensors || wanted(kXquat)) orient_links(w);
  if (bodies) place_bodies(w);
  if (wrenches || wanted(kQfrcConstraint) || wanted(kContacts)) unpack_contact_forces(w);
  if (wrenches) sum_external_wrenches(w);
  if (sensors) read_sensors(w);

  write_poses(w, readouts);
  Writer cinert(w, readouts, kCinert);
  Writer cvel(w, readouts, kCvel);
  Writer cfrc_ext(w, readouts, kCfrcExt);
  for (int i = 0; (cinert || cvel || cfrc_ext) && i < plan.bodies.size; ++i)
    write_body(w, i, cinert, cvel, cfrc_ext);
  if (Writer writer(w, readouts, kQfrcConstraint); writer) write_constraint_forces(w, writer);
  if (Writer cdof(w, readouts, kCdof); cdof) write_dof_motions(w, cdof);
  if (wanted(kContactCount)) Writer(w, readouts, kContactCount).put(widen(count_contacts(w)));
  if (wanted(kContacts)) write_contacts(w, readouts.rows[kContacts], readouts.stride[kContacts]);
  copy(kTendonLength, w.tendon_length, plan.tendons.size);
  copy(kTendonVelocity, w.tendon_velocity, plan.tendons.size);
  copy(kActuatorForce, w.actuator_force, plan.nu);
  copy(kQfrcActuator, w.qfrc_actuator, plan.nv);
  copy(kQacc, w.qacc, plan.nv);
  copy(kSensorData, w.sensordata, plan.nsensordata);
}

}  // namespace ABREAST_LANES
