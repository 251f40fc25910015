// The limits that Linux's control groups, of version 1 or 2, put on this process.
#pragma once

#include <string>

namespace abreast {

// Each is the tightest limit of the process's own group and those above it, or infinity if there
// is none. `root` is the folder that holds "proc" and "sys".
double cpu_quota(const std::string& root = "");     // in CPUs
double memory_quota(const std::string& root = "");  // in bytes

}  // namespace abreast
