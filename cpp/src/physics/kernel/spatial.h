// Six-dimensional motions, forces and inertias. All are in world axes, about a stated point.
#pragma once

#include "physics/kernel/algebra.h"

namespace ABREAST_LANES {

// A velocity or an acceleration.
struct Motion {
  Vec3 angular, linear;
};

struct Wrench {
  Vec3 torque, force;
};

// The same motion about a point `offset` further on. For an acceleration, this leaves out the
// centripetal part, which belongs to the drift.
ABREAST_INLINE Motion carry(const Motion& m, const Vec3& offset) {
  return {m.angular, add_cross(m.linear, m.angular, offset)};
}
// The same wrench about a point `offset` further back.
ABREAST_INLINE Wrench carry_back(const Wrench& w, const Vec3& offset) {
  return {add_cross(w.torque, offset, w.force), w.force};
}
// The full acceleration of a point `offset` further on, on a body that spins.
ABREAST_INLINE Motion carry_spinning(const Motion& m, const Vec3& spin, const Vec3& offset) {
  return {m.angular, add_cross(carry(m, offset).linear, spin, cross(spin, offset))};
}

ABREAST_INLINE Real dot(const Wrench& w, const Motion& m) {
  return dot(w.torque, m.angular) + dot(w.force, m.linear);
}
ABREAST_INLINE Motion operator+(const Motion& a, const Motion& b) {
  return {a.angular + b.angular, a.linear + b.linear};
}
ABREAST_INLINE Motion operator-(const Motion& a, const Motion& b) {
  return {a.angular - b.angular, a.linear - b.linear};
}
ABREAST_INLINE Wrench operator+(const Wrench& a, const Wrench& b) {
  return {a.torque + b.torque, a.force + b.force};
}
ABREAST_INLINE Wrench operator-(const Wrench& a) { return {-a.torque, -a.force}; }
ABREAST_INLINE Wrench operator*(const Wrench& w, Real s) { return {w.torque * s, w.force * s}; }
// sum + w s
ABREAST_INLINE Wrench add_scaled(const Wrench& sum, const Wrench& w, Real s) {
  return {sum.torque + w.torque * s, sum.force + w.force * s};
}
ABREAST_INLINE Wrench select(Mask mask, const Wrench& yes, const Wrench& no) {
  return {select(mask, yes.torque, no.torque), select(mask, yes.force, no.force)};
}

// A subtree as its joint sees it. To accelerate it by (alpha, a) takes
//   torque = angular alpha + coupling a - load.torque
//   force  = coupling^T alpha + linear a - load.force
struct Articulated {
  Sym3 angular;
  Mat3 coupling;
  Sym3 linear;
  Wrench load;
};

ABREAST_INLINE Articulated operator+(const Articulated& a, const Articulated& b) {
  return {a.angular + b.angular,
          {a.coupling.x + b.coupling.x, a.coupling.y + b.coupling.y, a.coupling.z + b.coupling.z},
          a.linear + b.linear,
          a.load + b.load};
}

// The same in a plane, over (turning, and moving along each of the plane's two axes).
struct PlanarArticulated {
  Sym3 inertia;
  Vec3 load;
};

// Adds a b^T to the inertia. The caller's terms must be symmetric in their sum.
ABREAST_INLINE void add_outer(Articulated& body, const Wrench& a, const Wrench& b) {
  body.angular = add_outer(body.angular, a.torque, b.torque);
  body.coupling = add_outer(body.coupling, a.torque, b.force);
  body.linear = add_outer(body.linear, a.force, b.force);
}

// Adds a rigid body of this mass, first moment and rotational inertia.
ABREAST_INLINE void add_rigid(Articulated& body, Real mass, const Vec3& moment,
                              const Sym3& inertia) {
  body.angular = body.angular + inertia;
  body.coupling.x.y += moment.z;
  body.coupling.x.z -= moment.y;
  body.coupling.y.x -= moment.z;
  body.coupling.y.z += moment.x;
  body.coupling.z.x += moment.y;
  body.coupling.z.y -= moment.x;
  body.linear.xx += mass;
  body.linear.yy += mass;
  body.linear.zz += mass;
}

// The same subtree about a point `r` further back:
//   coupling' = coupling + [r]x linear,   angular' = angular + [r]x coupling^T - coupling' [r]x
ABREAST_INLINE Articulated carry_back(const Articulated& body, const Vec3& r) {
  const Mat3 linear = full(body.linear);
  const Mat3& b = body.coupling;
  const Mat3 c{add_cross(b.x, r, linear.x), add_cross(b.y, r, linear.y),
               add_cross(b.z, r, linear.z)};
  const Sym3& a = body.angular;
  return {{a.xx + r.y * (b.z.x + c.z.x) - r.z * (b.y.x + c.y.x),
           a.yy + r.z * (b.x.y + c.x.y) - r.x * (b.z.y + c.z.y),
           a.zz + r.x * (b.y.z + c.y.z) - r.y * (b.x.z + c.x.z),
           a.xy + r.y * b.z.y - r.z * b.y.y + r.z * c.x.x - r.x * c.z.x,
           a.xz + r.y * b.z.z - r.z * b.y.z + r.x * c.y.x - r.y * c.x.x,
           a.yz + r.z * b.x.z - r.x * b.z.z + r.x * c.y.y - r.y * c.x.y},
          c,
          body.linear,
          carry_back(body.load, r)};
}

// The wrench that gives a rigid body this acceleration while it spins, about a point fixed in it.
ABREAST_INLINE Wrench inertial_wrench(Real mass, const Vec3& moment, const Sym3& inertia,
                                      const Vec3& spin, const Motion& acceleration) {
  const Vec3 torque = add_cross(inertia * acceleration.angular, spin, inertia * spin);
  const Vec3 force = add_cross(acceleration.linear * mass, acceleration.angular, moment);
  return {add_cross(torque, moment, acceleration.linear),
          add_cross(force, spin, cross(spin, moment))};
}

}  // namespace ABREAST_LANES
