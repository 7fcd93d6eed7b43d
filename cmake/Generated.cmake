# Targets that generate files from the sources: amalgamation and reference.

find_package(Python3 3.8 QUIET COMPONENTS Interpreter)
set(INVALCORE_PREFIX "" CACHE STRING "Prefix for the amalgamation's symbols")
set(INVALCORE_PRELUDE "" CACHE STRING "Header the amalgamation includes first")
file(GLOB library_files CONFIGURE_DEPENDS src/*/*.[ch] include/invalcore/*.h)

# Adds the rule that writes invalcore.c and invalcore.h into `folder`.
function(invalcore_amalgamate folder prefix prelude)
  set(script ${PROJECT_SOURCE_DIR}/tools/amalgamate.py)
  add_custom_command(OUTPUT ${folder}/invalcore.c ${folder}/invalcore.h
    COMMAND ${Python3_EXECUTABLE} ${script} ${folder}
      --prefix=${prefix} --prelude=${prelude}
    DEPENDS ${script} ${library_files}
    VERBATIM)
endfunction()

# Adds a target that only says which program it lacks.
function(invalcore_unavailable target program)
  add_custom_target(${target}
    COMMAND ${CMAKE_COMMAND} -E echo "Install ${program} and run cmake again."
    COMMAND ${CMAKE_COMMAND} -E false)
endfunction()

if(Python3_FOUND)
  set(folder ${PROJECT_BINARY_DIR}/amalgamation)
  invalcore_amalgamate(${folder} "${INVALCORE_PREFIX}" "${INVALCORE_PRELUDE}")
  add_custom_target(amalgamation DEPENDS ${folder}/invalcore.c)
else()
  invalcore_unavailable(amalgamation "Python 3")
endif()

find_program(DOXYGEN doxygen)
if(DOXYGEN)
  add_custom_target(reference
    COMMAND ${CMAKE_COMMAND} -E env REFERENCE_DIR=${PROJECT_BINARY_DIR}
      REFERENCE_VERSION=${invalcore_version} ${DOXYGEN} docs/Doxyfile
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    VERBATIM)
else()
  invalcore_unavailable(reference Doxygen)
endif()
