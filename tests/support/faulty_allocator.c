#include "support/faulty_allocator.h"

#include <stdlib.h>
#include <string.h>

#include "support/require.h"

typedef struct faulty_block {
    struct faulty_block *previous;
    struct faulty_block *next;
    size_t size;
} faulty_block;

/* An odd multiple of 8, so that malloc's stronger alignment is lost. */
#define HEADER_SIZE 24

/* Junk in all of a huge block would only make the scale tests slow. */
#define MAX_JUNK_SIZE ((size_t)1 << 20)

static bool must_fail(const faulty_allocator *faulty, size_t size)
{
    if (size >
        (faulty->ceiling != 0 ? faulty->ceiling : SIZE_MAX / 2 - HEADER_SIZE))
        return true;
    if (faulty->fail_at == 0)
        return false;
    return faulty->persistent ? faulty->requests >= faulty->fail_at
                              : faulty->requests == faulty->fail_at;
}

static void *faulty_allocate(void *context, size_t size)
{
    faulty_allocator *faulty = context;
    faulty_block *block;

    REQUIRE(!faulty->forbidden);
    REQUIRE(size > 0);
    faulty->requests++;
    block = must_fail(faulty, size) ? NULL : malloc(HEADER_SIZE + size);
    if (block == NULL) {
        faulty->failures++;
        if (faulty->throws)
            longjmp(faulty->landing, 1);
        return NULL;
    }

    *block = (faulty_block){.next = faulty->blocks, .size = size};
    if (block->next != NULL)
        block->next->previous = block;
    faulty->blocks = block;
    faulty->live_blocks++;
    faulty->live_bytes += size;
    if (faulty->live_bytes > faulty->peak_bytes)
        faulty->peak_bytes = faulty->live_bytes;
    return memset((char *)block + HEADER_SIZE, 0xa5,
                  size < MAX_JUNK_SIZE ? size : MAX_JUNK_SIZE);
}

static void free_block(faulty_allocator *faulty, faulty_block *block)
{
    if (block == faulty->blocks)
        faulty->blocks = block->next;
    else
        block->previous->next = block->next;
    if (block->next != NULL)
        block->next->previous = block->previous;
    faulty->live_blocks--;
    faulty->live_bytes -= block->size;
    free(block);
}

static void faulty_release(void *context, void *bytes, size_t size)
{
    faulty_block *block;

    REQUIRE(bytes != NULL);
    block = (faulty_block *)((char *)bytes - HEADER_SIZE);
    REQUIRE(block->size == size);
    free_block(context, block);
}

ic_allocator faulty_interface(faulty_allocator *faulty)
{
    return (ic_allocator){.allocate = faulty_allocate,
                          .release = faulty_release,
                          .context = faulty};
}

void faulty_discard_all(faulty_allocator *faulty)
{
    while (faulty->blocks != NULL)
        free_block(faulty, faulty->blocks);
}

void faulty_sweep(void (*scenario)(faulty_allocator *))
{
    for (int mode = 0; mode < 4; mode++) {
        faulty_allocator faulty;
        size_t fail_at = 0;

        do {
            faulty = (faulty_allocator){.fail_at = ++fail_at,
                                        .persistent = (mode & 1) != 0,
                                        .throws = (mode & 2) != 0};
            scenario(&faulty);
            REQUIRE(faulty.live_blocks == 0);
        } while (faulty.failures > 0);
        /* A scenario that never allocates has tested nothing. */
        REQUIRE(fail_at > 1);
    }
}
