#include "base/quotas.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "check.h"

namespace {

struct Quotas {
  double cpus, bytes;
};

// `files` lie under /sys/fs/cgroup.
Quotas quotas_of(const std::string& groups, const std::map<std::string, std::string>& files) {
  namespace fs = std::filesystem;
  const fs::path root = fs::temp_directory_path() / ("abreast-quotas-" + std::to_string(getpid()));
  const auto write = [](const fs::path& path, const std::string& text) {
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  };
  write(root / "proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write(root / "sys/fs/cgroup" / name, text);
  const Quotas quotas{abreast::cpu_quota(root), abreast::memory_quota(root)};
  fs::remove_all(root);
  return quotas;
}

}  // namespace

TEST_CASE("the tightest of nested groups counts") {
  const Quotas quotas = quotas_of("0::/a/b:c/d", {{"a/cpu.max", "800000 100000"},
                                                  {"a/b:c/cpu.max", "125000 50000"},
                                                  {"a/b:c/d/cpu.max", "max 100000"},
                                                  {"other/cpu.max", "1000 100000"},
                                                  {"a/memory.max", "3000"},
                                                  {"a/b:c/memory.max", "max"},
                                                  {"a/b:c/d/memory.max", "4000"}});
  CHECK(quotas.cpus == 2.5);
  CHECK(quotas.bytes == 3000);
}

TEST_CASE("version 1 has a tree for each controller") {
  const Quotas quotas = quotas_of("5:cpuset:/x\n4:cpu,cpuacct:/job\n3:memory:/m/n\n0::/",
                                  {{"cpu,cpuacct/cpu.cfs_quota_us", "-1"},
                                   {"cpu,cpuacct/cpu.cfs_period_us", "100000"},
                                   {"cpu,cpuacct/job/cpu.cfs_quota_us", "30000"},
                                   {"cpu,cpuacct/job/cpu.cfs_period_us", "10000"},
                                   {"cpu/x/cpu.cfs_quota_us", "1"},
                                   {"cpu/x/cpu.cfs_period_us", "10000"},
                                   {"memory/memory.limit_in_bytes", "9223372036854771712"},
                                   {"memory/m/n/memory.limit_in_bytes", "5000"}});
  CHECK(quotas.cpus == 3);
  CHECK(quotas.bytes == 5000);
}

TEST_CASE("a container finds its group at the top whatever the host calls it") {
  const Quotas quotas =
      quotas_of("2:cpu:/docker/1\n1:memory:/docker/1", {{"cpu/cpu.cfs_quota_us", "50000"},
                                                        {"cpu/cpu.cfs_period_us", "100000"},
                                                        {"memory/memory.limit_in_bytes", "7000"}});
  CHECK(quotas.cpus == 0.5);
  CHECK(quotas.bytes == 7000);
}

TEST_CASE("without groups there is no limit") {
  const Quotas quotas = quotas_of("", {});
  CHECK(std::isinf(quotas.cpus));
  CHECK(std::isinf(quotas.bytes));
}
