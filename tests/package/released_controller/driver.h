// All that the loop knows of a robot. For a real one, implement this over its SDK.
#pragma once

#include <abreast/controller.h>

#include <memory>

class Driver {
 public:
  virtual ~Driver() = default;

  // In any order. Readings and commands follow it.
  virtual std::vector<std::string> joint_names() const = 0;
  virtual std::vector<std::string> foot_names() const { return {}; }

  // The readings must last until the next call.
  virtual abreast::Readings read() = 0;
  virtual void write(std::span<const abreast::MotorCommand> commands) = 0;
  // A line for the end of the run.
  virtual std::string report() const = 0;
};

// Two simulated robots, which move on by one period at each write.

// The policy's joints on a level stand, each turning a flywheel.
std::unique_ptr<Driver> make_test_stand(const abreast::ControlSettings& settings);

// An MJCF scene in Abreast's physics: a free base, and joints whose actuators have their names and
// act as the drives. A locomotion task's `sim.model.to_mjcf()` is such a scene.
std::unique_ptr<Driver> make_simulated_robot(const std::filesystem::path& scene,
                                             const abreast::ControlSettings& settings);
