// A URDF file. Its length chooses the options, so that any sample serves as it is.
#include "robots.h"

void abreast::fuzz::try_input(std::string_view bytes) {
  ModelFiles files = robot_files("/robot/main.urdf", bytes);
  files.options.floating_base = (bytes.size() & 1U) != 0;
  files.options.ground = (bytes.size() & 2U) != 0;
  files.options.self_collision = (bytes.size() & 4U) != 0;
  if ((bytes.size() & 8U) != 0) files.options.package_dirs["robot"] = "/robot";
  load_and_step(write_archive(files));
}
