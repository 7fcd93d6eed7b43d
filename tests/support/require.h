/* require.h - assertions for code that also runs in fuzzers and children. */
#ifndef TESTS_REQUIRE_H
#define TESTS_REQUIRE_H

#include <setjmp.h>
#include <stddef.h>

/* Print the place and the cause, and abort. */
__attribute__((noreturn)) void require_failed(const char *file, int line,
                                              const char *cause);

#define REQUIRE(condition) \
    ((condition) ? (void)0 : require_failed(__FILE__, __LINE__, #condition))

/* IC_ASSERT in the tests. A call, so that it adds no branch to be covered. */
#define REQUIRE_PRECONDITION(condition) \
    require_precondition(!!(condition), __FILE__, __LINE__, #condition)

void require_precondition(int holds, const char *file, int line,
                          const char *cause);

/* Where a broken IC_ASSERT jumps to, or NULL for it to abort. */
extern jmp_buf *require_landing;

/*
 * Whether `misuse` breaks an IC_ASSERT, at which it is cut short. Skips the
 * test if the library was built without them.
 */
int breaks_precondition(void (*misuse)(void *argument), void *argument);

/* For the result of an ic_*_check. */
#define REQUIRE_SOUND(check) require_sound(__FILE__, __LINE__, (check))

static inline void require_sound(const char *file, int line, const char *fault)
{
    if (fault != NULL)
        require_failed(file, line, fault);
}

#endif
