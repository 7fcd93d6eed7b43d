/*
 * trace.h - a streaming reader of the traces that docs/traces.md describes.
 *
 * It enforces every rule of the format, so its caller may trust each event:
 * all are of one kind, numbers are in range, and a pool comes first, once.
 */
#ifndef REPLAY_TRACE_H
#define REPLAY_TRACE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TRACE_MAX_LINE 65536      /* bytes, without the line's ending */
#define TRACE_MAX_POOL 1073741824 /* buffers; PostgreSQL allows no more */
#define TRACE_CACHE_IDS 256       /* a CACHEID is below this */
#define TRACE_DEFAULT_LIMIT 1048576
#define TRACE_LISTENERS 21

/* The cache id of each listener in an inval replay, in registration order. */
extern const uint8_t trace_listener_ids[TRACE_LISTENERS];

typedef enum trace_kind {
    TRACE_REORDER,
    TRACE_INVAL,
    TRACE_BUFFERS
} trace_kind;

typedef enum trace_verb {
    TRACE_CHANGE,
    TRACE_END,
    TRACE_LOOKUP,
    TRACE_RELCACHE,
    TRACE_CATCACHE,
    TRACE_POOL,
    TRACE_BUFFER,
    TRACE_DROP,
    TRACE_TRUNCATE,
    TRACE_COMMIT
} trace_verb;

/* Fields that the verb lacks are 0. */
typedef struct trace_event {
    trace_verb verb;
    uint32_t xid;           /* change, end */
    uint64_t bytes;         /* change */
    uint32_t relid;         /* lookup, relcache */
    uint32_t cache_id;      /* catcache */
    uint32_t hash_value;    /* catcache */
    uint32_t pool_size;     /* pool */
    uint32_t buffer;        /* buffer */
    uint32_t tablespace;    /* lookup, buffer, drop, truncate */
    uint32_t database;      /* buffer, drop, truncate */
    uint32_t relfilenumber; /* lookup, buffer, drop, truncate */
    uint32_t fork;          /* buffer, truncate */
    uint32_t block;         /* buffer; the first block to go in a truncate */
} trace_event;

typedef struct trace_reader trace_reader;

/* NULL if out of memory. The caller still owns `file`. */
trace_reader *trace_open(FILE *file);
void trace_close(trace_reader *reader);

/*
 * False at the end, or on failure: ask trace_error. Leading commits are
 * skipped, and a trace with no other event is a failure.
 */
bool trace_next(trace_reader *reader, trace_event *event);

/* Known once trace_next has given an event. */
trace_kind trace_kind_of(const trace_reader *reader);

/* Why reading failed, or NULL. */
const char *trace_error(const trace_reader *reader);

/* The line of the last event, or of the failure, counting from 1. */
uint64_t trace_line(const trace_reader *reader);

/* Read `size` decimal digits. False for anything else, or beyond 64 bits. */
bool trace_parse_number(const char *text, size_t size, uint64_t *number);

#ifdef __cplusplus
}
#endif

#endif
