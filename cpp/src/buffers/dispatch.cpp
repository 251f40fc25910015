#include <stdexcept>

#include "buffers/kernels.h"

namespace abreast {

#define ABREAST_DECLARE(name)          \
  namespace name {                     \
  extern const Kernels kBufferKernels; \
  }
ABREAST_FOR_EACH_TARGET(ABREAST_DECLARE)
#undef ABREAST_DECLARE

const Kernels& kernels_for(Target target) {
#define ABREAST_PICK(name) \
  if (target == Target::name) return name::kBufferKernels;
  ABREAST_FOR_EACH_TARGET(ABREAST_PICK)
#undef ABREAST_PICK
  throw std::invalid_argument("this build has no kernels for that instruction set");
}

}  // namespace abreast
