#include "support/require.h"

#include <stdio.h>
#include <stdlib.h>

void require_failed(const char *file, int line, const char *cause)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, cause);
    abort();
}
