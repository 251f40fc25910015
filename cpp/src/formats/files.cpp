#include "formats/files.h"

#include <algorithm>
#include <fstream>

#include "base/spelling.h"
#include "model/limits.h"

namespace abreast {

FileReader::FileReader(ModelFiles files, bool use_disk)
    : files_(std::move(files)), use_disk_(use_disk) {}

bool FileReader::exists(const Path& path) {
  std::error_code ignored;
  // Regular files only: a pipe or a device might never end.
  if (use_disk_ && std::filesystem::is_regular_file(path, ignored)) files_.present.insert(path);
  return files_.present.contains(path);
}

Search FileReader::find(const std::vector<Path>& candidates) {
  std::set<Path> tried;
  std::string places;
  for (const Path& candidate : candidates) {
    const Path path = candidate.lexically_normal();
    if (!tried.insert(path).second) continue;
    // The two differ if ".." follows a symbolic link. The file that the system finds wins.
    std::error_code ignored;
    const bool same = path == candidate || (use_disk_ && equivalent(path, candidate, ignored));
    if (!same && exists(candidate)) return {candidate, ""};
    if (exists(path)) return {path, ""};
    places += (places.empty() ? "looked for " : ", ") + path.string();
  }
  for (const Path& candidate : candidates) {
    if (files_.contents.contains(handed_over(candidate))) return {handed_over(candidate), ""};
  }
  return {std::nullopt, places};
}

const std::string& FileReader::read(const Path& path, std::size_t most_bytes, const Source& user) {
  const auto known = files_.contents.find(path);
  std::error_code error;
  const bool held = known != files_.contents.end();
  if (!held && !(use_disk_ && exists(path))) user.fail("there is no file " + path.string());
  const std::size_t size = held ? known->second.size() : std::filesystem::file_size(path, error);
  if (error) user.fail("cannot read " + path.string() + ": " + error.message());
  user.check_limit(size, most_bytes, "bytes in " + path.filename().string());
  total_bytes_ += size;
  user.check_limit(total_bytes_, limits::kTotalBytes, "bytes in all files");
  if (held) return known->second;

  std::string bytes(size, '\0');
  std::ifstream stream(path, std::ios::binary);
  if (!stream.read(bytes.data(), static_cast<std::streamsize>(size))) {
    user.fail("cannot read " + path.string());
  }
  return files_.contents[path] = std::move(bytes);
}

std::string FileReader::home() {
  const Path key = "~";  // Relative, so no real file has it.
  if (use_disk_) files_.contents.try_emplace(key, home_folder());
  return files_.contents.contains(key) ? files_.contents.at(key) : key.string();
}

Source FileReader::source(const Path& path) const {
  return {path.lexically_normal().lexically_relative(folder().lexically_normal()).string(), 0, ""};
}

// Relative, so no real file has it.
Path handed_over(const Path& path) { return "<assets>" / path.filename(); }

Path path_from(std::string text, const Source& source) {
  source.check_limit(text.size(), limits::kPathBytes, "bytes in a path");
  std::ranges::replace(text, '\\', '/');
  return text;
}

std::string lower_case_extension(const Path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return extension;
}

}  // namespace abreast
