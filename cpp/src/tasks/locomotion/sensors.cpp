#include "tasks/locomotion/sensors.h"

#include "control/geometry.h"

namespace abreast::locomotion {
namespace {

// Adds biases and uniform noise. Sixteen bits are plenty for a sensor, so one draw serves four
// values.
void add_errors(std::uint64_t stream, double most, const double* biases, double* values,
                std::size_t count) {
  const double unit = most * 0x1p-15;
  for (std::size_t first = 0; first < count; first += 4) {
    const std::uint64_t bits = Random::mix(stream + first);
    const auto add = [&](unsigned part) {
      values[first + part] +=
          biases[first + part] + (static_cast<std::int16_t>(bits >> (16 * part)) + 0.5) * unit;
    };
    if (first + 4 <= count) {
      for (unsigned part = 0; part < 4; ++part) add(part);
    } else {
      for (unsigned part = 0; first + part < count; ++part) add(part);
    }
  }
}

}  // namespace

Sensors::Sensors(const Anatomy& anatomy, const LocomotionSettings& settings, const Observer& actor)
    : anatomy_(anatomy),
      joints_(anatomy.joint_dofs.size()),
      feet_(anatomy.foot_geoms.size()),
      velocities_at_(kPositionsAt + joints_),
      efforts_at_(velocities_at_ + joints_),
      forces_at_(efforts_at_ + joints_),
      nq_(anatomy.standing.size()),
      nv_(anatomy.dof_count) {
  using Errors = LocomotionSettings::SensorErrors;
  const auto add = [&](std::span<const double> Readings::* reading, double Errors::* error,
                       std::size_t start, std::size_t size, bool needed = false) {
    const Channel channel{start, size, settings.noise.*error, settings.bias.*error};
    if ((channel.noise == 0 && channel.bias == 0) || !(needed || actor.needs(reading))) return;
    channels_.push_back(channel);
    bias_size_ += size;
  };
  const bool torque = settings.control.mode == ActionMode::kTorque;
  add(&Readings::orientation, &Errors::orientation, 0, 3);
  add(&Readings::angular_velocity, &Errors::angular_velocity, kGyroAt, 3);
  add(&Readings::acceleration, &Errors::acceleration, kAccelerationAt, 3);
  add(&Readings::joint_positions, &Errors::joint_positions, kPositionsAt, joints_, torque);
  add(&Readings::joint_velocities, &Errors::joint_velocities, velocities_at_, joints_, torque);
  add(&Readings::joint_efforts, &Errors::joint_efforts, efforts_at_, joints_);
  add(&Readings::foot_forces, &Errors::foot_forces, forces_at_, feet_);
}

void Sensors::attach(const double* frame, Readings& readings) const {
  readings.orientation = {frame, 4};
  readings.angular_velocity = {frame + kGyroAt, 3};
  readings.acceleration = {frame + kAccelerationAt, 3};
  readings.joint_positions = {frame + kPositionsAt, joints_};
  readings.joint_velocities = {frame + velocities_at_, joints_};
  readings.joint_efforts = {frame + efforts_at_, joints_};
  readings.foot_forces = {frame + forces_at_, feet_};
}

void Sensors::read_motion(const double* qpos, const double* qvel, double* frame) const {
  using namespace control;
  const Rotation base = normalized(rotation_at(qpos + anatomy_.base_qpos + 3));
  const Vector spin = vector_at(qvel + anatomy_.base_dof + 3);
  const Rotation& mount = anatomy_.imu_rotation;
  const bool aligned = mount[0] == 1;
  std::ranges::copy(aligned ? base : compose(base, mount), frame);
  std::ranges::copy(aligned ? spin : into(mount, spin), frame + kGyroAt);
  for (std::size_t i = 0; i < joints_; ++i) {
    frame[kPositionsAt + i] = qpos[anatomy_.joint_qpos[i]];
    frame[velocities_at_ + i] = qvel[anatomy_.joint_dofs[i]];
  }
}

void Sensors::read(const double* qpos, const double* qvel, const LaneRow* seen, int lane,
                   double* frame) const {
  read_motion(qpos, qvel, frame);
  for (int i = 0; i < 3; ++i)
    frame[kAccelerationAt + i] = seen[Probe::kAcceleration + i].lanes[lane];
  const LaneRow* efforts = seen + Probe::kEfforts;
  for (std::size_t i = 0; i < joints_; ++i) frame[efforts_at_ + i] = efforts[i].lanes[lane];
  for (std::size_t i = 0; i < feet_; ++i)
    frame[forces_at_ + i] = efforts[joints_ + i * Probe::kFootRows + Probe::kForce].lanes[lane];
}

void Sensors::read_sample(const double* sample, double* frame) const {
  read_motion(sample, sample + nq_, frame);
  const double* forces = sample + nq_ + nv_;
  std::copy_n(forces, 3, frame + kAccelerationAt);
  std::copy_n(forces + 3, joints_ + feet_, frame + efforts_at_);
}

void Sensors::draw_biases(Random& random, double* biases) const {
  for (const Channel& channel : channels_) {
    for (std::size_t i = 0; i < channel.size; ++i)
      *biases++ = random.uniform(-channel.bias, channel.bias);
  }
}

void Sensors::corrupt(Random& random, const double* biases, double* frame) const {
  const std::uint64_t stream = random.bits();
  for (const Channel& channel : channels_) {
    control::Vector turn{};
    double* values = channel.start == 0 ? turn.data() : frame + channel.start;
    add_errors(stream + channel.start, channel.noise, biases, values, channel.size);
    biases += channel.size;
    if (channel.start != 0) continue;
    const control::Rotation wrong = control::turned(control::rotation_at(frame), turn);
    for (int i = 0; i < 4; ++i) frame[i] = wrong[i];
  }
}

}  // namespace abreast::locomotion
