/*
 * batch.c - an append-only log with savepoints, and a hash set over its tail.
 *
 * Log.  Messages lie in one array in order of arrival. Each has a serial, a
 * number that rises with every arrival and is never reused. Marks and cursors
 * hold serials and not positions, so a rollback leaves nothing to repair, even
 * when a handler calls it in the middle of a run.
 *
 * Window (batch_window.c).  Only the messages since the last mark was set or
 * closed, or the last run ended, can absorb a repeat. A hash table finds them.
 *
 * Levels (batch_marks.c).  The open marks form a stack. Each level of it knows
 * the serial at which its messages start.
 *
 * Pending messages (batch_pending.c).  A run makes one pass for each class.
 * Each level has a cursor for each class, so that a command does not pass
 * again over the messages of earlier ones. Every 64th position has such cursors
 * too, a checkpoint, so that levels share what they have learnt.
 *
 * Handlers.  Nothing records that a run is under way, since a longjmp would
 * leave that record behind. A run compares `version` and the count after each
 * handler, and if either moved finds its place again by serial.
 *
 * Invariants, which batch_check.c audits:
 * - Serials rise along the array, and in the window they have no gaps.
 * - The window spans no mark, and the table finds each of its messages.
 * - No cursor has passed a pending message of its class.
 * - A batch that has overflowed holds no messages.
 *
 * Alternatives.  Searching a list for each repeat, as PostgreSQL does, is a
 * little faster for a handful of messages and quadratic beyond. An array for
 * each class would spare the passes, but a mark would need a position in each,
 * and ic_batch_reserve() room in each for all messages.
 */
#include "batch_internal.h"

#include "../base/allocator.h"
#include "../base/compiler.h"
#include "../base/growth.h"

#define IC_BATCH_FIRST_CAPACITY 16

/* Buckets are counted in 32 bits, and a message takes less than 64 bytes. */
#define IC_BATCH_CAPACITY_LIMIT ic_lesser((size_t)1 << 30, SIZE_MAX / 64)

static size_t ic_batch_object_size(size_t kind_count)
{
    return sizeof(ic_batch) + kind_count * sizeof(ic_batch_kind);
}

/* The table is never more than half full. */
static size_t ic_batch_bucket_count(size_t capacity)
{
    return capacity > 0 ? (size_t)ic_round_up_pow2(2 * (uint64_t)capacity) : 0;
}

static size_t ic_batch_block_size(size_t capacity)
{
    return capacity * sizeof(ic_batch_entry) +
           capacity / IC_BATCH_CHECKPOINT_GAP * sizeof(ic_batch_checkpoint) +
           (capacity + ic_batch_bucket_count(capacity)) * sizeof(uint32_t);
}

size_t ic_internal_batch_bytes(const ic_batch *batch)
{
    size_t bytes = ic_batch_object_size(batch->kind_count) +
                   ic_batch_block_size(batch->capacity);

    if (batch->levels != batch->inline_levels)
        bytes += batch->level_capacity * sizeof(ic_batch_level);
    return bytes;
}

static ic_status ic_batch_validate_kinds(const ic_batch_options *options)
{
    size_t kind;

    if ((options->kinds == NULL) != (options->kind_count == 0))
        return IC_INVALID;
    if (options->kind_count > IC_BATCH_MAX_KINDS)
        return IC_TOO_LARGE;
    for (kind = 0; kind < options->kind_count; kind++) {
        const ic_batch_kind *rules = &options->kinds[kind];

        if (rules->run_class >= IC_BATCH_MAX_CLASSES)
            return IC_TOO_LARGE;
        if ((unsigned)rules->wildcard > IC_BATCH_SHARED_WILDCARD ||
            (rules->keep_repeats && rules->wildcard != IC_BATCH_NO_WILDCARD))
            return IC_INVALID;
    }
    return IC_OK;
}

static void ic_batch_declare_kind(ic_batch *batch, const ic_batch_kind *rules)
{
    batch->kinds[batch->kind_count] = *rules;
    batch->kind_limit = ++batch->kind_count;
    if (rules->run_class >= batch->class_count)
        batch->class_count = rules->run_class + 1;
}

ic_status ic_batch_create(const ic_batch_options *options, ic_batch **result)
{
    ic_batch_options chosen = {.kinds = NULL};
    ic_batch *batch;
    ic_status status;
    size_t kind;

    IC_ASSERT(result != NULL);
    if (options != NULL)
        chosen = *options;
    if (!ic_internal_resolve_allocator(&chosen.allocator))
        return IC_INVALID;
    status = ic_batch_validate_kinds(&chosen);
    if (status != IC_OK)
        return status;

    batch = ic_allocate(&chosen.allocator, 1,
                        ic_batch_object_size(chosen.kind_count));
    if (batch == NULL)
        return IC_NO_MEMORY;
    chosen.seed = ic_choose_seed(chosen.seed, batch);
    *batch = (ic_batch){.kind_limit = IC_BATCH_MAX_KINDS,
                        .table = ic_internal_table_empty(chosen.seed),
                        .last_mark = ic_choose_origin(batch) / 2,
                        .cap = chosen.cap > 0 ? chosen.cap : SIZE_MAX,
                        .levels = batch->inline_levels,
                        .depth = 1,
                        .level_capacity = IC_BATCH_INLINE_LEVELS,
                        .allocator = chosen.allocator,
                        .class_count = 1};
    for (kind = 0; kind < chosen.kind_count; kind++)
        ic_batch_declare_kind(batch, &chosen.kinds[kind]);
    *result = batch;
    return IC_OK;
}

static void ic_batch_release_levels(ic_batch *batch)
{
    if (batch->levels != batch->inline_levels)
        ic_release(&batch->allocator, batch->levels, batch->level_capacity,
                   sizeof(ic_batch_level));
}

static void ic_batch_release_entries(ic_batch *batch)
{
    ic_release(&batch->allocator, batch->entries, 1,
               ic_batch_block_size(batch->capacity));
}

void ic_batch_destroy(ic_batch *batch)
{
    ic_allocator allocator;

    if (batch == NULL)
        return;
    ic_batch_release_levels(batch);
    ic_batch_release_entries(batch);
    allocator = batch->allocator;
    ic_release(&allocator, batch, 1, ic_batch_object_size(batch->kind_count));
}

ic_status ic_internal_batch_resize_levels(ic_batch *batch, size_t capacity)
{
    ic_batch_level *levels = batch->inline_levels;

    if (capacity > IC_BATCH_INLINE_LEVELS) {
        levels = ic_allocate(&batch->allocator, capacity, sizeof *levels);
        if (levels == NULL)
            return IC_NO_MEMORY;
    }
    memcpy(levels, batch->levels, batch->depth * sizeof *levels);
    ic_batch_release_levels(batch);
    batch->levels = levels;
    batch->level_capacity = capacity;
    batch->version++;
    return IC_OK;
}

static ic_status ic_batch_resize(ic_batch *batch, size_t capacity)
{
    const size_t checkpoints = capacity / IC_BATCH_CHECKPOINT_GAP;
    ic_batch_entry *entries = NULL;

    if (capacity > 0) {
        if (capacity <= IC_BATCH_CAPACITY_LIMIT)
            entries = ic_allocate(&batch->allocator, 1,
                                  ic_batch_block_size(capacity));
        if (entries == NULL)
            return IC_NO_MEMORY;
        if (batch->count > 0)
            memcpy(entries, batch->entries, batch->count * sizeof *entries);
    }
    ic_batch_release_entries(batch);
    batch->entries = entries;
    batch->capacity = capacity;
    if (capacity == 0) {
        batch->table = ic_internal_table_empty(batch->table.seed);
        return IC_OK;
    }
    batch->checkpoints = (ic_batch_checkpoint *)(entries + capacity);
    memset(batch->checkpoints, 0, checkpoints * sizeof(ic_batch_checkpoint));
    batch->links = (uint32_t *)(batch->checkpoints + checkpoints);
    batch->table =
        ic_internal_table_within(&batch->table, false, batch->links + capacity,
                                 (uint32_t)ic_batch_bucket_count(capacity));
    ic_internal_batch_hash_window(batch);
    return IC_OK;
}

ic_status ic_batch_reserve(ic_batch *batch, size_t count)
{
    if (count <= batch->capacity || batch->capacity == batch->cap)
        return IC_OK;
    return ic_batch_resize(
        batch, ic_grown_capacity(batch->capacity, count, batch->cap));
}

ic_status ic_internal_batch_grow(ic_batch *batch, size_t count)
{
    if (count <= batch->capacity)
        return IC_OK;
    if (count < IC_BATCH_FIRST_CAPACITY)
        count = IC_BATCH_FIRST_CAPACITY;
    return ic_batch_reserve(batch, count);
}

ic_status ic_batch_shrink(ic_batch *batch)
{
    size_t levels = batch->depth > IC_BATCH_INLINE_LEVELS
                        ? batch->depth
                        : IC_BATCH_INLINE_LEVELS;
    ic_status status = IC_OK;

    if (batch->count < batch->capacity)
        status = ic_batch_resize(batch, batch->count);
    if (status == IC_OK && levels < batch->level_capacity)
        status = ic_internal_batch_resize_levels(batch, levels);
    return status;
}

void ic_batch_clear(ic_batch *batch)
{
    batch->overflowed = false;
    batch->reset_pending = false;
    batch->reset_run = false;
    batch->depth = 1;
    ic_batch_truncate(batch, 0);
}

bool ic_batch_overflowed(const ic_batch *batch)
{
    return batch->overflowed;
}

size_t ic_batch_count(const ic_batch *batch)
{
    return batch->count;
}
