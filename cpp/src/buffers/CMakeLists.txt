abreast_add_module(buffers SOURCES buffer_pool.cpp USES simd)
