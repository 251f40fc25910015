#include "base/quotas.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <vector>

#include "abreast/cpus.h"
#include "base/system.h"

namespace abreast {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// The folders of the process's groups for this controller, and of all groups above them. A
// container may see its own group at the top, under no name, so not every folder exists.
std::vector<std::string> group_folders(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  const std::string top = root + "/sys/fs/cgroup";
  const std::string trees = top + "/";
  const auto add_upwards = [&](const std::string& mount, std::string group) {
    for (; group.starts_with('/'); group.resize(group.rfind('/'))) folders.push_back(mount + group);
    folders.push_back(mount);
  };
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    // Version 2 lists no controllers. Version 1 has a folder or a link for each.
    if (controllers.empty()) {
      add_upwards(top, group);
    } else if (("," + controllers + ",").find("," + controller + ",") != std::string::npos) {
      add_upwards(trees + controller, group);
      if (controllers != controller) add_upwards(trees + controllers, group);
    }
  }
  if (folders.empty()) folders = {top, trees + controller};
  return folders;
}

// Version 1 writes -1 for no limit, and version 2 "max".
double read_limit(std::istream&& file) {
  double limit = 0;
  return file >> limit && limit > 0 ? limit : kUnlimited;
}

}  // namespace

double cpu_quota(const std::string& root) {
  double cpus = kUnlimited;
  for (const std::string& folder : group_folders(root, "cpu")) {
    double time = 0;
    double period = 0;
    if (!(std::ifstream(folder + "/cpu.max") >> time >> period)) {
      time = read_limit(std::ifstream(folder + "/cpu.cfs_quota_us"));
      std::ifstream(folder + "/cpu.cfs_period_us") >> period;
    }
    if (period > 0) cpus = std::min(cpus, time / period);
  }
  return cpus;
}

double memory_quota(const std::string& root) {
  double bytes = kUnlimited;
  for (const std::string& folder : group_folders(root, "memory")) {
    for (const char* name : {"/memory.max", "/memory.limit_in_bytes"})
      bytes = std::min(bytes, read_limit(std::ifstream(folder + name)));
  }
  return bytes;
}

int available_cpus() {
  const int count = schedulable_cpus();
  return std::max(1, static_cast<int>(std::min<double>(count, std::ceil(cpu_quota()))));
}

}  // namespace abreast
