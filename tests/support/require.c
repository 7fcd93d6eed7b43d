#include "support/require.h"

#include <stdio.h>
#include <stdlib.h>

void require_failed(const char *file, int line, const char *cause)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, cause);
    abort();
}

jmp_buf *require_landing;

void require_precondition(int holds, const char *file, int line,
                          const char *cause)
{
    if (holds)
        return;
    if (require_landing != NULL)
        longjmp(*require_landing, 1);
    require_failed(file, line, cause);
}
