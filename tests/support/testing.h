/* testing.h - cmocka, after the headers that it needs. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "invalcore/base.h"

#define assert_ok(call) assert_int_equal((call), IC_OK)

/* For the result of an ic_*_check: shows the fault that it names. */
#define assert_sound(check) assert_string_equal(fault_or_sound(check), "sound")

/* The same, for a check that must name a fault containing `words`. */
#define assert_fault(check, words) \
    assert_string_equal(fault_matching((check), (words)), (words))

#include <string.h>

static inline const char *fault_or_sound(const char *fault)
{
    return fault != NULL ? fault : "sound";
}

static inline const char *fault_matching(const char *fault, const char *words)
{
    fault = fault_or_sound(fault);
    return strstr(fault, words) != NULL ? words : fault;
}

#endif
