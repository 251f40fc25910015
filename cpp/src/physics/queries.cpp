// What Simulator works out from the derived fields: contacts, Jacobians and rays.
#include <cmath>
#include <stdexcept>

#include "base/memory.h"
#include "model/spatial.h"
#include "physics/engine.h"
#include "physics/ray_scene.h"

namespace abreast {
namespace {

using namespace spatial;

// All zeros.
Field new_field(std::vector<std::size_t> shape, Field::Type type = Field::Type::kFloat64) {
  const std::size_t item = type == Field::Type::kFloat64 ? sizeof(double) : sizeof(std::int32_t);
  const std::size_t bytes = element_count(shape) * item;
  require_memory(static_cast<double>(bytes), "the result");
  return {allocate_aligned(bytes), type, std::move(shape), true};
}

// The three numbers of one element, in a field of shape (environments, elements, 3).
Vector3 vector_at(const Field& field, std::size_t env, std::size_t element) {
  const double* values = &field.values()[3 * (env * field.shape[1] + element)];
  return {values[0], values[1], values[2]};
}

// The last degree of freedom on the way from the world to a body, or -1.
int last_dof(const Plan& plan, int body) {
  const int link = plan.bodies[body].frame.link;
  return link < plan.nv ? link : -1;
}

std::vector<int> ray_targets(const ModelData& model, const RayFilter& filter) {
  constexpr int kLastGroup = 5;
  std::vector<int> targets;
  for (int i = 0; i < std::ssize(model.geoms); ++i) {
    const Geom& geom = model.geoms[i];
    const unsigned group = std::clamp(geom.group, 0, kLastGroup);
    if (geom.visible && (filter.groups >> group & 1U) != 0 && geom.body != filter.excluded_body &&
        (filter.static_geoms || model.bodies[geom.body].weld != 0)) {
      targets.push_back(i);
    }
  }
  return targets;
}

void check_rays(std::span<const double> starts, std::span<const double> directions,
                std::size_t num_envs) {
  if (starts.size() != directions.size() || starts.size() % (3 * num_envs) != 0)
    throw std::invalid_argument("each environment needs equally many starts and directions");
  for (std::size_t i = 0; i < starts.size(); i += 3) {
    const double length = norm(Vector3{directions[i], directions[i + 1], directions[i + 2]});
    if (length > 0 && std::isfinite(length + starts[i] + starts[i + 1] + starts[i + 2])) continue;
    throw std::invalid_argument("a ray of environment " +
                                std::to_string(i / (starts.size() / num_envs)) +
                                " is not finite, or has no direction");
  }
}

}  // namespace

ContactList Simulator::contacts() {
  const Engine::RequiredClaim claim(*engine_);
  const std::size_t envs = num_envs();
  const Field counts = engine_->derived(kContactCount);
  const auto most = static_cast<std::size_t>(std::ranges::max(counts.values()));
  const Field rows = new_field({envs, most, kContactWidth});
  engine_->compute(kContacts, rows.values().data(), most * kContactWidth);

  ContactList found{new_field({envs}, Field::Type::kInt32),
                    new_field({envs, most, 2}, Field::Type::kInt32),
                    new_field({envs, most}),
                    new_field({envs, most, 3}),
                    new_field({envs, most, 9}),
                    new_field({envs, most, 6})};
  std::ranges::fill(found.geom.values<std::int32_t>(), -1);
  for (std::size_t env = 0; env < envs; ++env) {
    const auto count = static_cast<std::int32_t>(counts.values()[env]);
    found.ncon.values<std::int32_t>()[env] = count;
    for (std::size_t slot = env * most; slot < env * most + count; ++slot) {
      const double* next = &rows.values()[slot * kContactWidth];
      for (const int side : {0, 1})
        found.geom.values<std::int32_t>()[2 * slot + side] = static_cast<std::int32_t>(*next++);
      for (const Field* field : {&found.dist, &found.pos, &found.frame, &found.force}) {
        const std::size_t width = field->shape.size() > 2 ? field->shape[2] : 1;
        std::copy_n(next, width, &field->values()[slot * width]);
        next += width;
      }
    }
  }
  return found;
}

Jacobian Simulator::jacobian(std::span<const double> points, int body) {
  const Engine::RequiredClaim claim(*engine_);
  const ModelData& data = model().data();
  const std::size_t envs = num_envs();
  const std::size_t nv = data.dofs.size();
  if (body < 0 || body >= std::ssize(data.bodies))
    throw std::invalid_argument("there is no body " + std::to_string(body));
  if (points.size() != 3 * envs)
    throw std::invalid_argument("a Jacobian needs a point for each environment");

  // MuJoCo's cdof has the motion of each degree of freedom, about its tree's centre of mass.
  const Field motions = engine_->derived(kCdof);
  const Field centers = engine_->derived(kSubtreeCom);
  Jacobian found{new_field({envs, 3, nv}), new_field({envs, 3, nv})};
  for (std::size_t env = 0; env < envs; ++env) {
    const Vector3 lever = Vector3{points[3 * env], points[3 * env + 1], points[3 * env + 2]} -
                          vector_at(centers, env, data.bodies[body].root);
    for (int dof = last_dof(engine_->plan(), body); dof >= 0; dof = data.dofs[dof].parent) {
      const double* motion = &motions.values()[6 * (env * nv + dof)];
      const Vector3 swing = cross({motion[0], motion[1], motion[2]}, lever);
      for (std::size_t axis = 0; axis < 3; ++axis) {
        found.angular.values()[(3 * env + axis) * nv + dof] = motion[axis];
        found.linear.values()[(3 * env + axis) * nv + dof] = motion[3 + axis] + swing[axis];
      }
    }
  }
  return found;
}

RayHits Simulator::cast_rays(std::span<const double> starts, std::span<const double> directions,
                             const RayFilter& filter) {
  const Engine::RequiredClaim claim(*engine_);
  const ModelData& data = model().data();
  const std::size_t envs = num_envs();
  check_rays(starts, directions, envs);
  const std::size_t count = starts.size() / (3 * envs);
  const std::vector<int> targets = ray_targets(data, filter);
  const RayScene& scene = engine_->ray_scene();
  const Field positions = engine_->derived(kGeomXpos);
  const Field rotations = engine_->derived(kGeomXmat);

  RayHits hits{new_field({envs, count}), new_field({envs, count}, Field::Type::kInt32)};
  const std::span<double> distances = hits.distance.values();
  const std::span<std::int32_t> geoms = hits.geom.values<std::int32_t>();
  std::ranges::fill(distances, -1);
  std::ranges::fill(geoms, -1);
  const auto cast_at = [&](std::size_t env, int geom) {
    GeomFrame frame{};
    std::ranges::copy(vector_at(positions, env, geom), frame.position);
    const double* rotation = &rotations.values()[9 * (env * data.geoms.size() + geom)];
    for (int i = 0; i < 9; ++i) frame.rotation[i / 3][i % 3] = rotation[i];
    const double* sizes = engine_->parameters().row("geom_size", env);
    frame.resized = sizes != nullptr && size_count(data.geoms[geom].type) > 0;
    if (frame.resized) std::copy_n(sizes + 3 * geom, 3, frame.size);
    for (std::size_t i = env * count; i < (env + 1) * count; ++i) {
      Ray ray{};
      std::copy_n(&starts[3 * i], 3, ray.start);
      std::copy_n(&directions[3 * i], 3, ray.way);
      const double distance = cast_ray(scene, geom, frame, ray);
      if (std::isinf(distance) || (geoms[i] >= 0 && distances[i] <= distance)) continue;
      distances[i] = distance;
      geoms[i] = geom;
    }
  };
  engine_->share_out([&](int /*worker*/, int first, int end) {
    for (int env = first; env < end; ++env) {
      for (const int geom : targets) cast_at(env, geom);
    }
  });
  return hits;
}

}  // namespace abreast
