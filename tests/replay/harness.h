/* harness.h - replay a trace that is in memory. */
#ifndef TESTS_REPLAY_HARNESS_H
#define TESTS_REPLAY_HARNESS_H

#include <stddef.h>
#include <stdint.h>

/*
 * What a logged replay prints, followed on failure by "LINE: CAUSE". The text
 * lasts until the next call.
 */
const char *outcome_of_bytes(const void *trace, size_t size, uint64_t limit);

/* The same for a string, at the default limit. */
const char *outcome_of(const char *trace);

/* Write one zstd frame, with a checksum, and return its size. */
size_t compress_frame(void *frame, size_t room, const void *text, size_t size);

/* For cmocka tests. `text` is evaluated once. */
#define assert_outcome(trace, outcome) \
    assert_string_equal(outcome_of(trace), outcome)
#define assert_mentions(text, words) assert_fault(text, words)

#endif
