// Observer runs the built-in terms' program in the caller's numbers: its ports, then its registers.
#include <algorithm>
#include <stdexcept>

#include "control/actor_program.h"
#include "control/observation_terms.h"
#include "control/port_array.h"
#include "control/sensor_input.h"

namespace abreast {

using namespace control;

struct Observer::Parts {
  std::vector<std::pair<Reading, PortArray::Port>> inputs;
  PortArray::Port first;
  std::size_t registers_at;
  program::Evaluator evaluator;
};

Observer::Observer(const ControlSettings& settings) {
  for (const TermSettings& term : settings.terms) {
    const ObservationKind& kind = observation_kind(term);
    terms_.push_back({term, kind.size(settings), kind.unit, kind.privileged,
                      static_cast<int>(&kind - observation_kinds().data())});
    size_ += terms_.back().width * term.history;
  }
  const Program program = complete_observation(make_observe_program(settings), settings, {});
  PortArray ports;
  ports.add("actor.phase", 1);
  ports.add("observation", size_);

  std::map<std::string, Reading> sources{{"action", &Readings::last_action},
                                         {"supplied.base_velocity", &Readings::base_velocity},
                                         {"supplied.base_height", &Readings::base_height},
                                         {"supplied.height_scan", &Readings::height_scan},
                                         {"supplied.foot_heights", &Readings::foot_heights},
                                         {"supplied.air_times", &Readings::air_times}};
  for (const Sensor& sensor : kSensors) sources[sensor.port()] = sensor.reading;
  std::vector<std::pair<Reading, PortArray::Port>> inputs;
  for (const auto& [name, size] : program.inputs) {
    if (sources.contains(name)) {
      inputs.emplace_back(sources[name], ports.add(name, size));
    } else if (name.starts_with(kSuppliedPort)) {
      throw std::invalid_argument("Readings has no member for '" + name + "'; use a Controller");
    }
  }
  const PortArray::Port first = ports.add("first", 1);
  program::Evaluator evaluator = ports.link(program);
  state_size_ = ports.size() + evaluator.registers_size();
  parts_ = std::make_shared<const Parts>(Parts{inputs, first, ports.size(), std::move(evaluator)});
}

bool Observer::needs(Reading reading) const noexcept {
  return std::ranges::any_of(parts_->inputs, [&](const auto& in) { return in.first == reading; });
}

void Observer::run(const Readings& readings, bool first, std::span<double> state) const noexcept {
  for (const auto& [reading, port] : parts_->inputs)
    std::copy_n((readings.*reading).data(), port.size, port.in(state).data());
  state[parts_->first.start] = first ? 1 : 0;
  const program::Storage storage = program::single_row(state.data());
  parts_->evaluator.run(state.data() + parts_->registers_at, &storage);
}

void Observer::start(const Readings& readings, std::span<double> state) const noexcept {
  run(readings, true, state);
}

void Observer::update(const Readings& readings, std::span<double> state) const noexcept {
  run(readings, false, state);
}

}  // namespace abreast
