/* input.h - the text of a file that may be compressed with zstd. */
#ifndef REPLAY_INPUT_H
#define REPLAY_INPUT_H

#include <stddef.h>
#include <stdio.h>

typedef struct trace_input trace_input;

/* NULL if out of memory. The caller still owns `file`. */
trace_input *trace_input_open(FILE *file);
void trace_input_close(trace_input *input);

/*
 * Point `text` at the next piece, which lasts until the next call, and return
 * its size. 0 means the end, or a failure.
 */
size_t trace_input_read(trace_input *input, const char **text);

/* Why reading failed, or NULL. */
const char *trace_input_error(const trace_input *input);

#endif
