// An MJCF file. What follows a form feed is a second file, part.xml, for it to include.
#include "robots.h"

void abreast::fuzz::try_input(std::string_view bytes) {
  const std::size_t end = bytes.find('\f');
  ModelFiles files = robot_files("/robot/main.xml", bytes.substr(0, end));
  if (end != std::string_view::npos) add_file(files, "/robot/part.xml", bytes.substr(end + 1));
  load_and_step(write_archive(files));
}
