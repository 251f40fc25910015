// The safetensors container, with a checksum of the whole file in its metadata.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace abreast::control {

// A tensor's bytes belong to whoever made it, or to the file that was read.
struct StoredTensor {
  bool is_double;
  std::vector<std::size_t> shape;
  std::string_view bytes;
};

struct Safetensors {
  // Both throw std::invalid_argument. The format and version are entries of the metadata.
  static Safetensors read(std::string_view file, const std::string& format, int version);
  std::string write(const std::string& format, int version) const;

  std::map<std::string, std::string> metadata;
  std::map<std::string, StoredTensor> tensors;
};

// Throws std::invalid_argument, naming `what`, for JSON that is not an object or is too deep to
// copy and print by recursion.
nlohmann::json parse_object(std::string_view text, const std::string& what);

// Throws std::invalid_argument unless the value is a whole number from 0 to `most`.
std::size_t whole_number(const nlohmann::json& value, std::size_t most, const std::string& what);

}  // namespace abreast::control
