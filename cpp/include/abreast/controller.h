// Runs a policy on a robot, with the code that training ran. docs/deployment.md is the guide.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "abreast/control.h"
#include "abreast/policy.h"

namespace abreast {

// Units are rad and N m, or m and N for a sliding joint.
struct MotorCommand {
  // For a drive that closes its own loop, and applies
  // stiffness * (position - its position) - damping * its velocity + feedforward.
  double position = 0, stiffness = 0, damping = 0, feedforward = 0;
  // For a drive that takes only an effort: that sum at the latest readings, within the limit.
  double effort = 0;
};

// After any fault, the controller and its commands are as they were before the call.
enum class TickStatus {
  kOk,
  kBadSize,     // a reading that the policy needs is missing, or has the wrong size
  kBadReading,  // or is NaN or beyond +-1e9, or the orientation is not a unit quaternion
  kBadOutput,   // the readings led to NaN or infinity
};

// One thread at a time may use it. Only the constructors allocate or throw. Every other call takes
// no lock and makes no system call.
class Controller {
 public:
  // The names are in the driver's order, which readings and commands then follow. Feet matter only
  // to a policy that observes them. Throws std::invalid_argument for a name that is unknown,
  // missing or repeated, and for a policy that needs what a robot lacks.
  Controller(const Policy& policy, const std::vector<std::string>& joint_names,
             const std::vector<std::string>& foot_names = {});
  Controller(const std::filesystem::path& policy_file, const std::vector<std::string>& joint_names,
             const std::vector<std::string>& foot_names = {});
  // `inputs` names actor terms whose values the caller gives at each tick, in Readings::inputs and
  // before any scale and history. That is how a policy gets a term that a robot cannot compute.
  Controller(const Policy& policy, const std::vector<std::string>& joint_names,
             const std::vector<std::string>& foot_names, const std::vector<std::string>& inputs);
  Controller(const std::filesystem::path& policy_file, const std::vector<std::string>& joint_names,
             const std::vector<std::string>& foot_names, const std::vector<std::string>& inputs);
  Controller(Controller&&) noexcept;
  Controller& operator=(Controller&&) noexcept;
  ~Controller();

  const Policy& policy() const noexcept;
  // s: call `tick` this often.
  double period() const noexcept { return policy().settings().period; }
  // Whether `tick` reads this member. It always reads the joints' positions and velocities, and
  // never last_action, which it remembers itself.
  bool needs(std::span<const double> Readings::* reading) const noexcept;
  // The number of values that `tick` takes for a reading or an input of this name, or 0.
  std::size_t size_of(std::string_view name) const noexcept;

  // Turns raw readings, with the command among them, into new commands.
  TickStatus tick(const Readings& readings) noexcept;
  // Between ticks: brings each command's effort up to date with the joints' positions and
  // velocities, for a PD loop that runs faster than the policy.
  TickStatus update_efforts(const Readings& readings) noexcept;
  // Makes the next tick an episode's first: it restarts the filter, the histories and the memory.
  void reset() noexcept;

  // The last safe ones. Until the first good tick they only damp, and their efforts are zero.
  std::span<const MotorCommand> commands() const noexcept;
  // The name of the reading that made the latest call fail, or "".
  const char* faulty_reading() const noexcept;

  // Of the last good tick, as training had them: with joints in the policy's order.
  std::span<const double> observation() const noexcept;
  std::span<const double> action() const noexcept;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// For the library's own bindings. It may change in any release.
namespace detail {

// What a Controller with these inputs runs before the network. Throws as its constructor does.
Program observation_program(const Policy& policy, const std::vector<std::string>& inputs);

}  // namespace detail

}  // namespace abreast
