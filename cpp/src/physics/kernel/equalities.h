// Equality constraints: between two joints or tendons, two points, or two frames.
#pragma once

#include "physics/kernel/rows.h"

namespace ABREAST_LANES {

// Returns the new row's Jacobian. `drift` is the error's acceleration when qacc is zero.
inline Real* add_equality_row(Workspace& w, const PlanSoftness& law, const Response& response,
                              Real error, Real velocity, Real drift) {
  Row& row = open_coupling_row(w, ~Mask{});
  set_row(w, row, -1, ~Mask{}, response.weight,
          reference_acceleration(law, response, error, velocity) - drift, -kInfinity, kInfinity);
  return jacobian_row(w, row.index);
}

// An equality's polynomial of its second sum, which may have no terms.
struct Polynomial {
  Real value, slope;
};

inline Polynomial follow_polynomial(const Workspace& w, const PlanEquality& equality) {
  const Real x = length_of(w, equality.sum[1]) - w.parameters.equalities[equality.index].rest[1];
  Real value = equality.polynomial[4];
  Real slope = 0;
  for (int power = 3; power >= 0; --power) {
    slope = slope * x + value;
    value = value * x + equality.polynomial[power];
  }
  return {value, slope};
}

// The first sum follows that polynomial.
inline void add_polynomial_equality(Workspace& w, const PlanEquality& equality) {
  const EqualityParameters<Real>& numbers = w.parameters.equalities[equality.index];
  const auto [value, slope] = follow_polynomial(w, equality);
  const Real error = length_of(w, equality.sum[0]) - numbers.rest[0] - value;
  const Real velocity =
      rate_of(w, equality.sum[0], w.qvel) - slope * rate_of(w, equality.sum[1], w.qvel);
  const Response response = respond(equality.softness, abs(error), numbers.invweight);
  Real* jacobian = add_equality_row(w, equality.softness, response, error, velocity, 0);
  spread(w, equality.sum[0], 1, jacobian);
  spread(w, equality.sum[1], -slope, jacobian);
}

// A connect or a weld: its rows, each a wrench on the first frame and its opposite on the second.
struct Tie {
  int size;
  Vec3 point[2];
  Wrench rows[6];
  Real error[6], drift[6];
};

// The angular error is the vector part of conj(q2) q1, scaled.
inline void tie_orientations(const Workspace& w, const PlanEquality& equality, const Motion* drift,
                             Tie& tie) {
  Quat first = orientation_of(w, equality.frame[0]);
  if (w.plan->shifted) {
    const Real* turn = w.parameters.tie_shifts[equality.index].turn;
    first = first * Quat{turn[0] + 1, vec3(turn + 1)};
  }
  const Quat second = conjugate(orientation_of(w, equality.frame[1]));
  const Real scale = equality.torquescale;
  store(tie.error + 3, (second * first).v * scale);

  // How the error's rate follows from a relative spin.
  const auto rate = [&](const Quat& spin) -> Vec3 {
    return (second * spin * first).v * (scale * 0.5);
  };
  const Mat3 map{rate({0, {1, 0, 0}}), rate({0, {0, 1, 0}}), rate({0, {0, 0, 1}})};
  tie.rows[3] = {{map.x.x, map.y.x, map.z.x}, {}};
  tie.rows[4] = {{map.x.y, map.y.y, map.z.y}, {}};
  tie.rows[5] = {{map.x.z, map.y.z, map.z.z}, {}};

  const Vec3& spin1 = w.frames[equality.frame[0].link].velocity.angular;
  const Vec3& spin2 = w.frames[equality.frame[1].link].velocity.angular;
  const Vec3 relative = spin1 - spin2;
  store(tie.drift + 3, rate({dot(relative, relative) * -0.5,
                             add_cross(drift[0].angular - drift[1].angular, spin1, spin2)}));
}

inline Tie tie_frames(const Workspace& w, const PlanEquality& equality) {
  Tie tie{};
  Motion drift[2];
  for (int side = 0; side < 2; ++side) {
    tie.point[side] = position_of(w, equality.frame[side]);
    if (w.plan->shifted) {
      tie.point[side] += w.frames[equality.frame[side].link].rotation *
                         vec3(w.parameters.tie_shifts[equality.index].offset[side]);
    }
    drift[side] = drift_at(w, equality.frame[side].link, tie.point[side]);
  }
  tie.size = equality.type == EqualityType::kWeld ? 6 : 3;
  tie.rows[0].force.x = tie.rows[1].force.y = tie.rows[2].force.z = 1;
  store(tie.error, tie.point[0] - tie.point[1]);
  store(tie.drift, drift[0].linear - drift[1].linear);
  if (tie.size == 6) tie_orientations(w, equality, drift, tie);
  return tie;
}

inline void add_tie(Workspace& w, const PlanEquality& equality) {
  const Tie tie = tie_frames(w, equality);
  const int link1 = equality.frame[0].link;
  const int link2 = equality.frame[1].link;
  const Motion velocity = velocity_at(w, link1, tie.point[0]) - velocity_at(w, link2, tie.point[1]);
  const Real violation = sqrt(dot(tie.error, tie.error, tie.size));
  const EqualityParameters<Real>& inertia = w.parameters.equalities[equality.index];
  for (int i = 0; i < tie.size; ++i) {
    const Response response = respond(equality.softness, violation,
                                      i < 3 ? inertia.invweight : inertia.angular_invweight);
    Real* jacobian = add_equality_row(w, equality.softness, response, tie.error[i],
                                      dot(tie.rows[i], velocity), tie.drift[i]);
    add_joint_forces(w, link1, tie.point[0], tie.rows[i], jacobian);
    add_joint_forces(w, link2, tie.point[1], -tie.rows[i], jacobian);
  }
}

ABREAST_INLINE bool is_tie(const PlanEquality& equality) {
  return equality.type <= EqualityType::kWeld;
}

inline void add_equalities(Workspace& w) {
  bool oriented = false;
  for (const PlanEquality& equality : w.plan->equalities) {
    if (equality.type == EqualityType::kWeld && !oriented) {
      orient_links(w);
      oriented = true;
    }
    if (is_tie(equality)) {
      add_tie(w, equality);
    } else {
      add_polynomial_equality(w, equality);
    }
  }
}

}  // namespace ABREAST_LANES
