# What only a top-level build has: warnings, programs, tests and benchmarks.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  # -O2, as PostgreSQL itself is built.
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set_target_properties(invalcore PROPERTIES EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)

option(INVALCORE_WERROR "Treat warnings as errors" OFF)
set(INVALCORE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
option(INVALCORE_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(INVALCORE_BUILD_EXAMPLES "Build the examples" ON)
option(BUILD_SHARED_LIBS "Build a shared library instead of a static one" OFF)
option(BUILD_TESTING "Build and register tests" ON)

if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  set(common_flags -Wall -Wextra $<$<BOOL:${INVALCORE_WERROR}>:-Werror>)
  if(INVALCORE_SANITIZE)
    list(APPEND common_flags
      -fsanitize=${INVALCORE_SANITIZE} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${INVALCORE_SANITIZE})
  endif()
  if(INVALCORE_FUZZ)
    list(APPEND common_flags -fsanitize=fuzzer-no-link)
    add_link_options(-fsanitize=fuzzer-no-link)
  endif()
  add_compile_options(${common_flags})
  target_compile_options(invalcore PRIVATE ${common_flags}
    -Wpedantic -Wconversion -Wshadow -Wvla -Wpointer-arith -Wundef
    -Wmissing-prototypes -Wstrict-prototypes -Wold-style-definition
    -Wdeclaration-after-statement -Wimplicit-fallthrough)
endif()

# Decides whether an optional component is built, and sets `result`. Its
# option is ON, OFF, or AUTO: build it if the variable named `found` is true.
function(invalcore_component result option needs found)
  set(${option} AUTO CACHE STRING "ON, OFF or AUTO; needs ${needs}")
  set(wanted ${${option}})
  if(wanted AND NOT ${found})
    if(NOT wanted STREQUAL "AUTO")
      message(FATAL_ERROR "${option} needs ${needs}")
    endif()
    message(STATUS "${option}: left out, needs ${needs}")
    set(wanted OFF)
  endif()
  set(${result} ${wanted} PARENT_SCOPE)
endfunction()

find_path(ZSTD_INCLUDE_DIR zstd.h)
find_library(ZSTD_LIBRARY zstd)
find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(ZSTD_INCLUDE_DIR AND ZSTD_LIBRARY)
  set(have_zstd ON)
endif()
if(CMOCKA_INCLUDE_DIR AND CMOCKA_LIBRARY)
  set(have_cmocka ON)
endif()

invalcore_component(build_replay INVALCORE_BUILD_REPLAY libzstd have_zstd)
if(BUILD_TESTING)
  invalcore_component(build_tests INVALCORE_BUILD_TESTS cmocka have_cmocka)
  enable_testing()
else()
  # CMake would leave the list of an earlier run for ctest to find.
  file(REMOVE ${PROJECT_BINARY_DIR}/CTestTestfile.cmake)
endif()

if(build_replay AND NOT "${INVALCORE_BUILD_BENCH}" STREQUAL "OFF")
  include(CheckLanguage)
  check_language(CXX)
  if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
    find_package(benchmark 1.7 QUIET)
  endif()
endif()
invalcore_component(build_bench INVALCORE_BUILD_BENCH
  "a C++ compiler, Google Benchmark 1.7 and the replay program" benchmark_FOUND)

# Programs land at the top of the build folder, where users look for them.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/Generated.cmake)

# What to put before a test program's path in order to run it.
set(invalcore_test_launcher ${CMAKE_CROSSCOMPILING_EMULATOR})
if(INVALCORE_VALGRIND)
  set(invalcore_test_launcher valgrind --quiet --error-exitcode=99
    --leak-check=full)
endif()

if(INVALCORE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(build_replay)
  add_subdirectory(bench/replay)
endif()
if(build_bench)
  add_subdirectory(bench)
endif()
if(build_tests)
  add_subdirectory(tests)
endif()
