#include "simd/target.h"

#include <cstdlib>
#include <stdexcept>

#include "abreast/simd.h"

namespace abreast {
namespace {

constexpr Target kTargets[] = {Target::portable, Target::neon, Target::sse2, Target::avx2,
                               Target::avx512};

bool is_built(Target target) {
#define ABREAST_MATCH(name) \
  if (target == Target::name) return true;
  ABREAST_FOR_EACH_TARGET(ABREAST_MATCH)
#undef ABREAST_MATCH
  return false;
}

bool processor_runs(Target target) {
#ifdef __x86_64__
  if (target == Target::avx2)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (target == Target::avx512) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
  }
  return target != Target::neon;
#elif defined(__aarch64__)
  return target == Target::portable || target == Target::neon;
#else
  return target == Target::portable;
#endif
}

Target choose() {
  const char* variable = std::getenv("ABREAST_SIMD");
  const std::string wanted = variable == nullptr ? "" : variable;
  const Target* choice = nullptr;
  for (const Target& target : kTargets) {
    if (is_supported(target) && (wanted.empty() || wanted == target_name(target))) choice = &target;
  }
  if (choice != nullptr) return *choice;
  if (wanted.empty()) {
    throw std::invalid_argument("this build of Abreast has no kernels that this processor runs");
  }
  std::string names;
  for (const std::string& name : supported_instruction_sets()) names += " " + name;
  throw std::invalid_argument("ABREAST_SIMD=" + wanted +
                              " is not supported here; use one of:" + names);
}

}  // namespace

bool is_supported(Target target) { return is_built(target) && processor_runs(target); }

Target chosen_target() {
  static const Target target = choose();
  return target;
}

const char* target_name(Target target) {
  constexpr const char* kNames[] = {"portable", "neon", "sse2", "avx2", "avx512"};
  return kNames[static_cast<int>(target)];
}

std::vector<std::string> supported_instruction_sets() {
  std::vector<std::string> names;
  for (const Target target : kTargets) {
    if (is_supported(target)) names.emplace_back(target_name(target));
  }
  return names;
}

std::string instruction_set() { return target_name(chosen_target()); }

}  // namespace abreast
