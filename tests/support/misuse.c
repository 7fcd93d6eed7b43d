/* Apart from require.c, because the fuzzers do not link cmocka. */
#include "support/testing.h"

#include <stdlib.h>

#include "support/require.h"

int breaks_precondition(void (*misuse)(void *argument), void *argument)
{
    jmp_buf landing;

    if (getenv("LIBRARY_WITHOUT_ASSERTIONS") != NULL)
        skip();
    require_landing = &landing;
    if (setjmp(landing) != 0) {
        require_landing = NULL;
        return 1;
    }
    misuse(argument);
    require_landing = NULL;
    return 0;
}
