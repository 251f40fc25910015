// The safetensors container, with a checksum of the whole file in its metadata.
#pragma once

#include <cstring>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <stdexcept>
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

  // These throw std::invalid_argument if the metadata lacks the key.
  const std::string& text_at(const std::string& key) const;
  nlohmann::json object_at(const std::string& key) const;

  // A tensor without a shape is a vector. One without values is left out.
  template <class Value>
  void put(const std::string& name, std::span<const Value> values,
           std::vector<std::size_t> shape = {}) {
    if (values.empty()) return;
    if (shape.empty()) shape = {values.size()};
    tensors[name] = {sizeof(Value) == sizeof(double),
                     std::move(shape),
                     {reinterpret_cast<const char*>(values.data()), values.size_bytes()}};
  }

  // Removes a tensor, and returns its values: none if it is not there.
  template <class Value>
  std::vector<Value> take(const std::string& name, std::vector<std::size_t>* shape = nullptr) {
    const auto node = tensors.extract(name);
    if (!node) return {};
    const StoredTensor& tensor = node.mapped();
    if (tensor.is_double != (sizeof(Value) == sizeof(double)) || tensor.bytes.empty())
      throw std::invalid_argument("tensor '" + name + "' is empty, or has the wrong dtype");
    if (shape != nullptr) *shape = tensor.shape;
    std::vector<Value> values(tensor.bytes.size() / sizeof(Value));
    std::memcpy(values.data(), tensor.bytes.data(), tensor.bytes.size());
    return values;
  }

  std::map<std::string, std::string> metadata;
  std::map<std::string, StoredTensor> tensors;
};

// Throws std::invalid_argument, naming `what`, for JSON that is not an object or is too deep to
// copy and print by recursion.
nlohmann::json parse_object(std::string_view text, const std::string& what);

// Throws std::invalid_argument unless the value is a whole number from 0 to `most`.
std::size_t whole_number(const nlohmann::json& value, std::size_t most, const std::string& what);

}  // namespace abreast::control
