// Every access to a file goes through here and is recorded, so that a load can be replayed.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "abreast/model.h"
#include "model/source.h"

namespace abreast {

using Path = std::filesystem::path;

// All that a model's load depended on. Paths are absolute.
struct ModelFiles {
  Path main;
  UrdfOptions options;
  std::set<Path> present;  // the files that were looked for and found
  std::map<Path, std::string> contents;
};

// A file that was looked for in several places.
struct Search {
  std::optional<Path> found;
  std::string places;  // if it was not: "looked for ..."
  bool guessed = false;
};

class FileReader {
 public:
  // What `files` does not hold is looked for on disk, or else does not exist.
  FileReader(ModelFiles files, bool use_disk);

  bool exists(const Path& path);
  Search find(const std::vector<Path>& candidates);
  const std::string& read(const Path& path, std::size_t most_bytes, const Source& user);

  // The home folder of the user who first loaded the model.
  std::string home();

  const ModelFiles& files() const { return files_; }
  ModelFiles release() { return std::move(files_); }
  Path folder() const { return files_.main.parent_path(); }

  // The file as a whole, under the name that messages give it.
  Source source(const Path& path) const;

 private:
  ModelFiles files_;
  bool use_disk_;
  std::size_t total_bytes_ = 0;
};

// Where ModelFiles keeps bytes that were handed over, which stand for any file of the same name.
Path handed_over(const Path& path);

// A path as a robot file gives it, perhaps with Windows' separators.
Path path_from(std::string text, const Source& source);
std::string lower_case_extension(const Path& path);

}  // namespace abreast
