/*
 * memory_model.h - what one step does to memory and to a store buffer.
 *
 * A participant's stores queue in its buffer, where only it sees them, and
 * reach memory in order at any later time. The sequentially consistent steps
 * keep their order among themselves and no more, as on 64-bit ARM: a relaxed
 * load overtakes any store, and any load overtakes a relaxed store. That is
 * weaker than x86, where a sequentially consistent store is also a fence.
 */
#ifndef TESTS_MEMORY_MODEL_H
#define TESTS_MEMORY_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_BUFFERED = 8
};

typedef enum step_kind {
    LOAD,
    STORE,
    SWAP,
    RELAXED_LOAD, /* these two are of 16 bits, and those above of 64 */
    RELAXED_STORE,
    FENCE
} step_kind;

/* It has no padding, so that equal buffers have equal bytes. */
typedef struct step {
    uint32_t kind;
    uint32_t offset; /* in bytes */
    uint64_t expected;
    uint64_t value;
} step;

typedef struct store_buffer {
    uint64_t count;
    step stores[MAX_BUFFERED]; /* the oldest first, and zero past the count */
} store_buffer;

/* Take a step at once. Returns what it loaded, or whether it stored. */
uint64_t apply_step(step made, void *shared);

/* Whether some of the buffer must reach memory before this step. */
bool must_wait(step made, const store_buffer *buffer);

/* As apply_step, for a step that need not wait. */
uint64_t apply_buffered(step made, store_buffer *buffer, void *shared);

void drain_oldest(store_buffer *buffer, void *shared);

#endif
