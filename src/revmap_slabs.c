/* revmap_slabs.c - adding, releasing and searching a revmap's slabs. */
#include "revmap_slabs.h"

#include <string.h>

#include "allocator.h"

/* The first slab holds 16 entries, and each doubles until one is full size. */
#define IC_REVMAP_SMALL_SLABS 6

/* Large entries fill a slab before they have used up its references. */
#define IC_REVMAP_SLAB_BYTES ((size_t)1 << 16)

/* One fewer than references could name, so that none equals NONE. */
#define IC_REVMAP_MAX_SLABS (UINT32_MAX >> IC_REVMAP_SLOT_BITS)

void *ic_internal_revmap_allocate(const ic_allocator *allocator, size_t count,
                                  size_t item_size)
{
    void *block = ic_allocate(allocator, count, item_size);

    if (block != NULL)
        ic_unpoison(block, count * item_size);
    return block;
}

void ic_internal_revmap_slabs_init(ic_revmap_slabs *slabs, size_t stride,
                                   const ic_allocator *allocator)
{
    /* An arena is reused without notice, so nobody would lift the poison. */
    *slabs = (ic_revmap_slabs){.stride = stride,
                               .first_free = IC_REVMAP_NONE,
                               .poisons = allocator->release != NULL};
}

uint32_t ic_internal_revmap_slab_size(const ic_revmap_slabs *slabs,
                                      size_t number)
{
    size_t fitting = (IC_REVMAP_SLAB_BYTES - 1) / slabs->stride + 1;
    uint32_t size = IC_REVMAP_SLAB_SLOTS;

    if (number < IC_REVMAP_SMALL_SLABS)
        size >>= IC_REVMAP_SMALL_SLABS - number;
    return fitting < size ? (uint32_t)fitting : size;
}

size_t ic_internal_revmap_slabs_limit(const ic_revmap_slabs *slabs)
{
    size_t limit = (size_t)(IC_REVMAP_MAX_SLABS - IC_REVMAP_SMALL_SLABS) *
                   ic_internal_revmap_slab_size(slabs, IC_REVMAP_SMALL_SLABS);

    return limit < IC_REVMAP_MAX_ENTRIES ? limit : IC_REVMAP_MAX_ENTRIES;
}

/* With room to start on a cache line, which 32-byte entries never cross. */
static size_t ic_revmap_slab_bytes(const ic_revmap_slabs *slabs, size_t number)
{
    return ic_internal_revmap_slab_size(slabs, number) * slabs->stride +
           IC_REVMAP_LINE - 8;
}

static size_t ic_revmap_summary_words(size_t length)
{
    return (length * IC_REVMAP_SLAB_WORDS + 63) / 64;
}

static size_t ic_revmap_directory_bytes(size_t length)
{
    return (length * IC_REVMAP_SLAB_WORDS + ic_revmap_summary_words(length)) *
               sizeof(uint64_t) +
           length * (sizeof(unsigned char *) + sizeof(void *));
}

/* Move to a directory for `length` slabs, beyond which there must be none. */
static bool ic_revmap_resize_directory(ic_revmap_slabs *slabs,
                                       const ic_allocator *allocator,
                                       size_t length)
{
    ic_revmap_slabs old = *slabs;
    size_t kept = length < old.length ? length : old.length;
    size_t bytes = ic_revmap_directory_bytes(length);
    uint64_t *block = ic_internal_revmap_allocate(allocator, bytes, 1);

    if (block == NULL)
        return false;
    memset(block, 0, bytes);
    slabs->live = block;
    slabs->summary = block + length * IC_REVMAP_SLAB_WORDS;
    slabs->slots = (void *)(slabs->summary + ic_revmap_summary_words(length));
    slabs->blocks = (void *)(slabs->slots + length);
    slabs->length = length;
    slabs->bytes += bytes - ic_revmap_directory_bytes(old.length);
    if (kept > 0) {
        memcpy(slabs->live, old.live,
               kept * IC_REVMAP_SLAB_WORDS * sizeof(uint64_t));
        memcpy(slabs->summary, old.summary,
               ic_revmap_summary_words(kept) * sizeof(uint64_t));
        memcpy(slabs->slots, old.slots, kept * sizeof(unsigned char *));
        memcpy(slabs->blocks, old.blocks, kept * sizeof(void *));
    }
    ic_release(allocator, old.live, ic_revmap_directory_bytes(old.length), 1);
    return true;
}

/* Put a slab's free slots at the head of the list, the lowest first. */
static void ic_revmap_list_slab(ic_revmap_slabs *slabs, size_t number)
{
    /* A copy stays in registers while entries are written. */
    ic_revmap_slabs local = *slabs;
    uint32_t first = (uint32_t)number << IC_REVMAP_SLOT_BITS;
    uint32_t ref = first + ic_internal_revmap_slab_size(slabs, number);

    while (ref-- > first) {
        if (!ic_revmap_is_live(&local, ref))
            ic_revmap_list_as_free(&local, ref, ic_revmap_at(&local, ref));
    }
    slabs->first_free = local.first_free;
}

/* Low slots come first, so that the high slabs are the ones to fall empty. */
static void ic_revmap_rebuild_free_list(ic_revmap_slabs *slabs)
{
    size_t number = slabs->length;

    slabs->first_free = IC_REVMAP_NONE;
    while (number-- > 0) {
        if (slabs->blocks[number] != NULL)
            ic_revmap_list_slab(slabs, number);
    }
}

static bool ic_revmap_add_slab(ic_revmap_slabs *slabs,
                               const ic_allocator *allocator)
{
    size_t number = slabs->first_gap;
    size_t bytes;
    void *block;

    while (number < slabs->length && slabs->blocks[number] != NULL)
        number++;
    slabs->first_gap = number;
    if (number == slabs->length &&
        !ic_revmap_resize_directory(slabs, allocator,
                                    (size_t)ic_round_up_pow2(number + 1)))
        return false;

    bytes = ic_revmap_slab_bytes(slabs, number);
    block = ic_internal_revmap_allocate(allocator, bytes, 1);
    if (block == NULL)
        return false;
    slabs->blocks[number] = block;
    slabs->slots[number] = ic_revmap_align(block);
    slabs->capacity += ic_internal_revmap_slab_size(slabs, number);
    slabs->bytes += bytes;
    ic_revmap_list_slab(slabs, number);
    return true;
}

/* Leaves the slab's slots on the free list, for the caller to put right. */
static void ic_revmap_release_slab(ic_revmap_slabs *slabs,
                                   const ic_allocator *allocator, size_t number)
{
    size_t bytes = ic_revmap_slab_bytes(slabs, number);

    if (slabs->blocks[number] == NULL)
        return;
    ic_unpoison(slabs->blocks[number], bytes);
    ic_release(allocator, slabs->blocks[number], bytes, 1);
    slabs->blocks[number] = NULL;
    slabs->slots[number] = NULL;
    slabs->capacity -= ic_internal_revmap_slab_size(slabs, number);
    slabs->bytes -= bytes;
}

bool ic_internal_revmap_slabs_reserve(ic_revmap_slabs *slabs,
                                      const ic_allocator *allocator,
                                      size_t count)
{
    while (slabs->capacity < count) {
        if (!ic_revmap_add_slab(slabs, allocator))
            return false;
    }
    return true;
}

static bool ic_revmap_slab_is_empty(const ic_revmap_slabs *slabs, size_t number)
{
    size_t word = number * IC_REVMAP_SLAB_WORDS;

    return (slabs->summary[word / 64] >> word % 64 &
            ((1U << IC_REVMAP_SLAB_WORDS) - 1)) == 0;
}

bool ic_internal_revmap_slabs_shrink(ic_revmap_slabs *slabs,
                                     const ic_allocator *allocator)
{
    size_t needed = 0;
    size_t number;

    for (number = 0; number < slabs->length; number++) {
        if (ic_revmap_slab_is_empty(slabs, number))
            ic_revmap_release_slab(slabs, allocator, number);
        else
            needed = number + 1;
    }
    if (needed == 0) {
        ic_internal_revmap_slabs_destroy(slabs, allocator);
        ic_internal_revmap_slabs_init(slabs, slabs->stride, allocator);
        return true;
    }
    slabs->first_gap = 0;
    ic_revmap_rebuild_free_list(slabs);
    return needed == slabs->length ||
           ic_revmap_resize_directory(slabs, allocator, needed);
}

void ic_internal_revmap_slabs_clear(ic_revmap_slabs *slabs)
{
    size_t words = slabs->length * IC_REVMAP_SLAB_WORDS +
                   ic_revmap_summary_words(slabs->length);

    memset(slabs->live, 0, words * sizeof(uint64_t));
    ic_revmap_rebuild_free_list(slabs);
}

void ic_internal_revmap_slabs_destroy(ic_revmap_slabs *slabs,
                                      const ic_allocator *allocator)
{
    size_t number;

    for (number = 0; number < slabs->length; number++)
        ic_revmap_release_slab(slabs, allocator, number);
    ic_release(allocator, slabs->live, ic_revmap_directory_bytes(slabs->length),
               1);
}

uint32_t ic_internal_revmap_slabs_skip(const ic_revmap_slabs *slabs,
                                       size_t word)
{
    size_t end = slabs->length * IC_REVMAP_SLAB_WORDS;

    for (; word < end; word += 64 - word % 64) {
        uint64_t rest = slabs->summary[word / 64] >> word % 64;

        if (rest != 0) {
            word += ic_lowest_bit(rest);
            return (uint32_t)(word * 64 + ic_lowest_bit(slabs->live[word]));
        }
    }
    return IC_REVMAP_NONE;
}
