// The robot's own sensors: what they would read if they were perfect, and how they err.
#pragma once

#include "base/random.h"
#include "tasks/locomotion/anatomy.h"

namespace abreast::locomotion {

// A frame is one tick's readings, in the order of Readings from orientation to foot_forces.
class Sensors {
 public:
  Sensors(const Anatomy& anatomy, const LocomotionSettings& settings, const Observer& actor);

  std::size_t frame_size() const { return forces_at_ + feet_; }
  std::size_t bias_size() const { return bias_size_; }
  // Points the sensors' members of `readings` into a frame.
  void attach(const double* frame, Readings& readings) const;

  // From the state and the probe's rows, or from one of its samples.
  void read(const double* qpos, const double* qvel, const LaneRow* seen, int lane,
            double* frame) const;
  void read_sample(const double* sample, double* frame) const;

  void draw_biases(Random& random, double* biases) const;
  // Adds bias and noise to the readings that the actor's stages use.
  void corrupt(Random& random, const double* biases, double* frame) const;

 private:
  static constexpr std::size_t kGyroAt = 4, kAccelerationAt = 7, kPositionsAt = 10;

  struct Channel {
    std::size_t start, size;  // the orientation's errors are three angles
    double noise, bias;
  };

  void read_motion(const double* qpos, const double* qvel, double* frame) const;

  const Anatomy& anatomy_;
  std::size_t joints_, feet_, velocities_at_, efforts_at_, forces_at_;
  std::size_t nq_, nv_;
  std::vector<Channel> channels_;
  std::size_t bias_size_ = 0;
};

}  // namespace abreast::locomotion
