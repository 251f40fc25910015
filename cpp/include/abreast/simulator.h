// Many copies of one model, stepped side by side.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "abreast/model.h"
#include "abreast/status.h"

namespace abreast {

enum class Precision { kFloat32, kFloat64 };

struct SimulatorOptions {
  long long num_envs = 1;
  Precision precision = Precision::kFloat32;  // of the arithmetic; the arrays are always double
  std::optional<long long> num_threads;       // none: the CPUs that this process may use
};

inline std::size_t element_count(std::span<const std::size_t> shape) {
  std::size_t count = 1;
  for (const std::size_t extent : shape) count *= extent;
  return count;
}

// A row-major array with the environment as its first axis. It keeps its memory alive.
struct Field {
  enum class Type { kFloat64, kInt32 };

  template <class T = double>
  std::span<T> values() const {
    return {reinterpret_cast<T*>(data.get()), element_count(shape)};
  }

  std::shared_ptr<std::byte> data;
  Type type = Type::kFloat64;
  std::vector<std::size_t> shape;
  bool writable = false;
};

// Each environment's contacts, by MuJoCo's names. All but `ncon` have a second axis that is as long
// as the most contacts of any environment. Unused entries are zero, and -1 in `geom`.
struct ContactList {
  Field ncon;
  Field geom;   // two for each contact
  Field dist;   // negative where they overlap
  Field pos;    // in the world
  Field frame;  // by rows: the normal from the first geom to the second, and two tangents
  Field force;  // then torque, on the second geom, in that frame
};

// Each has the shape (environments, 3, nv), and is in the world's axes.
struct Jacobian {
  Field linear;
  Field angular;
};

// The geoms that a ray may meet.
struct RayFilter {
  unsigned groups = ~0U;  // a bit for each of MJCF's groups, from 0 to 5
  bool static_geoms = true;
  int excluded_body = -1;
};

// Each has the shape (environments, rays), and is -1 where a ray meets nothing.
struct RayHits {
  Field distance;  // in lengths of the ray's direction
  Field geom;
};

class Engine;

// Copies refer to the same batch. All but step() throw std::invalid_argument for a bad argument,
// and std::runtime_error while another thread is using the batch. A mask has an entry for each
// environment; an empty one means all.
class Simulator {
 public:
  explicit Simulator(const Model& model, const SimulatorOptions& options = {});

  const Model& model() const;
  const SimulatorOptions& options() const;
  int num_envs() const;

  // By MuJoCo's names.
  //   Live and writable: qpos, qvel, act, ctrl, qfrc_applied, xfrc_applied, mocap_pos, mocap_quat.
  //   Live and read-only: time, status (0 is healthy; docs/simulator.md lists the bits).
  //   Derived: xpos, site_xmat, qacc, sensordata and the others in docs/simulator.md. These
  //   describe the state that the last step, forward, reset or restore left. They are computed when
  //   first read, and never change afterwards.
  Field field(std::string_view name);

  // These three describe the same state as the derived fields. `points` has a point in the world
  // for each environment, which moves with the body. `starts` and `directions` have a row of any
  // number of rays for each.
  ContactList contacts();
  Jacobian jacobian(std::span<const double> points, int body);
  RayHits cast_rays(std::span<const double> starts, std::span<const double> directions,
                    const RayFilter& filter = {});

  // A copy of a parameter's values in each environment. Setting one also updates the constants
  // derived from it. `values` has a row for every environment, or one row for all.
  static std::vector<std::string> parameter_names();
  Field parameter(std::string_view name) const;
  std::vector<std::size_t> parameter_shape(std::string_view name) const;  // of one row
  void set_parameter(std::string_view name, std::span<const double> values,
                     std::span<const bool> mask = {});

  Status step(long long steps = 1, InterruptCheck interrupted = nullptr) noexcept;
  // The quantity that went bad in the batch's first divergence, as a sentence. It is returned once;
  // before and after that, the result is empty.
  std::string take_divergence();

  // Makes the derived fields follow what was written to the state.
  void forward();

  // To qpos0, or to a keyframe. Parameters stay as they are.
  void reset(std::span<const bool> mask = {}, std::optional<int> keyframe = {});
  int find_keyframe(std::string_view name) const;

  // All that decides the future, parameters included, in a versioned format. A restore that fails
  // changes nothing.
  std::string snapshot() const;
  void restore(std::string_view snapshot);

  // For the library's own modules: Engine is not defined in any public header.
  explicit Simulator(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}
  Engine& engine() const { return *engine_; }

 private:
  std::shared_ptr<Engine> engine_;
};

}  // namespace abreast
