#include "memory_model.h"

#include <string.h>

#include "support/require.h"

uint64_t apply_step(step made, void *shared)
{
    char *cell = (char *)shared + made.offset;
    uint16_t narrow = (uint16_t)made.value;
    uint64_t held;

    switch (made.kind) {
    case LOAD:
        memcpy(&held, cell, sizeof held);
        return held;
    case STORE:
        memcpy(cell, &made.value, sizeof made.value);
        return true;
    case SWAP:
        if (memcmp(cell, &made.expected, sizeof made.expected) != 0)
            return false;
        memcpy(cell, &made.value, sizeof made.value);
        return true;
    case RELAXED_LOAD:
        memcpy(&narrow, cell, sizeof narrow);
        return narrow;
    case RELAXED_STORE:
        memcpy(cell, &narrow, sizeof narrow);
        return true;
    default:
        return false;
    }
}

bool must_wait(step made, const store_buffer *buffer)
{
    for (size_t i = 0; i < buffer->count; i++) {
        if (made.kind == FENCE || made.kind == SWAP ||
            (made.kind == LOAD && buffer->stores[i].kind == STORE))
            return true;
    }
    return false;
}

uint64_t apply_buffered(step made, store_buffer *buffer, void *shared)
{
    if (made.kind == STORE || made.kind == RELAXED_STORE) {
        REQUIRE(buffer->count < MAX_BUFFERED);
        buffer->stores[buffer->count++] = made;
        return true;
    }
    /* A load sees the participant's own latest store. */
    for (size_t i = (size_t)buffer->count; i-- > 0;) {
        if (buffer->stores[i].offset == made.offset)
            return buffer->stores[i].value;
    }
    return apply_step(made, shared);
}

void drain_oldest(store_buffer *buffer, void *shared)
{
    apply_step(buffer->stores[0], shared);
    buffer->count--;
    memmove(buffer->stores, buffer->stores + 1,
            (size_t)buffer->count * sizeof(step));
    buffer->stores[buffer->count] = (step){0};
}
