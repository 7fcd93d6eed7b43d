# The warnings that this guards against are gcc's, and come at the link.
if(NOT CMAKE_C_COMPILER_ID STREQUAL "GNU" OR CMAKE_CROSSCOMPILING
    OR INVALCORE_SANITIZE OR NOT CMAKE_BUILD_TYPE STREQUAL "RelWithDebInfo")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/revmap/*.c
  ${PROJECT_SOURCE_DIR}/src/base/*.c)
add_test(NAME revmap_short_keys COMMAND ${CMAKE_C_COMPILER}
  -O2 -flto -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -Wall -Werror
  -I${PROJECT_SOURCE_DIR}/include -o ${CMAKE_CURRENT_BINARY_DIR}/short_keys
  ${CMAKE_CURRENT_SOURCE_DIR}/short_keys.c ${sources})
set_tests_properties(revmap_short_keys PROPERTIES LABELS "interface;revmap")
