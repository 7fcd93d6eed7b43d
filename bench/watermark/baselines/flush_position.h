/*
 * flush_position.h - a log's flush position as PostgreSQL keeps it: under a
 * spinlock until version 16, and as an atomic since. Either is read by a call
 * into another file.
 */
#ifndef BENCH_FLUSH_POSITION_H
#define BENCH_FLUSH_POSITION_H

#include <stdint.h>

/* Zero one to start. */
typedef struct flush_position {
    unsigned char lock;
    uint64_t position __attribute__((aligned(8)));
} flush_position;

uint64_t flush_position_read_locked(flush_position *flushed);
void flush_position_write_locked(flush_position *flushed, uint64_t position);

uint64_t flush_position_read_atomic(flush_position *flushed);
void flush_position_write_atomic(flush_position *flushed, uint64_t position);

#endif
