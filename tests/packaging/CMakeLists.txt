if(CMAKE_CROSSCOMPILING OR NOT Python3_FOUND)
  return()
endif()

foreach(route IN ITEMS installed archive add_subdirectory fetch_content amalgamation
    quickstart shared_installed shared_subdirectory manual switches)
  add_test(NAME consume_${route} COMMAND ${CMAKE_COMMAND} -E env
    CC=${CMAKE_C_COMPILER} PYTHON=${Python3_EXECUTABLE}
    REPLAY=$<TARGET_EXISTS:invalcore-replay> VERSION=${invalcore_version}
    ${CMAKE_CURRENT_SOURCE_DIR}/consume ${route})
  set_tests_properties(consume_${route} PROPERTIES LABELS packaging)
endforeach()
