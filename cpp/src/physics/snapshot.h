// The snapshot format: named arrays of bytes, each with a row per environment.
//
// "ABRSNAP\n", a version, the number of environments and the number of sections; then for each
// section the sizes of its name and of its data, its name and its data; last, a checksum of all
// before it. Those numbers are 64-bit little-endian.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace abreast {

struct ModelData;

std::uint64_t checksum(std::string_view bytes);

// Of a model's structure: the names, kinds and connections of its parts. It has none of their
// numbers, so a state still fits a robot that was only retuned. Snapshots store it: never change
// it.
std::uint64_t fingerprint(const ModelData& model);

// Refers to bytes that it does not own.
class Snapshot {
 public:
  explicit Snapshot(std::size_t num_envs) : num_envs_(num_envs) {}

  // Throws std::invalid_argument unless the bytes are a whole snapshot of this many environments.
  static Snapshot parse(std::string_view bytes, std::size_t num_envs);
  std::string serialize() const;

  void add(const std::string& name, const void* data, std::size_t bytes);

  // Throws std::invalid_argument unless the section holds exactly these bytes.
  void require_same(const std::string& name, const void* data, std::size_t bytes) const;

  // Empty if there is no such section.
  std::string_view find(const std::string& name) const;
  // Throws std::invalid_argument unless the section has this size.
  std::string_view require(const std::string& name, std::size_t bytes) const;

 private:
  std::size_t num_envs_;
  std::map<std::string, std::string_view> sections_;
};

}  // namespace abreast
