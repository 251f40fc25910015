abreast_add_module(learning
  SOURCES descent.cpp experience.cpp learner.cpp network.cpp optimiser.cpp statistics.cpp
  USES control tasks threads)
if("avx512" IN_LIST ABREAST_SIMD_TARGETS)
  set(abreast_flags_avx512bf16 ${abreast_flags_avx512} -mavx512bf16 -DABREAST_BFLOAT16)
  set(also avx512bf16)
  target_compile_definitions(abreast_learning PRIVATE ABREAST_HAS_BFLOAT16)
endif()
abreast_add_kernel(learning learning SOURCE kernel/kernel.cpp DEFINES ABREAST_PRECISION=f32
                   ALSO ${also})
