#include "formats/archive.h"

#include <zlib.h>

#include <cstdint>

#include "formats/bytes.h"

namespace abreast {
namespace {

constexpr std::string_view kMagic = "abreast model\n";
constexpr std::uint32_t kVersion = 1;

std::uint32_t checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

template <class Value>
void put(std::string& out, Value value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put_text(std::string& out, const std::string& text) {
  put<std::uint64_t>(out, text.size());
  out += text;
}

std::string take_text(ByteReader& reader) {
  return std::string(reader.take(reader.read<std::uint64_t>()));
}

}  // namespace

std::string write_archive(const ModelFiles& files) {
  const UrdfOptions& options = files.options;
  std::string body;
  put_text(body, files.main);
  for (const bool flag : {options.floating_base, options.ground, options.self_collision}) {
    put<std::uint8_t>(body, flag ? 1 : 0);
  }
  put<std::uint64_t>(body, options.package_dirs.size());
  for (const auto& [name, folder] : options.package_dirs) {
    put_text(body, name);
    put_text(body, folder);
  }
  put<std::uint64_t>(body, files.present.size());
  for (const Path& path : files.present) put_text(body, path);
  put<std::uint64_t>(body, files.contents.size());
  for (const auto& [path, bytes] : files.contents) {
    put_text(body, path);
    put_text(body, bytes);
  }

  std::string archive(kMagic);
  put(archive, kVersion);
  put(archive, checksum(body));
  return archive + body;
}

ModelFiles read_archive(std::string_view archive) {
  const Source source{"model archive", 0, ""};
  if (!archive.starts_with(kMagic)) source.fail("these bytes were not written by Abreast");
  ByteReader reader(archive.substr(kMagic.size()), source);
  if (const auto version = reader.read<std::uint32_t>(); version != kVersion) {
    source.fail("its format is version " + std::to_string(version) +
                "; upgrade Abreast to read it");
  }
  const auto expected = reader.read<std::uint32_t>();
  if (expected != checksum(archive.substr(archive.size() - reader.left()))) {
    source.fail("it is damaged or cut short");
  }

  ModelFiles files;
  UrdfOptions& options = files.options;
  files.main = take_text(reader);
  for (bool* flag : {&options.floating_base, &options.ground, &options.self_collision}) {
    *flag = reader.read<std::uint8_t>() != 0;
  }
  for (auto left = reader.read<std::uint64_t>(); left > 0; --left) {
    const std::string name = take_text(reader);
    options.package_dirs[name] = take_text(reader);
  }
  for (auto left = reader.read<std::uint64_t>(); left > 0; --left) {
    files.present.insert(take_text(reader));
  }
  for (auto left = reader.read<std::uint64_t>(); left > 0; --left) {
    const Path path = take_text(reader);
    files.contents[path] = take_text(reader);
  }
  return files;
}

}  // namespace abreast
