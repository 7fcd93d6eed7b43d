# The trace reader, which the benchmarks use too.
add_library(invalcore-trace STATIC input.c trace.c)
target_include_directories(invalcore-trace PUBLIC . PRIVATE ${ZSTD_INCLUDE_DIR})
target_link_libraries(invalcore-trace PRIVATE ${ZSTD_LIBRARY})

# All but the command line, so that tests and the fuzzer need no process.
# Tests link their own static library, whose allocations --wrap can reach.
add_library(invalcore-play STATIC play.c reorder.c inval.c buffers.c)
target_include_directories(invalcore-play PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(invalcore-play PUBLIC invalcore-trace)

add_executable(invalcore-replay main.c)
target_link_libraries(invalcore-replay PRIVATE invalcore-play invalcore::invalcore)
