# Whichever memory checker this build has must see inside the revmap's slabs.
add_custom_target(poison_tests)
if(INVALCORE_SANITIZE MATCHES "address")
  set(report "AddressSanitizer: use-after-poison")
elseif(INVALCORE_VALGRIND)
  set(report "Invalid read of size 8")
else()
  return()
endif()

add_executable(use_after_removal use_after_removal.c)
target_link_libraries(use_after_removal PRIVATE test_support)
add_dependencies(poison_tests use_after_removal)

foreach(way IN ITEMS remove evict clear mark_stale)
  add_test(NAME poison_${way}
    COMMAND ${invalcore_test_launcher} $<TARGET_FILE:use_after_removal> ${way})
  set_tests_properties(poison_${way} PROPERTIES LABELS poison)
endforeach()

# A stale entry may still be read, so that run must simply succeed.
set_tests_properties(poison_remove poison_evict poison_clear
  PROPERTIES PASS_REGULAR_EXPRESSION ${report})
