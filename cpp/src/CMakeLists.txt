add_subdirectory(base)
add_subdirectory(simd)
add_subdirectory(buffers)

add_library(abreast INTERFACE)
add_library(abreast::abreast ALIAS abreast)
target_link_libraries(abreast INTERFACE abreast_simd)
target_link_libraries(abreast INTERFACE abreast_buffers)
