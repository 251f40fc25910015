#include "control/safetensors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "abreast/policy.h"

namespace abreast::control {
namespace {

using Json = nlohmann::json;
static_assert(std::endian::native == std::endian::little, "tensors are copied as they are stored");

constexpr std::size_t kPrefix = sizeof(std::uint64_t);  // holds the header's length
constexpr int kMostDepth = 2 * Layout::kMaxDepth + 8;
constexpr std::size_t kMostContainers = 100'000;
constexpr std::string_view kChecksumKey = R"("checksum":")", kBlank = "00000000";

[[noreturn]] void refuse(const std::string& cause) { throw std::invalid_argument(cause); }

constexpr auto kCrcTable = [] {
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    std::uint32_t rest = byte;
    for (int bit = 0; bit < 8; ++bit) rest = (rest >> 1U) ^ ((rest & 1U) != 0 ? 0xEDB88320U : 0U);
    table[byte] = rest;
  }
  return table;
}();

// zlib's CRC-32 in hexadecimal, of the file with zeros for the digits at `place`.
std::string checksum(std::string_view file, std::size_t place) {
  std::uint32_t crc = ~0U;
  for (const std::string_view part :
       {file.substr(0, place), kBlank, file.substr(place + kBlank.size())}) {
    for (const unsigned char byte : part) crc = kCrcTable[(crc ^ byte) & 0xFFU] ^ (crc >> 8U);
  }
  std::string digits;
  for (crc = ~crc; digits.size() < kBlank.size(); crc <<= 4U)
    digits += "0123456789abcdef"[crc >> 28U];
  return digits;
}

void check_checksum(std::string_view file, std::string_view header) {
  const std::size_t key = header.find(kChecksumKey);
  if (key == header.npos || header.size() - key < kChecksumKey.size() + kBlank.size()) {
    refuse("the file was altered or damaged: it has no checksum");
  }
  const std::size_t place = kPrefix + key + kChecksumKey.size();
  if (file.substr(place, kBlank.size()) != checksum(file, place)) {
    refuse("the file was altered or damaged: its checksum does not match");
  }
}

void check_limits(std::size_t file_bytes, std::uint64_t header_bytes) {
  if (file_bytes > Policy::kMaxFileBytes || header_bytes > Policy::kMaxHeaderBytes) {
    refuse("the file is beyond the limit of " + std::to_string(Policy::kMaxFileBytes >> 20U) +
           " MiB, or its header beyond that of " + std::to_string(Policy::kMaxHeaderBytes >> 20U) +
           " MiB");
  }
}

std::string_view header_of(std::string_view file) {
  if (file.size() <= kPrefix) refuse("the file is empty or truncated");
  if (file[kPrefix] != '{') refuse("this is not a safetensors file, or its start is damaged");
  std::uint64_t length = 0;
  std::memcpy(&length, file.data(), kPrefix);
  check_limits(file.size(), length);
  if (length > file.size() - kPrefix) refuse("the file is truncated within its header");
  return file.substr(kPrefix, length);
}

void check_format(const Json& metadata, const std::string& format, int version) {
  if (!metadata.is_object() || metadata.value("format", Json()) != format) {
    refuse("this safetensors file is not an Abreast policy: its metadata lacks the format " +
           format);
  }
  const Json actual = metadata.value("version", Json());
  int known = 1;
  while (known <= version && actual != std::to_string(known)) ++known;
  if (known > version) {
    refuse("the file has format version " + actual.dump(-1, ' ', true).substr(0, 20) +
           ", and this release reads only up to version " + std::to_string(version) +
           ": if the file is newer, upgrade Abreast");
  }
}

StoredTensor read_tensor(const std::string& name, const Json& entry, std::string_view data) {
  const std::string what = "the size of tensor '" + name + "'";
  const Json &dtype = entry.at("dtype"), &shape = entry.at("shape");
  if ((dtype != "F32" && dtype != "F64") || !shape.is_array() || shape.empty() ||
      shape.size() > 2) {
    refuse("tensor '" + name + "' is not a vector or matrix of F32 or F64");
  }
  StoredTensor tensor{dtype == "F64", {}, {}};
  std::uint64_t bytes = tensor.is_double ? sizeof(double) : sizeof(float);
  for (const Json& length : shape)
    bytes *= tensor.shape.emplace_back(whole_number(length, Policy::kMaxFileBytes, what));
  const std::size_t begin = whole_number(entry.at("data_offsets").at(0), SIZE_MAX, what);
  const std::size_t end = whole_number(entry.at("data_offsets").at(1), SIZE_MAX, what);
  if (end < begin || end - begin != bytes) {
    refuse("the file was altered or damaged: tensor '" + name + "' does not fill its place");
  }
  if (end > data.size()) refuse("the file is truncated: it ends before tensor '" + name + "' does");
  tensor.bytes = data.substr(begin, bytes);
  return tensor;
}

// Tensors that shared bytes could claim far more memory than the file has.
void check_tiling(const std::map<std::string, StoredTensor>& tensors, std::string_view data) {
  std::vector<std::pair<const char*, std::size_t>> places;
  places.reserve(tensors.size() + 1);
  for (const auto& [name, tensor] : tensors)
    places.emplace_back(tensor.bytes.data(), tensor.bytes.size());
  places.emplace_back(data.data() + data.size(), 0);
  std::ranges::sort(places);
  const char* next = data.data();
  for (const auto& [start, size] : places) {
    if (start != next) refuse("the file's tensors overlap, or leave bytes over");
    next += size;
  }
}

}  // namespace

Json parse_object(std::string_view text, const std::string& what) {
  std::size_t containers = 0;
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') quoted = !quoted;
    if (quoted && text[i] == '\\') ++i;
    if (quoted) continue;
    if (text[i] == ']' || text[i] == '}') --depth;
    if ((text[i] == '[' || text[i] == '{') &&
        (++depth > kMostDepth || ++containers > kMostContainers)) {
      refuse(what + " is nested too deeply, or has too many parts");
    }
  }
  Json json = Json::parse(text, nullptr, false);
  if (!json.is_object()) refuse(what + " is damaged: it is not a JSON object");
  return json;
}

std::size_t whole_number(const Json& value, std::size_t most, const std::string& what) {
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > most) {
    refuse(what + " is not a whole number up to " + std::to_string(most));
  }
  return value.get<std::size_t>();
}

Safetensors Safetensors::read(std::string_view file, const std::string& format, int version) {
  const std::string_view text = header_of(file), data = file.substr(kPrefix + text.size());
  Json header = parse_object(text, "the file's header");
  const Json metadata = std::move(header["__metadata__"]);
  header.erase("__metadata__");
  // A newer format may have another checksum, and a short file deserves its own message.
  check_format(metadata, format, version);
  Safetensors result;
  try {
    metadata.get_to(result.metadata);
    for (const auto& [name, entry] : header.get_ref<const Json::object_t&>())
      result.tensors.emplace(name, read_tensor(name, entry, data));
  } catch (const Json::exception& error) {
    refuse(std::string("the file's header is damaged: ") + error.what());
  }
  check_checksum(file, text);
  check_tiling(result.tensors, data);
  return result;
}

std::string Safetensors::write(const std::string& format, int version) const {
  Json header = {{"__metadata__", metadata}};
  header["__metadata__"].update(
      {{"format", format}, {"version", std::to_string(version)}, {"checksum", kBlank}});
  std::string data;
  // Doubles go first, so that every tensor is aligned.
  for (const bool doubles : {true, false}) {
    for (const auto& [name, tensor] : tensors) {
      if (tensor.is_double != doubles) continue;
      header[name] = {{"dtype", doubles ? "F64" : "F32"},
                      {"shape", tensor.shape},
                      {"data_offsets", {data.size(), data.size() + tensor.bytes.size()}}};
      data += tensor.bytes;
    }
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = text.size();
  check_limits(kPrefix + length + data.size(), length);
  std::string file = std::string(reinterpret_cast<const char*>(&length), kPrefix) + text + data;
  const std::size_t place = kPrefix + text.find(kChecksumKey) + kChecksumKey.size();
  return file.replace(place, kBlank.size(), checksum(file, place));
}

const std::string& Safetensors::text_at(const std::string& key) const {
  const auto entry = metadata.find(key);
  if (entry == metadata.end()) throw std::invalid_argument("the metadata lacks '" + key + "'");
  return entry->second;
}

nlohmann::json Safetensors::object_at(const std::string& key) const {
  return parse_object(text_at(key), "the metadata's '" + key + "'");
}

}  // namespace abreast::control
