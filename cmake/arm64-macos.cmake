# A toolchain file for macOS on Apple silicon, with the zig of PyPI's ziglang, which carries the
# system's headers and libc++. What it builds cannot run here.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)

execute_process(COMMAND python3 -c "import ziglang; print(*ziglang.__path__, end='/zig')"
                OUTPUT_VARIABLE zig COMMAND_ERROR_IS_FATAL ANY)
# The oldest release whose libc++ can print a floating-point number with std::to_chars.
set(zig_target --target=aarch64-macos.13.3)
set(CMAKE_C_COMPILER ${zig} cc ${zig_target})
set(CMAKE_CXX_COMPILER ${zig} c++ ${zig_target})
# zig's <cfloat> for this target does not define it.
set(CMAKE_CXX_FLAGS_INIT -DFLT_MAX=__FLT_MAX__)
# zig lacks the stub of the system's libiconv, so that folder has one.
set(CMAKE_EXE_LINKER_FLAGS_INIT -L${CMAKE_CURRENT_LIST_DIR}/arm64-macos)
foreach(language IN ITEMS C CXX)
  set(CMAKE_${language}_ARCHIVE_CREATE "'${zig}' ar --format=darwin qcs <TARGET> <OBJECTS>")
  set(CMAKE_${language}_ARCHIVE_FINISH "")
endforeach()
# Nothing that is built here is installed, so Apple's tool for that is not needed.
set(CMAKE_INSTALL_NAME_TOOL false CACHE FILEPATH "")

# Never take this machine's libraries for the Mac's.
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
