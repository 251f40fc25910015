// A snapshot or a model's archive, as it is and again with its checksum put right.
#include <cstring>

#include "abreast/locomotion.h"
#include "physics/snapshot.h"
#include "robots.h"

namespace abreast::fuzz {
namespace {

constexpr int kEnvs = 1;

Model load(const std::string& path) { return Model::load(Path(ABREAST_ROOT) / path); }

// With delays, histories and a gait, all of which a snapshot must remember.
Environment walker(const EnvironmentOptions& options) {
  LocomotionSettings settings;
  for (const std::string leg : {"front_left", "front_right", "hind_left", "hind_right"}) {
    settings.control.joints.push_back({leg + "_knee", -1.5, 0.5, 35, 1});
    settings.control.feet.push_back(leg + "_foot");
  }
  settings.control.terms = {{"filtered_gravity"}, {"joint_positions", 2, 0.5, 3}, {"gait_clock"}};
  settings.robot.height = 0.32;
  settings.terrain = {0.03, 4, 0.5, 0};
  settings.randomisation.mass = {0.8, 1.2};
  settings.randomisation.sensor_delay = settings.randomisation.actuator_delay = {0, 0.03};
  return make_locomotion(load("python/abreast/_locomotion/quadruped.xml"), settings, options);
}

Status step(Environment& envs) {
  Transition result;
  return envs.step(std::vector<float>(kEnvs * envs.action_bounds().size(), 0.5F), result);
}

struct Subject {
  Environment envs;
  std::string sample;
};

std::vector<Subject> make_subjects() {
  EnvironmentOptions options;
  options.simulator = {kEnvs, Precision::kFloat32, 1};
  options.max_episode_steps = 100;
  std::vector<Subject> subjects;
  subjects.push_back({walker(options), {}});
  subjects.push_back({{"Ant-v5", load("tests/models/features/sensors.xml"), {}, options}, {}});
  for (auto& [envs, sample] : subjects) {
    Transition result;
    envs.reset(result, {0, {}, {}});
    for (int i = 0; i < 5; ++i) step(envs);
    sample = envs.snapshot();
  }
  return subjects;
}

std::vector<Subject>& subjects() {
  static std::vector<Subject> all = make_subjects();
  return all;
}

// As many whole sections as the bytes hold, written anew.
std::string seal_snapshot(std::string_view bytes) {
  constexpr std::size_t kHeader = 32;
  Snapshot snapshot(kEnvs);
  bytes.remove_prefix(std::min(kHeader, bytes.size()));
  for (std::array<std::uint64_t, 2> sizes{}; bytes.size() >= sizeof sizes;) {
    std::memcpy(&sizes, bytes.data(), sizeof sizes);
    bytes.remove_prefix(sizeof sizes);
    const auto [name, data] = sizes;
    if (name > bytes.size() || data > bytes.size() - name) break;
    snapshot.add(std::string(bytes.substr(0, name)), bytes.data() + name, data);
    bytes.remove_prefix(name + data);
  }
  return snapshot.serialize();
}

void try_snapshot(const std::string& bytes) {
  for (Subject& subject : subjects()) {
    Environment& envs = subject.envs;
    if (accepts([&] { envs.restore(bytes); })) {
      step(envs);
      envs.restore(subject.sample);
    }
    require(envs.snapshot() == subject.sample, "a snapshot leaves no trace, refused or replaced");
  }
}

void try_archive(std::string archive) {
  constexpr std::size_t kChecksumAt = 18;
  constexpr std::size_t kBodyAt = kChecksumAt + sizeof(std::uint32_t);
  accepts([&] { read_archive(archive); });
  if (archive.size() < kBodyAt) return;
  const std::uint32_t checksum = crc_of(std::string_view(archive).substr(kBodyAt));
  std::memcpy(&archive[kChecksumAt], &checksum, sizeof checksum);
  load_and_step(archive);
}

}  // namespace

std::vector<std::string> own_seeds() {
  std::vector<std::string> seeds;
  for (const Subject& subject : subjects()) seeds.push_back(subject.sample);
  return seeds;
}

void try_input(std::string_view bytes) {
  if (bytes.starts_with("abreast")) return try_archive(std::string(bytes));
  accepts([&] { Snapshot::parse(bytes, kEnvs); });
  try_snapshot(seal_snapshot(bytes));
}

}  // namespace abreast::fuzz
