// The force laws of contacts. Row 0 is the normal; the others are friction, already scaled by their
// coefficients. Each law is the gradient of a convex cost that grows with the residual's square,
// so on every piece force = -hessian residual holds exactly, with no constant term.
#pragma once

#include "physics/kernel/workspace.h"

namespace ABREAST_LANES {

// A zone fits in this many bits of the warm start.
inline constexpr unsigned kZoneBits = 10;

// The place of entry (i, j) in a lower triangle stored by rows.
ABREAST_INLINE constexpr std::size_t triangle(std::size_t i, std::size_t j) {
  return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
}

// Each edge, normal + or - one friction row, pushes on its own. A zone has a bit per active edge.
template <int Dimension>
struct Pyramid {
  static constexpr int kDimension = Dimension;
  static constexpr bool kElliptic = false;
  static constexpr bool couples(int i, int j) { return i == j || i == 0 || j == 0; }
  static ABREAST_INLINE Mask is_linear(Int /*zone*/) { return ~Mask{}; }
  static ABREAST_INLINE Integer plus_edge(unsigned row) { return 1U << (2 * row - 2); }
  static ABREAST_INLINE Integer minus_edge(unsigned row) { return 1U << (2 * row - 1); }

  static ABREAST_INLINE Int zone(const Contact& /*contact*/, const Real* residual) {
    if constexpr (Dimension == 1) return select(residual[0] < 0, splat(1), Int{});
    Int bits{};
#pragma GCC unroll 6
    for (int i = 1; i < Dimension; ++i) {
      bits |= select(residual[0] + residual[i] < 0, splat(plus_edge(i)), Int{});
      bits |= select(residual[0] - residual[i] < 0, splat(minus_edge(i)), Int{});
    }
    return bits;
  }

  static ABREAST_INLINE void hessian(const Contact& contact, Real* h) {
    h[0] = Dimension == 1 ? select(has_bit(contact.zone, 1), contact.weight, 0) : 0;
#pragma GCC unroll 6
    for (int i = 1; i < Dimension; ++i) {
      const Real plus = select(has_bit(contact.zone, plus_edge(i)), contact.weight, 0);
      const Real minus = select(has_bit(contact.zone, minus_edge(i)), contact.weight, 0);
      h[triangle(i, 0)] = plus - minus;
      h[triangle(i, i)] = plus + minus;
      h[0] += plus + minus;
    }
  }

  static ABREAST_INLINE void force(const Contact& contact, const Real* residual, Real* force) {
    Real normal = Dimension == 1 ? min(0, residual[0]) : 0;
#pragma GCC unroll 6
    for (int i = 1; i < Dimension; ++i) {
      const Real plus = min(0, residual[0] + residual[i]);
      const Real minus = min(0, residual[0] - residual[i]);
      normal += plus + minus;
      force[i] = contact.weight * (minus - plus);
    }
    force[0] = -(contact.weight * normal);
  }
};

// With slip = |friction residuals|, the cost is zero while normal >= slip, a sum of squares while
// the contact sticks, and weight (slip - normal)^2 / (2 + 2 slip_ratio) while it slides.
template <int Dimension>
struct Elliptic {
  static constexpr int kDimension = Dimension;
  static constexpr bool kElliptic = true;
  static constexpr bool couples(int /*i*/, int /*j*/) { return true; }
  static constexpr int kSticks = 1;
  static constexpr int kSlides = 2;
  static constexpr double kLeastShare = 1.0 / 32;  // of the true curvature that hessian() keeps
  static ABREAST_INLINE Mask is_linear(Int zone) { return ~has_bit(zone, kSlides); }

  static ABREAST_INLINE Real slip(const Real* residual) {
    return sqrt(dot(residual + 1, residual + 1, Dimension - 1));
  }

  static ABREAST_INLINE Int zone(const Contact& contact, const Real* residual) {
    const Real speed = slip(residual);
    const Mask sticks = contact.slip_ratio * residual[0] + speed <= 0;
    return select(residual[0] >= speed, Int{}, select(sticks, splat(kSticks), splat(kSlides)));
  }

  // The zone in which sticking holds is so narrow that a full step goes right across it. Friction
  // that ends up pushing the slip along is the sign of that.
  static ABREAST_INLINE Mask overshot(const Contact& contact, Int zone) {
    const auto& [residual, force] = contact.point;
    return has_bit(contact.zone & zone, kSlides) & (force[0] > 0) &
           (dot(residual + 1, force + 1, Dimension - 1) > 0);
  }

  // Turning the slip is resisted by the normal force over the speed. Far from the solution the law
  // makes that force many times too large, and the one that the last solve found is the better
  // guess, as in sequential quadratic programming. At the solution they are the same.
  static inline void hessian(const Contact& contact, Real* h) {
    const Real* residual = contact.point.residual;
    const Real speed = max(slip(residual), kTiny);
    const Real inverse_speed = 1 / speed;
    const Mask sticks = has_bit(contact.zone, kSticks);
    const Real along = select(has_bit(contact.zone, kSlides), contact.sliding_weight, 0);
    const Real lawful = along * max(0, 1 - residual[0] * inverse_speed);
    const Real across = clamp(contact.point.force[0] * inverse_speed, lawful * kLeastShare, lawful);
    const Real diagonal = select(sticks, contact.sticking_weight, across);
    h[0] = select(sticks, contact.weight, along);
    for (int i = 1; i < Dimension; ++i) {
      const Real way = residual[i] * inverse_speed;
      h[triangle(i, 0)] = -(along * way);
      const Real scaled = (along - across) * way * inverse_speed;
      for (int j = 1; j <= i; ++j) h[triangle(i, j)] = scaled * residual[j];
      h[triangle(i, i)] += diagonal;
    }
  }

  static inline void force(const Contact& contact, const Real* residual, Real* force) {
    const Real speed = slip(residual);
    const Mask sticks = contact.slip_ratio * residual[0] + speed <= 0;
    const Real sliding = contact.sliding_weight * max(0, speed - residual[0]);
    const Real drag = select(sticks, contact.sticking_weight, sliding / (speed + kTiny));
    force[0] = select(sticks, -(contact.weight * residual[0]), sliding);
    for (int i = 1; i < Dimension; ++i) force[i] = -(drag * residual[i]);
  }
};

template <class Law>
ABREAST_INLINE void times_hessian(const Contact& contact, const Real* vector, Real* product) {
#pragma GCC unroll 6
  for (int i = 0; i < Law::kDimension; ++i) {
    Real sum = contact.hessian[triangle(i, 0)] * vector[0];
#pragma GCC unroll 6
    for (int j = 1; j < Law::kDimension; ++j) {
      if (Law::couples(i, j)) sum += contact.hessian[triangle(i, j)] * vector[j];
    }
    product[i] = sum;
  }
}

// Calls `action` with the law of contacts that have this many rows.
template <class Action>
ABREAST_INLINE void with_law(const Plan& plan, int dimension, Action action) {
  const bool pyramid = plan.cone == Cone::kPyramidal;
  if (dimension == 3) return pyramid ? action(Pyramid<3>{}) : action(Elliptic<3>{});
  if (dimension == 1) return action(Pyramid<1>{});
  if (dimension == 4) return pyramid ? action(Pyramid<4>{}) : action(Elliptic<4>{});
  return pyramid ? action(Pyramid<6>{}) : action(Elliptic<6>{});
}

// Calls action(law, group, contact) for each contact, in an order that no neighbour can change.
template <class Action>
ABREAST_INLINE void for_each_contact(Workspace& w, Action action) {
  for (int busy = 0; busy < w.busy_group_count; ++busy) {
    const int index = w.busy_groups[busy];
    const PlanGroup& group = w.plan->groups[index];
    with_law(*w.plan, group.dimension, [&](auto law) {
      for (int i = 0; i < w.group_size[index]; ++i) {
        action(law, group, w.contacts[w.slots[group.first_slot + i]]);
      }
    });
  }
}

// The same, for those that some of `lanes` have.
template <class Action>
ABREAST_INLINE void for_each_contact(Workspace& w, Mask lanes, Action action) {
  for_each_contact(w, [&](auto law, const PlanGroup& group, Contact& contact) {
    if (any(lanes & contact.present)) action(law, group, contact);
  });
}

// Calls action(law, contact) for those of them that couple two links.
template <class Action>
ABREAST_INLINE void for_each_coupling_contact(Workspace& w, Mask lanes, Action action) {
  for_each_contact(w, lanes, [&](auto law, const PlanGroup& group, Contact& contact) {
    if (group.link < 0) action(law, contact);
  });
}

// 1 where a degree of freedom moves only the contact's second link, -1 only its first, and else 0.
ABREAST_INLINE Real relative_sense(const Plan& plan, const Contact& contact, int dof) {
  const Real first = dof;
  const Real end = plan.links[dof].subtree_end;
  const auto moves = [&](Real link) { return select((link >= first) & (link < end), 1, 0); };
  return moves(contact.link2) - moves(contact.link1);
}

}  // namespace ABREAST_LANES
