/* input.c - the text of a file that may be compressed with zstd. */
#include "input.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#define PIECE_SIZE 65536
#define MAGIC_SIZE 4

struct trace_input {
    FILE *file;
    bool started;
    ZSTD_DStream *zstd; /* NULL for plain text */
    bool inside_frame;
    ZSTD_inBuffer unread; /* over `raw` */
    char error[128];
    unsigned char raw[PIECE_SIZE];
    char text[PIECE_SIZE];
};

/* What a trace is often mistaken for, or saved as. */
static const struct {
    const char *magic;
    const char *format;
} foreign_formats[] = {
    {"\x1f\x8b", "gzip"},     {"\xfd\x37zXZ", "xz"}, {"BZh", "bzip2"},
    {"\x04\x22M\x18", "lz4"}, {"PK\x03\x04", "zip"}, {"\xff\xfe", "UTF-16"},
    {"\xfe\xff", "UTF-16"},
};

static void fail(trace_input *input, const char *cause, const char *detail)
{
    snprintf(input->error, sizeof input->error, "%s%s", cause, detail);
}

/* False at the end of the file, or on failure. */
static bool refill(trace_input *input)
{
    input->unread.pos = 0;
    input->unread.size = fread(input->raw, 1, sizeof input->raw, input->file);
    if (ferror(input->file)) {
        fail(input, "cannot read: ", strerror(errno));
        return false;
    }
    return input->unread.size > 0;
}

/* A file too short for its magic number counts, and is found to be cut off. */
static bool looks_like_zstd(const unsigned char *bytes, size_t size)
{
    size_t known = size < MAGIC_SIZE ? size : MAGIC_SIZE;
    bool skippable_frame = known == MAGIC_SIZE && (bytes[0] & 0xf0) == 0x50 &&
                           memcmp(bytes + 1, "\x2a\x4d\x18", 3) == 0;

    return skippable_frame || memcmp(bytes, "\x28\xb5\x2f\xfd", known) == 0;
}

static void detect_format(trace_input *input)
{
    size_t count = sizeof foreign_formats / sizeof foreign_formats[0];

    if (looks_like_zstd(input->raw, input->unread.size)) {
        input->zstd = ZSTD_createDStream();
        if (input->zstd == NULL)
            fail(input, "out of memory", "");
        return;
    }
    for (size_t i = 0; i < count; i++) {
        size_t size = strlen(foreign_formats[i].magic);

        if (size <= input->unread.size &&
            memcmp(input->raw, foreign_formats[i].magic, size) == 0)
            fail(input, "a trace is UTF-8 text, plain or zstd, but this is ",
                 foreign_formats[i].format);
    }
}

static size_t read_plain(trace_input *input, const char **text)
{
    if (input->unread.pos == input->unread.size && !refill(input))
        return 0;
    input->unread.pos = input->unread.size;
    *text = (const char *)input->raw;
    return input->unread.size;
}

static void fail_zstd(trace_input *input, size_t code)
{
    if (ZSTD_getErrorCode(code) == ZSTD_error_memory_allocation)
        fail(input, "out of memory", "");
    else if (ZSTD_getErrorCode(code) ==
             ZSTD_error_frameParameter_windowTooLarge)
        fail(input, "the zstd window is beyond the limit of 128 MiB", "");
    else
        fail(input, "damaged zstd data: ", ZSTD_getErrorName(code));
}

static size_t read_zstd(trace_input *input, const char **text)
{
    ZSTD_outBuffer output = {input->text, sizeof input->text, 0};

    while (output.pos == 0) {
        bool at_end = input->unread.pos == input->unread.size && !refill(input);
        size_t wanted;

        if (trace_input_error(input) || (at_end && !input->inside_frame))
            return 0;
        /* Even at the end, the decoder may hold text that did not fit. */
        wanted = ZSTD_decompressStream(input->zstd, &output, &input->unread);
        if (ZSTD_isError(wanted)) {
            fail_zstd(input, wanted);
            return 0;
        }
        input->inside_frame = wanted > 0;
        if (at_end && input->inside_frame && output.pos == 0) {
            fail(input, "the zstd data is cut off", "");
            return 0;
        }
    }
    *text = input->text;
    return output.pos;
}

trace_input *trace_input_open(FILE *file)
{
    trace_input *input = calloc(1, sizeof *input);

    if (input != NULL) {
        input->file = file;
        input->unread.src = input->raw;
    }
    return input;
}

void trace_input_close(trace_input *input)
{
    if (input != NULL)
        ZSTD_freeDStream(input->zstd);
    free(input);
}

size_t trace_input_read(trace_input *input, const char **text)
{
    if (!input->started) {
        input->started = true;
        if (refill(input))
            detect_format(input);
    }
    if (trace_input_error(input))
        return 0;
    return input->zstd ? read_zstd(input, text) : read_plain(input, text);
}

const char *trace_input_error(const trace_input *input)
{
    return input->error[0] != '\0' ? input->error : NULL;
}
