#include "tasks/embodiment/sensors.h"

#include "control/geometry.h"
#include "tasks/embodiment/truth.h"

namespace abreast::tasks {
namespace {

using Errors = LocomotionSettings::SensorErrors;

constexpr std::string_view kPrefix = "readings.";

struct Sensor {
  std::string variable() const { return std::string(kPrefix) + name; }

  const char* name;
  double Errors::* error;
  std::size_t size;
  bool measures_force;
};

std::vector<Sensor> sensors_of(const Embodiment& robot) {
  std::vector<Sensor> sensors{
      {"orientation", &Errors::orientation, 4, false},
      {"angular_velocity", &Errors::angular_velocity, 3, false},
      {"acceleration", &Errors::acceleration, 3, true},
      {"joint_positions", &Errors::joint_positions, robot.joints(), false},
      {"joint_velocities", &Errors::joint_velocities, robot.joints(), false},
      {"joint_efforts", &Errors::joint_efforts, robot.joints(), true},
      {"foot_forces", &Errors::foot_forces, robot.feet(), true}};
  if (robot.anatomy.imu_body < 0) sensors.erase(sensors.begin(), sensors.begin() + 3);
  return sensors;
}

// Uniform in (-1, 1), over 2^15. Sixteen bits are plenty for a sensor, so one draw serves four
// values.
Value coarse_noise(Value stream, std::size_t start, std::size_t index) {
  const std::size_t part = index % 4;
  const Value counter =
      Graph::apply(Op::kAddToBits, stream, static_cast<double>(start + index - part));
  return Graph::apply(Op::kBitsToShort, Graph::apply(Op::kMixBits, counter), 16.0 * part) + 0.5;
}

}  // namespace

std::vector<std::pair<std::string, std::size_t>> Sensors::frame_layout(const Embodiment& robot) {
  std::vector<std::pair<std::string, std::size_t>> layout;
  for (const Sensor& sensor : sensors_of(robot))
    layout.emplace_back(sensor.variable(), sensor.size);
  return layout;
}

Sensors::Sensors(const Embodiment& robot, Variables& variables, std::set<std::string> in_use)
    : robot_(robot),
      in_use_(std::move(in_use)),
      delay_(robot, robot.settings.randomisation.sensor_delay, "sensor_delay") {
  std::size_t frame_size = 0, bias_size = 0;
  for (const Sensor& sensor : sensors_of(robot)) {
    const bool is_orientation = sensor.error == &Errors::orientation;
    const Channel channel{frame_size, is_orientation ? 3 : sensor.size,
                          robot.settings.noise.*sensor.error, robot.settings.bias.*sensor.error,
                          is_orientation};
    frame_size += sensor.size;
    if ((channel.noise == 0 && channel.bias == 0) || !in_use_.contains(sensor.variable())) continue;
    channels_.push_back(channel);
    bias_size += channel.size;
  }
  const std::size_t ticks = delay_.most_steps() / robot.frame_skip;
  variables.declare("sensor_line", Variable::kCache, {ticks == 0 ? 0 : (1 + ticks) * frame_size});
  variables.declare("biases", Variable::kMemory, {bias_size});
  variables.declare(delay_.variable(), Variable::kMemory, {1});
}

void Sensors::draw(View& view) const {
  delay_.draw(view);
  Values biases;
  for (const Channel& channel : channels_)
    append(biases, tabulate(channel.size, [&](std::size_t) {
             return view.uniform(-channel.bias, channel.bias);
           }));
  view.set("biases", biases);
}

void Sensors::ask_for_sample(View& view) const {
  if (delay_.most_steps() == 0) return;
  const Value steps = delay_.steps(view);
  view.set("probe.sample_step", {math::select(steps == 0, 0, robot_.frame_skip - steps)});
}

Values Sensors::perfect_frame(View& view, bool sampled) const {
  Values frame;
  for (const Sensor& sensor : sensors_of(robot_)) {
    const bool samples = sampled && (!sensor.measures_force || in_use_.contains(sensor.variable()));
    append(frame, perfect_reading(view, robot_, sensor.name, samples));
  }
  return frame;
}

Values Sensors::delayed_frame(View& view) const {
  Values line = perfect_frame(view, false);
  if (delay_.most_steps() == 0) return line;
  const std::size_t size = line.size();
  const Values sample = perfect_frame(view, true), older = view["sensor_line"];
  const Value on_the_tick = delay_.steps(view) == 0;
  for (std::size_t i = 0; i < size; ++i) line[i] = math::select(on_the_tick, line[i], sample[i]);
  if (older.empty()) return line;
  append(line, slice(older, 0, older.size() - size));
  view.set("sensor_line", line);
  return frame_of_age(line, size, delay_.ticks(view));
}

void Sensors::add_errors(View& view, Values& frame) const {
  const Value stream = draw_bits(view);
  const Values biases = view["biases"];
  const Value* bias = biases.data();
  for (const Channel& channel : channels_) {
    const Values errors = tabulate(channel.size, [&](std::size_t i) {
      return *bias++ + coarse_noise(stream, channel.start, i) * (channel.noise * 0x1p-15);
    });
    Value* values = &frame[channel.start];
    if (channel.is_orientation) {
      std::ranges::copy(
          control::turned(control::rotation_at(values), control::vector_at(errors.data())), values);
    } else {
      for (std::size_t i = 0; i < channel.size; ++i) values[i] = values[i] + errors[i];
    }
  }
}

void Sensors::sense(View& view, bool stepped) const {
  Values frame = stepped ? delayed_frame(view) : perfect_frame(view, false);
  if (!stepped) view.set("sensor_line", filled_line(frame, view["sensor_line"].size()));
  add_errors(view, frame);
  std::size_t start = 0;
  for (const Sensor& sensor : sensors_of(robot_)) {
    view.set(sensor.variable(), slice(frame, start, sensor.size));
    start += sensor.size;
  }
}

}  // namespace abreast::tasks
