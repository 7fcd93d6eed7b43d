# Script: fails unless PROGRAM succeeds and prints the file EXPECTED.
execute_process(COMMAND ${LAUNCHER} ${PROGRAM}
  OUTPUT_VARIABLE actual RESULT_VARIABLE status)
file(READ ${EXPECTED} expected)
if(NOT status EQUAL 0 OR NOT actual STREQUAL expected)
  message(FATAL_ERROR
    "${PROGRAM} ended with ${status} and printed:\n${actual}\nExpected:\n${expected}")
endif()
