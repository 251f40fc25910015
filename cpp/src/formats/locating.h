// Finds the file that a robot file names. MJCF and URDF share the rule.
#pragma once

#include "formats/files.h"

namespace abreast {

// `text` is a path or a file:, package: or model: URI, and a relative one may start at any of
// `folders`. What is not there may be found by the end of its path, and is then marked as a guess.
Search locate_file(FileReader& reader, const std::string& text, const std::vector<Path>& folders,
                   const Source& source);

// A folder that a robot file names, such as `meshdir`.
Path named_folder(FileReader& reader, const std::string& text, const Source& source);

// The note for a file that was found by a guess. It is the same for all files of one folder.
std::string guess_note(const Path& found);

}  // namespace abreast
