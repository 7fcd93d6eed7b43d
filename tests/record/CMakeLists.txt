# The record command: its reading of pg_waldump, and then against a server.
if(CMAKE_CROSSCOMPILING OR NOT Python3_FOUND OR Python3_VERSION VERSION_LESS 3.11)
  return()
endif()

set(environment PYTHONDONTWRITEBYTECODE=1
  PYTHONPATH=${PROJECT_SOURCE_DIR}/examples/postgres)
add_test(NAME record_traces
  COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_traces.py)
set_tests_properties(record_traces PROPERTIES
  LABELS record ENVIRONMENT "${environment}")

find_program(PG_CONFIG NAMES $ENV{PG_CONFIG} pg_config)
if(PG_CONFIG)
  execute_process(COMMAND ${PG_CONFIG} --bindir OUTPUT_VARIABLE server_programs
    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT EXISTS "${server_programs}/initdb" OR NOT TARGET invalcore-bench)
  message(STATUS "Tests of record: left out, need a server and the benchmarks")
  return()
endif()
list(APPEND environment SERVER_PROGRAMS=${server_programs}
  REPLAY=$<TARGET_FILE:invalcore-replay> BENCH=$<TARGET_FILE:invalcore-bench>)
add_test(NAME record_server
  COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/test_server.py)
set_tests_properties(record_server PROPERTIES
  LABELS server TIMEOUT 300 ENVIRONMENT "${environment}")
