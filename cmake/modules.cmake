# How a module of the library, and a kernel for several instruction sets, is built.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(abreast_known_targets sse2 avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(abreast_known_targets neon)
else()
  set(abreast_known_targets portable)
endif()
set(ABREAST_SIMD_TARGETS "${abreast_known_targets}" CACHE STRING
    "Instruction sets that kernels are built for: portable, or any of ${abreast_known_targets}")
foreach(simd IN LISTS ABREAST_SIMD_TARGETS)
  if(NOT simd IN_LIST abreast_known_targets AND NOT simd STREQUAL "portable")
    message(FATAL_ERROR "ABREAST_SIMD_TARGETS names ${simd}, which ${CMAKE_SYSTEM_PROCESSOR} lacks. "
                        "Use portable, or any of ${abreast_known_targets}.")
  endif()
endforeach()

set(abreast_flags_portable -DABREAST_VECTOR_BYTES=16)
set(abreast_flags_neon -DABREAST_VECTOR_BYTES=16)
set(abreast_flags_sse2 -DABREAST_VECTOR_BYTES=16 -msse2)
set(abreast_flags_avx2 -DABREAST_VECTOR_BYTES=32 -mavx2 -mfma)
set(abreast_flags_avx512 -DABREAST_VECTOR_BYTES=64 -mavx2 -mfma -mavx512f -mavx512dq -mavx512vl
    -mavx512bw)
# Not a choice of its own: the physics uses it for a lone robot, in place of either of the last two.
set(abreast_flags_narrowfma -DABREAST_VECTOR_BYTES=16 -mavx2 -mfma)

# GCC would clear a few vectors with a string instruction or a call, which take longer to start.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND "sse2" IN_LIST abreast_known_targets)
  set(abreast_kernel_tuning -fno-tree-loop-distribute-patterns -mstringop-strategy=vector_loop)
  # It would also copy structs of 256-bit vectors in halves, and stall on reading them back whole.
  # It also pays to order instructions by how many registers they keep in use.
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    set(abreast_tuning_avx2 -mmove-max=256 -mstore-max=256 -fschedule-insns -fsched-pressure
        --param=sra-max-scalarization-size-Ospeed=2048)
    set(abreast_tuning_avx512 -mmove-max=512 -mstore-max=512 -fschedule-insns -fsched-pressure
        --param=sra-max-scalarization-size-Ospeed=4096)
  endif()
endif()

# In a library's search path, this stands for its own folder.
if(APPLE)
  set(abreast_origin @loader_path)
else()
  set(abreast_origin $ORIGIN)
endif()

# Gives `target` the flags that all of our code is compiled with. The compiler may not fuse
# multiply-adds by itself: where it did so would decide the last bit of a result.
function(abreast_compile_options target)
  if(NOT PROJECT_IS_TOP_LEVEL)
    # A parent's -ffast-math would remove our checks for NaN.
    target_compile_options(${target} PRIVATE -fno-fast-math)
  endif()
  if("neon" IN_LIST abreast_known_targets)
    # GCC would note, for each pair of doubles, that versions before 10 passed it differently.
    target_compile_options(${target} PRIVATE -Wno-psabi)
  endif()
  target_compile_options(${target} PRIVATE -Wall -Wextra -ffp-contract=off -fno-math-errno
                         $<$<NOT:$<PLATFORM_ID:Darwin>>:-fno-semantic-interposition>
                         $<$<BOOL:${ABREAST_WERROR}>:-Werror>)
endfunction()

function(abreast_internal_options target)
  abreast_compile_options(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src
                             PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>)
  set(each "")
  foreach(simd IN LISTS ABREAST_SIMD_TARGETS)
    string(APPEND each "X(${simd})")
  endforeach()
  target_compile_options(${target} PRIVATE "-DABREAST_FOR_EACH_TARGET(X)=${each}")
endfunction()

# Compiles several of a target's files as one, so that the headers that they share are compiled once.
# Names in their unnamed namespaces must therefore differ.
function(abreast_unity_build target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ABREAST_UNITY} UNITY_BUILD_BATCH_SIZE 12
                        UNITY_BUILD_RELOCATABLE ON)
  # GCC takes such a file for a header, in which a member's type could not be local.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# abreast_add_module(<name> SOURCES <file>... [SET_UP <file>...] [USES <module>...]
#                    [LINKS <library>...])
# A module is a set of objects, which abreast_add_library puts in a library. The SET_UP files run
# only while something is being loaded or made, so full optimisation would cost more than it saves.
function(abreast_add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;SET_UP;USES;LINKS")
  list(TRANSFORM arg_USES PREPEND abreast_)
  add_library(abreast_${name} OBJECT ${arg_SOURCES})
  set(parts abreast_${name})
  if(arg_SET_UP)
    add_library(abreast_${name}_set_up OBJECT ${arg_SET_UP})
    target_compile_options(abreast_${name}_set_up PRIVATE $<$<CONFIG:Release>:-O1>)
    set_property(TARGET abreast_${name} APPEND PROPERTY abreast_parts abreast_${name}_set_up)
    list(APPEND parts abreast_${name}_set_up)
  endif()
  foreach(part IN LISTS parts)
    abreast_internal_options(${part})
    abreast_unity_build(${part})
    target_compile_features(${part} PUBLIC cxx_std_20)
    target_link_libraries(${part} PUBLIC ${arg_USES} PRIVATE ${arg_LINKS})
  endforeach()
  # Those in BUILD_INTERFACE are only headers.
  list(FILTER arg_LINKS EXCLUDE REGEX BUILD_INTERFACE)
  set_property(TARGET abreast_${name} PROPERTY abreast_links ${arg_LINKS})
endfunction()

# abreast_add_kernel(<module> <name> SOURCE <file> [DEFINES <macro>...] [ALSO <target>...])
# Compiles the file once per instruction set, with ABREAST_TARGET naming it.
function(abreast_add_kernel module name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "SOURCE" "DEFINES;ALSO")
  foreach(simd IN LISTS ABREAST_SIMD_TARGETS arg_ALSO)
    set(kernel abreast_kernel_${name}_${simd})
    add_library(${kernel} OBJECT ${arg_SOURCE})
    abreast_internal_options(${kernel})
    target_compile_options(${kernel} PRIVATE ${abreast_flags_${simd}} -fno-exceptions
                           ${abreast_kernel_tuning} ${abreast_tuning_${simd}})
    target_compile_definitions(${kernel} PRIVATE ABREAST_TARGET=${simd} ${arg_DEFINES})
    set_property(TARGET abreast_${module} APPEND PROPERTY abreast_parts ${kernel})
    set_property(GLOBAL APPEND PROPERTY abreast_kernels ${kernel})
  endforeach()
endfunction()

# abreast_add_library(<target> <name> <module>...)
# The library that users link as abreast::<name>.
function(abreast_add_library target name)
  add_library(${target})
  add_library(abreast::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>)
  foreach(module IN LISTS ARGN)
    get_property(parts TARGET abreast_${module} PROPERTY abreast_parts)
    foreach(objects IN ITEMS abreast_${module} ${parts})
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
    endforeach()
    get_property(links TARGET abreast_${module} PROPERTY abreast_links)
    if(BUILD_SHARED_LIBS)
      # The loader finds these, so the installed package need not.
      list(TRANSFORM links REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
    endif()
    target_link_libraries(${target} PRIVATE ${links})
  endforeach()
endfunction()
