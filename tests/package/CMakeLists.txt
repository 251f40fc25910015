# A project that uses Abreast from outside; .ci/stages/package builds it. PART is control or abreast.
# If SOURCES names a checkout, that is used in place of an installed package.
cmake_minimum_required(VERSION 3.24)
project(consumer LANGUAGES CXX)

if(SOURCES)
  add_subdirectory(${SOURCES} abreast)
else()
  find_package(abreast 0.1 REQUIRED)
  find_package(abreast REQUIRED COMPONENTS ${PART})
endif()

add_executable(consumer uses_${PART}.cpp)
target_link_libraries(consumer PRIVATE abreast::${PART})
enable_testing()
add_test(NAME consumer COMMAND consumer ${PROJECT_SOURCE_DIR}/rock.xml)
