# A user's project. ROUTE says how it gets the library, and SOURCE from where.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C)

function(describe_settings result)
  set(description "")
  foreach(name IN ITEMS CMAKE_BUILD_TYPE CMAKE_C_FLAGS CMAKE_C_STANDARD
      CMAKE_PROJECT_VERSION CMAKE_POSITION_INDEPENDENT_CODE BUILD_TESTING
      BUILD_SHARED_LIBS
      CMAKE_EXPORT_COMPILE_COMMANDS CMAKE_INSTALL_LIBDIR CMAKE_CXX_COMPILER
      CMAKE_RUNTIME_OUTPUT_DIRECTORY CMAKE_MODULE_PATH Python3_EXECUTABLE)
    string(APPEND description "${name}=${${name}}\n")
  endforeach()
  set(${result} "${description}" PARENT_SCOPE)
endfunction()

describe_settings(before)
if(ROUTE STREQUAL "find_package")
  find_package(invalcore 1.0 REQUIRED PATHS ${SOURCE} NO_DEFAULT_PATH)
elseif(ROUTE STREQUAL "add_subdirectory")
  add_subdirectory(${SOURCE} invalcore)
else()
  include(FetchContent)
  FetchContent_Declare(invalcore GIT_REPOSITORY ${SOURCE} GIT_TAG main)
  FetchContent_MakeAvailable(invalcore)
endif()
describe_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "Settings changed from\n${before}to\n${after}")
endif()

get_directory_property(children SUBDIRECTORIES)
foreach(child IN LISTS children)
  get_directory_property(targets DIRECTORY ${child} BUILDSYSTEM_TARGETS)
  get_directory_property(grandchildren DIRECTORY ${child} SUBDIRECTORIES)
  if(NOT targets STREQUAL "invalcore" OR grandchildren)
    message(FATAL_ERROR "More than the library: ${targets} ${grandchildren}")
  endif()
endforeach()

add_executable(consumer main.c plugin.c)
target_link_libraries(consumer PRIVATE invalcore::invalcore)
install(TARGETS consumer)

# Linking a shared object needs position-independent code.
add_library(plugin MODULE plugin.c)
target_link_libraries(plugin PRIVATE invalcore::invalcore)
