// The loop of examples/controller, which people copy onto robots.
#include <algorithm>

#include "../../../examples/controller/loop.cpp"  // NOLINT(bugprone-suspicious-include)
#include "check.h"
#include "small_robot.h"

using namespace abreast;
using namespace abreast::test;

namespace {

// Its readings turn to NaN after some ticks. It notes which commands did more than damp.
class Recorder : public Driver {
 public:
  explicit Recorder(std::size_t good_ticks) : good_ticks_(good_ticks) {}

  std::vector<std::string> joint_names() const override { return {}; }
  Readings read() override {
    if (report_.size() >= good_ticks_) frame_.velocities[0] = NAN;
    return frame_.readings();
  }
  void write(std::span<const MotorCommand> commands) override {
    const bool damps = std::ranges::all_of(commands, [](const MotorCommand& motor) {
      return motor.stiffness == 0 && motor.feedforward == 0 && motor.damping > 0;
    });
    report_ += damps ? '.' : '#';
  }
  std::string report() const override { return report_; }

 private:
  std::size_t good_ticks_;
  Frame frame_{1};
  std::string report_;
};

}  // namespace

TEST_CASE("the loop leaves the motors damping whether it ends or meets a fault") {
  for (const ActionMode mode : {ActionMode::kPosition, ActionMode::kTorque}) {
    Supervisor supervisor({small_policy(mode)}, {"knee", "roll", "pitch"}, {"heel", "toe"},
                          {.max_lateness = 100, .stand_time = 1e-6});
    Recorder healthy(100), failing(3);
    CHECK(run_loop(supervisor, healthy, 0.02, {}, 3).size() == 3);
    CHECK(healthy.report() == "#####.");
    CHECK(supervisor.fault() == Supervisor::Fault::kStop);
    CHECK(run_loop(supervisor, failing, 0.02, {}, 100).size() == 1);
    CHECK(failing.report() == "###.");
    CHECK(supervisor.fault() == Supervisor::Fault::kBadReading);
  }
}
