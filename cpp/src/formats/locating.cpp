#include "formats/locating.h"

#include <algorithm>
#include <numeric>

#include "base/spelling.h"

namespace abreast {
namespace {

using Paths = std::vector<Path>;

struct PackagePath {
  std::string package;
  Path inside;
};

std::optional<PackagePath> split_package(std::string_view uri) {
  if (!uri.starts_with("package://") && !uri.starts_with("model://")) return {};
  uri.remove_prefix(uri.find(':') + 1);
  uri.remove_prefix(std::min(uri.find_first_not_of('/'), uri.size()));
  const std::string_view package = uri.substr(0, uri.find('/'));
  return {{std::string(package), Path(uri.substr(package.size())).relative_path()}};
}

std::string plain(FileReader& reader, const std::string& text) {
  return plain_path(text, text.find('~') == std::string::npos ? "" : reader.home());
}

// As written first, since a file's name may really have a blank or a percent sign.
std::vector<std::string> spellings(FileReader& reader, const std::string& text,
                                   const Source& source) {
  const std::string literal = path_from(text, source).string();
  const std::string tidied = plain(reader, literal);
  std::vector<std::string> all{split_package(tidied) ? percent_decoded(tidied) : tidied};
  if (literal.starts_with("file://")) {
    all.insert(all.begin(), literal.substr(7));
  } else if (literal != all.front()) {
    all.insert(all.begin(), literal);
  }
  return all;
}

// A package is the folder of its name, above the robot's file or beside a folder above it. One
// that was copied may have lost its name, so the nearest folders are tried as they are.
void add_places_in_package(const FileReader& reader, const PackagePath& path, Paths& places) {
  const auto& known = reader.files().options.package_dirs;
  if (const auto given = known.find(path.package); given != known.end())
    return places.push_back(given->second / path.inside);
  const Path start = (reader.folder().lexically_normal() / "").parent_path();
  for (Path folder = start; folder.has_relative_path(); folder = folder.parent_path()) {
    if (folder.filename() == path.package) places.push_back(folder / path.inside);
    places.push_back(folder / path.package / path.inside);
  }
  for (const Path& folder : {start, start.parent_path(), start.parent_path().parent_path()})
    places.push_back(folder / path.inside);
}

// A robot that was copied out of a larger package, or from another machine, keeps only the end of
// each path. The longest end comes first, as it is the least likely to name another file.
Paths places_of_ends(const Path& path, const Paths& starts, int most_dropped, int most_kept) {
  Paths places;
  const Paths parts(path.begin(), path.end());
  const int count = static_cast<int>(parts.size());
  for (int dropped = std::max(1, count - most_kept); dropped <= std::min(most_dropped, count - 1);
       ++dropped) {
    const Path end = std::accumulate(parts.begin() + dropped, parts.end(), Path(), std::divides());
    for (const Path& start : starts) places.push_back(start / end);
  }
  return places;
}

// Where the path itself is absolute, on this system or on Windows, or else the folder is.
std::optional<Path> absolute_elsewhere(const FileReader& reader, const std::string& text,
                                       const Path& folder) {
  if (text.starts_with('/') || text.find(":/") == 1) return text;
  std::string whole = (folder / text).string();
  const bool drive = whole.find(":/") != std::string::npos;
  if (drive || !whole.starts_with(reader.folder().string())) return whole;
  return {};
}

Paths guesses(const FileReader& reader, const std::string& text, const Paths& folders) {
  constexpr int kMostParts = 6;
  constexpr int kAny = 1024;
  const auto& packages = reader.files().options.package_dirs;
  Paths near{reader.folder(), reader.folder() / "..", reader.folder() / "../.."};
  if (const std::optional<PackagePath> path = split_package(text)) {
    if (packages.contains(path->package)) return {};
    return places_of_ends(path->inside, near, kMostParts, kAny);
  }
  const std::optional<Path> path = absolute_elsewhere(reader, text, folders.front());
  if (!path) return {};
  Paths places;
  for (const auto& [name, folder] : packages) {
    const std::string part = "/" + name + "/";
    if (const std::size_t at = path->string().rfind(part); at != std::string::npos)
      places.push_back(folder / path->string().substr(at + part.size()));
  }
  near.insert(near.end(), folders.begin(), folders.end());
  std::ranges::move(places_of_ends(*path, near, kAny, kMostParts), std::back_inserter(places));
  return places;
}

// Windows ignores case, so its exporters write "leg.STL" for "leg.stl", and the reverse.
Paths with_other_extension_case(Paths places) {
  for (Path& place : places) {
    std::string extension = lower_case_extension(place);
    if (extension == place.extension()) {
      for (char& letter : extension) {
        if (letter >= 'a' && letter <= 'z') letter -= 'a' - 'A';
      }
    }
    place.replace_extension(extension);
  }
  return places;
}

}  // namespace

Search locate_file(FileReader& reader, const std::string& text, const Paths& folders,
                   const Source& source) {
  Paths places;
  const std::vector<std::string> names = spellings(reader, text, source);
  for (const std::string& name : names) {
    if (const std::optional<PackagePath> path = split_package(name)) {
      add_places_in_package(reader, *path, places);
    } else {
      for (const Path& folder : folders) places.push_back(folder / name);
    }
  }
  Search search = reader.find(places);
  if (!search.found) search.found = reader.find(with_other_extension_case(places)).found;
  if (!search.found) {
    search.found = reader.find(guesses(reader, names.back(), folders)).found;
    search.guessed = search.found.has_value();
  }
  if (search.found) search.places.clear();
  return search;
}

Path named_folder(FileReader& reader, const std::string& text, const Source& source) {
  return plain(reader, path_from(text, source).string());
}

std::string guess_note(const Path& found) {
  return "it is not at that path, so it and its like were taken from " +
         found.parent_path().string();
}

}  // namespace abreast
