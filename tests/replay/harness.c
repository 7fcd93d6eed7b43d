/* harness.c - replay a trace that is in memory. */
#include "harness.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "play.h"
#include "support/require.h"
#include "trace.h"

static char *last_outcome;

static void forget_outcome(void)
{
    free(last_outcome);
    last_outcome = NULL;
}

/* Some C libraries refuse an empty fmemopen. */
static FILE *open_bytes(const void *bytes, size_t size)
{
    return size > 0 ? fmemopen((void *)bytes, size, "rb")
                    : fopen("/dev/null", "rb");
}

const char *outcome_of_bytes(const void *trace, size_t size, uint64_t limit)
{
    static size_t outcome_size;
    play_options options = {limit, true, NULL};
    FILE *input = open_bytes(trace, size);
    play_failure failure;

    if (last_outcome == NULL)
        REQUIRE(atexit(forget_outcome) == 0);
    forget_outcome();
    options.output = open_memstream(&last_outcome, &outcome_size);
    REQUIRE(input != NULL && options.output != NULL);
    if (!play_trace(input, &options, &failure))
        fprintf(options.output, "%" PRIu64 ": %s", failure.line, failure.cause);
    REQUIRE(fclose(input) == 0 && fclose(options.output) == 0);
    return last_outcome;
}

const char *outcome_of(const char *trace)
{
    return outcome_of_bytes(trace, strlen(trace), TRACE_DEFAULT_LIMIT);
}

size_t compress_frame(void *frame, size_t room, const void *text, size_t size)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    size_t written;

    REQUIRE(context != NULL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    written = ZSTD_compress2(context, frame, room, text, size);
    REQUIRE(!ZSTD_isError(written));
    ZSTD_freeCCtx(context);
    return written;
}
