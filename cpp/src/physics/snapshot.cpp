#include "physics/snapshot.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <stdexcept>

#include "base/random.h"
#include "model/data.h"

namespace abreast {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "ABRSNAP\n";
constexpr std::uint64_t kVersion = 1;
constexpr std::size_t kWord = sizeof(std::uint64_t);

void append_number(std::string& bytes, std::uint64_t number) {
  bytes.append(reinterpret_cast<const char*>(&number), kWord);
}

std::string_view take(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) throw std::invalid_argument("the snapshot is truncated");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::uint64_t take_number(std::string_view& bytes) {
  std::uint64_t number = 0;
  std::memcpy(&number, take(bytes, kWord).data(), kWord);
  return number;
}

}  // namespace

std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t sum = bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += kWord) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, std::min(kWord, bytes.size() - at));
    sum += Random::mix(word ^ Random::mix(at));
  }
  return sum;
}

std::uint64_t fingerprint(const ModelData& model) {
  std::string text;
  const auto add = [&](char part, const std::string& name, int kind, int owner) {
    text.append(1, part).append(name).append(1, '\0');
    append_number(text, kind);
    append_number(text, owner);
  };
  for (const Body& body : model.bodies) add('b', body.name, body.mocap, body.parent);
  for (const Joint& joint : model.joints)
    add('j', joint.name, static_cast<int>(joint.type), joint.body);
  for (const Actuator& actuator : model.actuators)
    add('a', actuator.name, actuator.target_type == ObjectType::kTendon ? 1 : 0, actuator.target);
  return checksum(text);
}

Snapshot Snapshot::parse(std::string_view bytes, std::size_t num_envs) {
  if (!bytes.starts_with(kMagic)) throw std::invalid_argument("this is not an Abreast snapshot");
  std::string_view rest = bytes.substr(kMagic.size());
  if (const std::uint64_t version = take_number(rest); version != kVersion) {
    throw std::invalid_argument("the snapshot has format version " + std::to_string(version) +
                                ", which this release cannot read: upgrade Abreast");
  }
  const std::uint64_t stored_envs = take_number(rest);
  Snapshot snapshot(num_envs);
  for (std::uint64_t left = take_number(rest); left > 0; --left) {
    const std::uint64_t name_size = take_number(rest);
    const std::uint64_t data_size = take_number(rest);
    const std::string name(take(rest, name_size));
    snapshot.sections_[name] = take(rest, data_size);
  }
  if (take_number(rest) != checksum(bytes.substr(0, bytes.size() - kWord)) || !rest.empty()) {
    throw std::invalid_argument("the snapshot has been altered: its checksum is wrong");
  }
  if (stored_envs != num_envs) {
    throw std::invalid_argument("the snapshot holds " + std::to_string(stored_envs) +
                                " environments, and this batch has " + std::to_string(num_envs));
  }
  return snapshot;
}

std::string Snapshot::serialize() const {
  std::size_t size = kMagic.size() + 4 * kWord;
  for (const auto& [name, data] : sections_) size += 2 * kWord + name.size() + data.size();
  std::string bytes(kMagic);
  bytes.reserve(size);
  append_number(bytes, kVersion);
  append_number(bytes, num_envs_);
  append_number(bytes, sections_.size());
  for (const auto& [name, data] : sections_) {
    append_number(bytes, name.size());
    append_number(bytes, data.size());
    bytes.append(name).append(data);
  }
  append_number(bytes, checksum(bytes));
  return bytes;
}

void Snapshot::add(const std::string& name, const void* data, std::size_t bytes) {
  sections_[name] = {static_cast<const char*>(data), bytes};
}

void Snapshot::require_same(const std::string& name, const void* data, std::size_t bytes) const {
  if (find(name) != std::string_view(static_cast<const char*>(data), bytes))
    throw std::invalid_argument("the snapshot is of another " + name);
}

std::string_view Snapshot::find(const std::string& name) const {
  const auto section = sections_.find(name);
  return section == sections_.end() ? std::string_view() : section->second;
}

std::string_view Snapshot::require(const std::string& name, std::size_t bytes) const {
  const std::string_view data = find(name);
  if (data.size() != bytes) {
    throw std::invalid_argument("the snapshot is of another model or task: its " + name + " has " +
                                std::to_string(data.size() / num_envs_) +
                                " bytes for each environment, not " +
                                std::to_string(bytes / num_envs_));
  }
  return data;
}

}  // namespace abreast
