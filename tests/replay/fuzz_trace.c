/*
 * fuzz_trace.c - any bytes end in a result or a message, and what replays
 * gives the same result when compressed, in two frames, with CR LF endings.
 */
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "support/require.h"

#define LIMIT 100 /* small, so that short inputs evict */
#define FRAME_OVERHEAD 1024

static size_t with_returns(char *copy, const uint8_t *text, size_t size)
{
    size_t used = 0;

    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\n')
            copy[used++] = '\r';
        copy[used++] = (char)text[i];
    }
    return used;
}

static void require_same_when_resaved(const uint8_t *text, size_t size,
                                      const char *outcome)
{
    size_t room = 4 * size + FRAME_OVERHEAD;
    char *expected = strdup(outcome);
    char *copy = malloc(room);
    char *frames = malloc(room);
    size_t half, used;

    REQUIRE(expected != NULL && copy != NULL && frames != NULL);
    size = with_returns(copy, text, size);
    half = size / 2;
    used = compress_frame(frames, room, copy, half);
    used +=
        compress_frame(frames + used, room - used, copy + half, size - half);
    REQUIRE(strcmp(outcome_of_bytes(frames, used, LIMIT), expected) == 0);
    free(frames);
    free(copy);
    free(expected);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *outcome = outcome_of_bytes(data, size, LIMIT);
    size_t length = strlen(outcome);

    REQUIRE(length > 0);
    for (size_t i = 0; i < length; i++)
        REQUIRE(outcome[i] == '\n' || (outcome[i] >= ' ' && outcome[i] <= '~'));
    /* Only a result ends in a newline. The two bytes rule out zstd's magic. */
    if (outcome[length - 1] == '\n' && data[0] != '(' && data[1] != '*')
        require_same_when_resaved(data, size, outcome);
    return 0;
}
