// The run-time choice among the instruction sets that kernels were compiled for.
//
// A kernel file is compiled once per target, into the namespace abreast::ABREAST_TARGET, and ends
// in a constant table of function pointers. Baseline code declares and picks the tables with
// ABREAST_FOR_EACH_TARGET(X), which the build defines as X(sse2) X(avx2) and so on.
#pragma once

namespace abreast {

// Lower case, because the build spells the targets' namespaces with the same words.
enum class Target { portable, neon, sse2, avx2, avx512 };

// Whether this build holds kernels for the target, and this processor runs them.
bool is_supported(Target target);

// See instruction_set() in <abreast/simd.h>.
Target chosen_target();

const char* target_name(Target target);

}  // namespace abreast
