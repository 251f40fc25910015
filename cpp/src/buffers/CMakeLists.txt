abreast_add_module(buffers
  SOURCES
    array.cpp
    buffer.cpp
    buffer_pool.cpp
    conversion.cpp
    dispatch.cpp
    history.cpp
    layout.cpp
    messages.cpp
    strided_copies.cpp
    rows.cpp
    running_moments.cpp
    serialization.cpp
    transfer.cpp
    transform.cpp
  USES simd
  LINKS $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
abreast_add_kernel(buffers buffers SOURCE kernels.cpp)
