abreast_add_module(simd SOURCES target.cpp USES base)
