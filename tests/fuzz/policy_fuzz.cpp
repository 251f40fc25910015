// A policy file, as it is and again with its header's length and its checksum put right.
#include <cstring>

#include "abreast/policy.h"
#include "fuzz.h"

namespace abreast::fuzz {
namespace {

constexpr std::size_t kPrefix = sizeof(std::uint64_t);

// Where the braces of the header balance, and its padding ends.
std::size_t header_end(std::string_view file) {
  std::size_t end = kPrefix;
  for (int depth = 0; end < file.size() && (depth > 0 || end == kPrefix); ++end)
    depth += static_cast<int>(file[end] == '{') - static_cast<int>(file[end] == '}');
  return std::min(file.find_first_not_of(' ', end), file.size());
}

std::string seal(std::string file) {
  constexpr std::string_view kKey = R"("checksum":")";
  constexpr std::size_t kDigits = 8;
  const std::size_t key = file.find(kKey, kPrefix);
  if (key == std::string::npos) return file;
  const std::uint64_t length = header_end(file) - kPrefix;
  std::memcpy(file.data(), &length, kPrefix);
  file.replace(key + kKey.size(), kDigits, kDigits, '0');
  char digits[kDigits + 1];
  std::snprintf(digits, sizeof digits, "%08x", crc_of(file));
  return file.replace(key + kKey.size(), kDigits, digits);
}

Layer::Tensor filled(const std::vector<std::size_t>& shape) {
  return {shape, std::vector<float>(shape.size() == 1 ? shape[0] : shape[0] * shape[1], 0.25F)};
}

// For one joint, from three numbers.
std::string sample(std::vector<Layer> layers, bool controls, bool stores_program = false) {
  const auto box = [](const char* key, std::int64_t size) {
    return Space::box(key, DType::float32, {size}, {-1.0}, {1.0});
  };
  PolicySettings settings{Layout(Space::dict("", {box("gait_clock", 2), box("last_action", 1)})),
                          Layout(box("", 1))};
  PolicyWeights weights{std::move(layers)};
  if (controls) {
    ControlSettings control;
    control.joints = {{"knee"}};
    control.terms = {{"gait_clock"}, {"last_action"}};
    settings.joint_names = {"knee"};
    settings.period = control.period;
    settings.control = control;
    weights.normalizer.emplace(4, std::vector{0.0, 1.0, 2.0}, std::vector{1.0, 2.0, 3.0});
    weights.log_std = {-1};
  }
  if (stores_program) settings.program = *Policy(settings, weights).program();
  return Policy(std::move(settings), std::move(weights)).to_bytes();
}

}  // namespace

std::vector<std::string> own_seeds() {
  const Layer linear{"linear", 0, filled({1, 3}), {}, filled({1})};
  const auto recurrent = [](const char* kind, std::size_t gates) {
    return Layer{kind, 0, filled({gates, 3}), filled({gates, 1}), filled({gates}), filled({gates})};
  };
  const Layer norm{"layer_norm", 1e-5, filled({3}), {}, filled({3})};
  std::vector seeds{sample({norm, {"elu", 1}, linear}, true), sample({recurrent("gru", 3)}, false),
                    sample({recurrent("lstm", 4), {"tanh"}}, false), sample({linear}, true, true)};
  for (const std::string& seed : seeds) require(seal(seed) == seed, "a file is sealed as written");
  return seeds;
}

void try_input(std::string_view bytes) {
  accepts([&] { Policy::from_bytes(bytes); });
  std::optional<Policy> policy;
  accepts([&] { policy = Policy::from_bytes(seal(std::string(bytes))); });
  std::string saved;
  if (policy && accepts([&] { saved = policy->to_bytes(); }))
    require(Policy::from_bytes(saved).to_bytes() == saved, "a policy loads as it was saved");
}

}  // namespace abreast::fuzz
