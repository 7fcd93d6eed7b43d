# The extension, built by PGXS and tested in a scratch cluster.
find_program(PG_CONFIG pg_config)
if(PG_CONFIG AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME postgres_extension
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run --skip-if-absent)
  set_tests_properties(postgres_extension PROPERTIES
    LABELS "postgres;server" TIMEOUT 600 SKIP_RETURN_CODE 77)
endif()
