// The compiler's vector types at the width of the target being compiled. Only kernels include this.
//
// All that a kernel defines must lie in abreast::ABREAST_TARGET, and it must call no inline
// function or template from outside (no std::, no Eigen): the linker could otherwise keep this
// target's copy and run it on a processor that lacks the instructions. A test checks the objects.
#pragma once

#ifndef ABREAST_TARGET
#error "Only files added by abreast_add_kernel may include this header"
#endif

#define ABREAST_INLINE inline __attribute__((always_inline))

namespace abreast::ABREAST_TARGET {

inline constexpr int kVectorBytes = ABREAST_VECTOR_BYTES;

template <class T, int Count>
struct VectorOf {
  typedef T Type __attribute__((vector_size(sizeof(T) * Count)));
};

// `Count` values of T with element-wise operators; by default, one register full.
template <class T, int Count = kVectorBytes / sizeof(T)>
using Vector = typename VectorOf<T, Count>::Type;

}  // namespace abreast::ABREAST_TARGET
