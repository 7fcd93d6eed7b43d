/* require.h - assertions for code that also runs in fuzzers and children. */
#ifndef TESTS_REQUIRE_H
#define TESTS_REQUIRE_H

#include <stddef.h>

/* Print the place and the cause, and abort. */
__attribute__((noreturn)) void require_failed(const char *file, int line,
                                              const char *cause);

#define REQUIRE(condition) \
    ((condition) ? (void)0 : require_failed(__FILE__, __LINE__, #condition))

/* For the result of an ic_*_check. */
#define REQUIRE_SOUND(check) require_sound(__FILE__, __LINE__, (check))

static inline void require_sound(const char *file, int line, const char *fault)
{
    if (fault != NULL)
        require_failed(file, line, fault);
}

#endif
