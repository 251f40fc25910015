// A trained policy: what turns observations into actions, and the file that stores it.
// docs/policies.md has the layers' equations and the file's format.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "abreast/control.h"
#include "abreast/layout.h"
#include "abreast/program.h"
#include "abreast/running_moments.h"

namespace abreast {

// One step of a network, with PyTorch's equations, shapes and order of gates.
struct Layer {
  // In C order. One that a layer lacks has no shape.
  struct Tensor {
    std::vector<std::size_t> shape;
    std::vector<float> values;
  };

  // linear, layer_norm, gru, lstm, relu, leaky_relu, elu, tanh, sigmoid, silu, gelu or gelu_tanh.
  std::string kind;
  double parameter = 0;  // layer_norm's epsilon, leaky_relu's slope or elu's alpha
  Tensor weight{}, recurrent_weight{}, bias{}, recurrent_bias{};
};

// What training changes.
struct PolicyWeights {
  std::vector<Layer> layers;
  std::optional<RunningMoments> normalizer{};
  std::vector<float> log_std{};  // of the Gaussian around the outputs: one for each, or none
};

// The stages on either side of the network, as programs. docs/policies.md lists their ports.
struct ActorProgram {
  Program observe;  // from readings to the value of each term, before its scale and history
  Program act;      // from an action to the motors' commands
};

// What training does not change.
struct PolicySettings {
  Layout observations;
  Layout actions;  // one box of floating-point numbers

  // The network sees clip((observation - mean) / sqrt(variance + epsilon), +-observation_clip).
  double epsilon = 1e-8;
  double observation_clip = kUnlimited;
  // Whether outputs reach the actions' bounds through tanh. Otherwise they are clipped to them.
  bool squash = false;

  std::string task{};
  std::vector<std::string> joint_names{}, actuator_names{};
  double period = 0;      // s between control ticks, or 0 if unknown
  int action_repeat = 1;  // ticks for which an action is held
  // The stages before the observation and after the action, if the task has them.
  std::optional<ControlSettings> control{};
  // Stages that ran in Python, such as "the Python term 'slope'".
  std::vector<std::string> python_stages{};
  std::string training = "{}";  // a JSON object of facts for people
  // For a task with terms or motors of its own. Without it, `control` has only built-in ones.
  std::optional<ActorProgram> program{};
};

// Immutable, cheap to copy, and safe to use from many threads at once. Making or loading one throws
// std::invalid_argument with the cause.
class Policy {
 public:
  static constexpr std::size_t kMaxFileBytes = std::size_t{256} << 20U;
  static constexpr std::size_t kMaxHeaderBytes = std::size_t{8} << 20U;
  static constexpr std::size_t kMaxLayers = 256;
  static constexpr std::size_t kMaxWidth = 65536;

  Policy(PolicySettings settings, PolicyWeights weights);
  // The same settings. This only checks and packs the weights.
  Policy with_weights(PolicyWeights weights) const;

  // These verify the checksum, and replay the file's test vectors.
  static Policy load(const std::filesystem::path& path);
  static Policy from_bytes(std::string_view bytes);
  std::string to_bytes() const;
  // Replaces the file in one step, or throws std::system_error and leaves it as it was.
  void save(const std::filesystem::path& path) const;

  const PolicySettings& settings() const noexcept;
  const PolicyWeights& weights() const noexcept;
  std::span<const float> log_std() const noexcept { return weights().log_std; }
  // That of the settings, or else the one that their `control` stands for. Null without `control`.
  const ActorProgram* program() const noexcept;
  // What the observation needs and a robot lacks, such as "the privileged term 'base_height'".
  std::vector<std::string> simulation_only_stages() const;

  std::size_t observation_size() const noexcept { return settings().observations.size(); }
  std::size_t action_size() const noexcept { return settings().actions.size(); }
  // Of one row: each GRU's h, and each LSTM's h and c, in order. An episode starts with zeros.
  std::size_t memory_size() const noexcept;
  // In floats, for any number of rows. Scratch needs no alignment, and carries nothing over.
  std::size_t scratch_size() const noexcept;

  // Runs rows of raw observations through the normaliser, the clip and the network, and advances
  // their memory. A row's bits depend on no other row. Allocates nothing. Returns false, and does
  // nothing, if the spans do not hold equally many whole rows or the scratch is short.
  bool evaluate(std::span<const float> observations, std::span<float> memory,
                std::span<float> outputs, std::span<float> scratch) const noexcept;
  bool evaluate(std::span<const double> observations, std::span<float> memory,
                std::span<float> outputs, std::span<float> scratch) const noexcept;

  // Brings rows of outputs within the action space, in place if wanted. NaN stays NaN. Both
  // overloads give the same values, and return false as `evaluate` does.
  bool to_actions(std::span<const float> outputs, std::span<float> actions) const noexcept;
  bool to_actions(std::span<const float> outputs, std::span<double> actions) const noexcept;

 private:
  struct Fixed;
  struct Parts;
  Policy(std::shared_ptr<const Fixed> fixed, PolicyWeights weights);

  std::shared_ptr<const Fixed> fixed_;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace abreast
