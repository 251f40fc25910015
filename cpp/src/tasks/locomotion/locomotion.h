// The locomotion task. setup.cpp builds it, and episode.cpp runs it.
#pragma once

#include "tasks/locomotion/randomisation.h"
#include "tasks/locomotion/rewards.h"
#include "tasks/locomotion/sensors.h"
#include "tasks/task.h"

namespace abreast::locomotion {

class Locomotion final : public Task {
 public:
  Locomotion(Model scene, LocomotionSettings settings, LocomotionTerms own, bool fixed_horizon);

  std::unique_ptr<Scratch> make_scratch(const Plan& plan) const override;
  void draw_parameters(Random& random, ModelData& model) const override;
  void start(Random& random, std::span<double> qpos, std::span<double> qvel) const override;
  void enter(const Robot& robot) const override;
  void hold(const Robot& robot) const override;
  void begin(const Robot& robot) const override;
  void prepare(const Robot& robot) const override;
  Outcome score(const Robot& robot, Output info) const override;
  void observe(const Robot& robot, Output observation) const override;
  void observe_for_critic(const Robot& robot, Output observation) const override;
  void describe(const Robot& robot, Output info) const override;

 private:
  // Where each part of an environment's memory starts.
  struct Places {
    std::size_t action;  // as it was given; Episodes puts it first
    std::size_t last_action, previous_action;
    std::size_t motor_line;  // the latest ticks' commands, newest first
    std::size_t command, command_time_left, push_time_left, ticks;
    std::size_t actuator_delay, sensor_delay;  // in physics steps
    std::size_t air_times, climbs;
    std::size_t biases;
    std::size_t sensor_line;  // frames on their way, newest first
    std::size_t sensed;       // the frame that the actor's stages last read
    std::size_t actor, critic;
  };

  struct Workbench final : Scratch {
    Probe own_probe;
    std::vector<PlanFrame> feet;
    std::vector<LaneRow> seen;
    std::vector<double> samples;
    // The truth about the robot in hand. `state` points into these.
    std::vector<double> frame, scan, foot_heights, foot_velocities, air_times;
    std::array<double, 3> base_velocity{};
    double base_height = 0;
    LocomotionState state{};
  };

  // A delay of whole ticks and further physics steps.
  struct Delay {
    std::size_t ticks;
    int steps;
  };

  void lay_out_memory();
  void declare_outputs();
  int steps_in(double seconds) const;
  Delay delay_at(const double* place, int most) const;

  const LocomotionState& survey(const Robot& robot, bool stepped) const;
  void scan_ground(const double* base, Workbench& bench) const;
  void draw_command(const Robot& robot) const;
  void push(const Robot& robot) const;
  void sense(const Robot& robot) const;
  void update_observers(const Robot& robot, bool first) const;

  Model scene_;
  LocomotionSettings settings_;
  LocomotionTerms own_;
  bool fixed_horizon_;
  Anatomy anatomy_;
  Ground ground_;
  ActionStage action_stage_;
  Observer actor_, critic_;
  Sensors sensors_;
  Judge judge_;
  std::size_t joints_, feet_, sample_size_, reward_count_ = 0;
  std::size_t actor_size_ = 0, critic_size_ = 0;  // with the program's own terms
  int most_actuator_delay_ = 0, most_sensor_delay_ = 0;
  std::size_t motor_ticks_ = 0, sensor_ticks_ = 0;  // the lines' lengths
  bool scans_;
  Places at_{};
};

}  // namespace abreast::locomotion
