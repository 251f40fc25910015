abreast_add_module(program SOURCES checks.cpp evaluator.cpp graph.cpp USES simd)
abreast_add_kernel(program program SOURCE kernel.cpp DEFINES ABREAST_PRECISION=f64)
