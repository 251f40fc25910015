# Each *_fuzz.cpp is a libFuzzer target, which scripts/fuzz links and runs. The development
# build only compiles them, for the linter.
file(GLOB sources CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  if(ABREAST_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
    target_compile_options(${name} PRIVATE -O0)
  endif()
  abreast_internal_options(${name})
  target_compile_definitions(${name} PRIVATE ABREAST_ROOT="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE abreast::abreast ZLIB::ZLIB)
endforeach()

if(ABREAST_FUZZ)
  # A kernel's branches say nothing about a reader, and counting them is slow.
  get_property(kernels GLOBAL PROPERTY abreast_kernels)
  foreach(kernel IN LISTS kernels)
    target_compile_options(${kernel} PRIVATE -fno-sanitize=fuzzer-no-link)
  endforeach()
endif()
