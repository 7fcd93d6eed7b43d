/* trace.c - from text to lines, and from lines to checked events. */
#include "trace.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MARK_SIZE (sizeof BYTE_ORDER_MARK - 1)
#define MAX_FIELDS 6
#define MAX_QUOTED 32 /* bytes of a bad word that a message repeats */

const uint8_t trace_listener_ids[TRACE_LISTENERS] = {47, 82, 38, 40, 3, 32, 30,
                                                     38, 11, 9,  21, 9, 11, 21,
                                                     82, 14, 19, 69, 7, 51, 38};

struct trace_reader {
    trace_input *input;
    const char *unread;
    size_t unread_size;
    bool after_return; /* so that CR LF ends one line, not two */
    uint64_t line_number;
    bool kind_known;
    trace_kind kind;
    uint32_t pool_size; /* 0 until the pool is seen */
    char error[320];
    char line[MARK_SIZE + TRACE_MAX_LINE];
};

typedef struct span {
    const char *text;
    size_t size;
} span;

typedef struct field_syntax {
    const char *name;
    size_t offset; /* in trace_event */
    uint64_t least;
    uint64_t most;
} field_syntax;

typedef struct verb_syntax {
    const char *name;
    trace_kind kind; /* commit belongs to buffers traces too */
    field_syntax fields[MAX_FIELDS + 1];
} verb_syntax;

/* clang-format off */
#define RANGE(name, member, least, most) \
    {name, offsetof(trace_event, member), least, most}
#define FIELD(name, member) RANGE(name, member, 0, UINT32_MAX)
#define RELATION \
    FIELD("TABLESPACE", tablespace), FIELD("DATABASE", database), \
    FIELD("RELFILENUMBER", relfilenumber)

static const verb_syntax verbs[] = {
    [TRACE_CHANGE] = {"change", TRACE_REORDER,
        {FIELD("XID", xid), RANGE("BYTES", bytes, 0, UINT64_MAX)}},
    [TRACE_END] = {"end", TRACE_REORDER, {FIELD("XID", xid)}},
    [TRACE_LOOKUP] = {"lookup", TRACE_INVAL,
        {FIELD("TABLESPACE", tablespace), FIELD("RELFILENUMBER", relfilenumber),
         FIELD("RELID", relid)}},
    [TRACE_RELCACHE] = {"relcache", TRACE_INVAL, {FIELD("RELID", relid)}},
    [TRACE_CATCACHE] = {"catcache", TRACE_INVAL,
        {RANGE("CACHEID", cache_id, 0, TRACE_CACHE_IDS - 1),
         FIELD("HASHVALUE", hash_value)}},
    [TRACE_POOL] = {"pool", TRACE_BUFFERS,
        {RANGE("NBUFFERS", pool_size, 1, TRACE_MAX_POOL)}},
    [TRACE_BUFFER] = {"buffer", TRACE_BUFFERS,
        {FIELD("BUFID", buffer), RELATION, FIELD("FORK", fork),
         FIELD("BLOCK", block)}},
    [TRACE_DROP] = {"drop", TRACE_BUFFERS, {RELATION}},
    [TRACE_TRUNCATE] = {"truncate", TRACE_BUFFERS,
        {RELATION, FIELD("FORK", fork), FIELD("FIRSTBLOCK", block)}},
    [TRACE_COMMIT] = {"commit", TRACE_INVAL, {{0}}},
};
/* clang-format on */

static const char *const kind_names[] = {
    [TRACE_REORDER] = "a reorder",
    [TRACE_INVAL] = "an inval",
    [TRACE_BUFFERS] = "a buffers",
};

/* Record the cause, and return false. */
__attribute__((format(printf, 2, 3))) static bool fail(trace_reader *reader,
                                                       const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): started above */
    vsnprintf(reader->error, sizeof reader->error, format, arguments);
    va_end(arguments);
    return false;
}

typedef struct quotation {
    char text[MAX_QUOTED * sizeof "\\xff" + sizeof "..."];
} quotation;

/* A word as it is safe to show on a terminal. */
static const char *quote(span word, quotation *room)
{
    char *end = room->text;

    for (size_t i = 0; i < word.size && i < MAX_QUOTED; i++) {
        unsigned char byte = (unsigned char)word.text[i];

        end += sprintf(end, isprint(byte) ? "%c" : "\\x%02x", byte);
    }
    sprintf(end, "%s", word.size > MAX_QUOTED ? "..." : "");
    return room->text;
}

/* EOF at the end, or on failure. Each kind of line ending becomes one LF. */
static int next_byte(trace_reader *reader)
{
    for (;;) {
        bool after_return = reader->after_return;
        unsigned char byte;

        if (reader->unread_size == 0)
            reader->unread_size =
                trace_input_read(reader->input, &reader->unread);
        if (reader->unread_size == 0)
            return EOF;
        reader->unread_size--;
        byte = (unsigned char)*reader->unread++;
        reader->after_return = byte == '\r';
        if (byte != '\n' || !after_return)
            return byte == '\r' ? '\n' : byte;
    }
}

/* False at the end, or on failure. */
static bool next_line(trace_reader *reader, span *line)
{
    size_t size = 0;
    int byte;

    while ((byte = next_byte(reader)) != EOF && byte != '\n' &&
           size < sizeof reader->line)
        reader->line[size++] = (char)byte;
    if (byte == EOF && size == 0 && !trace_input_error(reader->input))
        return false;
    reader->line_number++;
    if (trace_input_error(reader->input))
        return fail(reader, "%s", trace_input_error(reader->input));

    /* Files that were joined have marks beyond their first line. */
    *line = (span){reader->line, size};
    if (size >= MARK_SIZE &&
        memcmp(line->text, BYTE_ORDER_MARK, MARK_SIZE) == 0)
        *line = (span){reader->line + MARK_SIZE, size - MARK_SIZE};
    if (line->size > TRACE_MAX_LINE || (byte != EOF && byte != '\n'))
        return fail(reader, "the line is too long: the limit is %d bytes",
                    TRACE_MAX_LINE);
    return true;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\f' || byte == '\v';
}

/* Count the words before any comment, and keep the first `room` of them. */
static size_t split(span line, span *words, size_t room)
{
    const char *comment = memchr(line.text, '#', line.size);
    const char *end = comment != NULL ? comment : line.text + line.size;
    size_t count = 0;

    for (const char *at = line.text;; count++) {
        const char *start;

        while (at < end && is_blank(*at))
            at++;
        if (at == end)
            return count;
        for (start = at; at < end && !is_blank(*at);)
            at++;
        if (count < room)
            words[count] = (span){start, (size_t)(at - start)};
    }
}

static bool spells(span word, const char *name)
{
    size_t same = 0;

    while (same < word.size && name[same] != '\0' &&
           tolower((unsigned char)word.text[same]) == name[same])
        same++;
    return same == word.size && name[same] == '\0';
}

static bool parse_verb(trace_reader *reader, span word, trace_verb *verb)
{
    quotation room;

    for (size_t i = 0; i < sizeof verbs / sizeof verbs[0]; i++) {
        if (spells(word, verbs[i].name)) {
            *verb = (trace_verb)i;
            return true;
        }
    }
    return fail(reader, "unknown verb '%s'", quote(word, &room));
}

static bool check_field_count(trace_reader *reader, const verb_syntax *verb,
                              size_t given)
{
    char usage[80] = "";
    size_t wanted = 0;
    size_t used = 0;

    while (verb->fields[wanted].name != NULL)
        wanted++;
    if (given == wanted)
        return true;
    for (size_t i = 0; i < wanted; i++)
        used += (size_t)snprintf(usage + used, sizeof usage - used, " %s",
                                 verb->fields[i].name);
    return fail(reader, "wrong field count: expected '%s%s', found %zu field%s",
                verb->name, usage, given, given == 1 ? "" : "s");
}

static bool all_digits(span word)
{
    for (size_t i = 0; i < word.size; i++)
        if (!isdigit((unsigned char)word.text[i]))
            return false;
    return true;
}

static bool parse_field(trace_reader *reader, const field_syntax *field,
                        span word, trace_event *event)
{
    char *member = (char *)event + field->offset;
    quotation room;
    uint64_t number;

    if (!trace_parse_number(word.text, word.size, &number) ||
        number < field->least || number > field->most) {
        if (!all_digits(word))
            return fail(reader, "%s '%s' is not an unsigned decimal number",
                        field->name, quote(word, &room));
        return fail(reader,
                    "%s %s is out of range: the limits are %" PRIu64
                    " and %" PRIu64,
                    field->name, quote(word, &room), field->least, field->most);
    }
    if (field->most > UINT32_MAX)
        *(uint64_t *)member = number;
    else
        *(uint32_t *)member = (uint32_t)number;
    return true;
}

static bool parse_event(trace_reader *reader, const span *words, size_t count,
                        trace_event *event)
{
    memset(event, 0, sizeof *event);
    if (!parse_verb(reader, words[0], &event->verb) ||
        !check_field_count(reader, &verbs[event->verb], count - 1))
        return false;
    for (size_t i = 1; i < count; i++)
        if (!parse_field(reader, &verbs[event->verb].fields[i - 1], words[i],
                         event))
            return false;
    return true;
}

static bool check_pool(trace_reader *reader, const trace_event *event)
{
    if (event->verb == TRACE_POOL) {
        if (reader->pool_size > 0)
            return fail(reader, "a second 'pool': a trace has only one");
        reader->pool_size = event->pool_size;
    }
    if (reader->pool_size == 0)
        return fail(reader, "'%s' comes before 'pool', which must be first",
                    verbs[event->verb].name);
    if (event->buffer >= reader->pool_size)
        return fail(reader,
                    "BUFID %" PRIu32 " is out of range: the pool's ids are 0 "
                    "to %" PRIu32,
                    event->buffer, reader->pool_size - 1);
    return true;
}

/* The rules that relate an event to those before it. */
static bool check_sequence(trace_reader *reader, const trace_event *event)
{
    const verb_syntax *verb = &verbs[event->verb];

    if (!reader->kind_known) {
        reader->kind_known = true;
        reader->kind = verb->kind;
    }
    if (event->verb == TRACE_COMMIT ? reader->kind == TRACE_REORDER
                                    : reader->kind != verb->kind)
        return fail(reader, "mixed kinds: '%s' does not belong in %s trace",
                    verb->name, kind_names[reader->kind]);
    return reader->kind != TRACE_BUFFERS || check_pool(reader, event);
}

trace_reader *trace_open(FILE *file)
{
    trace_reader *reader = calloc(1, sizeof *reader);

    if (reader == NULL)
        return NULL;
    reader->input = trace_input_open(file);
    if (reader->input == NULL) {
        free(reader);
        return NULL;
    }
    return reader;
}

void trace_close(trace_reader *reader)
{
    if (reader != NULL)
        trace_input_close(reader->input);
    free(reader);
}

bool trace_next(trace_reader *reader, trace_event *event)
{
    span line = {"", 0};

    while (!trace_error(reader) && next_line(reader, &line)) {
        span words[1 + MAX_FIELDS];
        size_t count = split(line, words, 1 + MAX_FIELDS);

        if (count == 0)
            continue;
        if (!parse_event(reader, words, count, event))
            return false;
        if (reader->kind_known || event->verb != TRACE_COMMIT)
            return check_sequence(reader, event);
    }
    if (!trace_error(reader) && !reader->kind_known)
        return fail(reader, "the trace is empty: no event tells its kind");
    return false;
}

trace_kind trace_kind_of(const trace_reader *reader)
{
    return reader->kind;
}

const char *trace_error(const trace_reader *reader)
{
    return reader->error[0] != '\0' ? reader->error : NULL;
}

uint64_t trace_line(const trace_reader *reader)
{
    return reader->line_number > 0 ? reader->line_number : 1;
}

bool trace_parse_number(const char *text, size_t size, uint64_t *number)
{
    uint64_t value = 0;

    for (size_t i = 0; i < size; i++) {
        unsigned digit = (unsigned char)text[i] - (unsigned)'0';

        if (digit > 9 || value > (UINT64_MAX - digit) / 10)
            return false;
        value = value * 10 + digit;
    }
    *number = value;
    return size > 0;
}
