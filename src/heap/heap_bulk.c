/* heap_bulk.c - operations on many entries at once. */
#include "heap_raises.h"
#include "heap_keys.h"

/* Add an entry to the end of the tree, in no order; false if its key exists. */
static bool ic_heap_append(ic_heap *heap, const ic_heap_entry *entry)
{
    uint32_t *link = NULL;
    uint32_t slot;

    if (heap->options.keyed) {
        link = ic_heap_link_to(heap, entry->key);
        if (*link != IC_HEAP_NO_SLOT)
            return false;
    }
    if (!ic_heap_next_serial_is_safe(heap))
        ic_internal_heap_skip_unsafe_serials(heap);
    slot = ic_heap_take_slot(heap, entry->data, NULL);
    if (link != NULL)
        ic_heap_link_key(heap, link, slot, entry->key);
    ic_heap_store(&heap->storage, ic_heap_extend(heap),
                  entry->priority ^ heap->head.flip, slot);
    return true;
}

/* Take back what was appended to a keyed tree of `size` entries. */
static void ic_heap_undo_appends(ic_heap *heap, size_t size)
{
    while (heap->tree_size > size) {
        uint32_t slot = heap->storage.slots[heap->tree_size - 1];

        ic_heap_unlink_key(heap, ic_heap_key(heap, slot));
        ic_heap_free_slot(heap, slot);
        heap->storage.ranks[--heap->tree_size] = 0;
    }
}

ic_status ic_heap_build(ic_heap *heap, ic_heap_entry *entries, size_t count)
{
    const size_t before = ic_heap_count(heap);
    const ic_heap_storage *storage = &heap->storage;
    const uint64_t serial = heap->serial;
    ic_status status;
    size_t i;

    IC_ASSERT(entries != NULL || count == 0);
    if (count > IC_HEAP_MAX_ENTRIES - before)
        return IC_TOO_LARGE;
    status = ic_heap_reserve(heap, before + count);
    if (status != IC_OK)
        return status;

    ic_internal_heap_catch_up(heap);
    for (i = 0; i < count; i++) {
        if (!ic_heap_append(heap, &entries[i])) {
            ic_heap_undo_appends(heap, before);
            heap->serial = serial; /* nobody has seen those handles */
            return IC_EXISTS;
        }
    }
    for (i = 0; i < count; i++)
        entries[i].handle = storage->records[storage->slots[before + i]].handle;
    ic_internal_heap_heapify(heap);
    return IC_OK;
}

static void ic_heap_empty_bucket(ic_heap *heap, uint32_t slot)
{
    *ic_heap_bucket(heap, ic_heap_key(heap, slot)) = IC_HEAP_NO_SLOT;
}

void ic_heap_clear(ic_heap *heap)
{
    ic_heap_storage *storage = &heap->storage;
    size_t i;

    while (heap->waiting != 0) {
        size_t cell = ic_heap_first_occupied_cell(heap);

        if (heap->options.keyed)
            ic_heap_empty_bucket(heap, ic_heap_slot_in_cell(heap, cell));
        ic_heap_buffer_remove(heap, cell);
    }
    if (heap->options.keyed)
        for (i = 0; i < heap->tree_size; i++)
            ic_heap_empty_bucket(heap, storage->slots[i]);
    if (heap->tree_size != 0)
        ic_heap_truncate(heap, 0);
    ic_heap_forget_raises(heap);
    ic_heap_forget_slots(heap);
}

size_t ic_heap_remove_if(ic_heap *heap, ic_heap_predicate matches,
                         void *context)
{
    const ic_heap_storage *storage = &heap->storage;
    const size_t before = ic_heap_count(heap);
    size_t kept = 0;
    size_t position;

    IC_ASSERT(matches != NULL);
    ic_internal_heap_catch_up(heap);
    for (position = 0; position < before; position++) {
        uint32_t slot = storage->slots[position];
        ic_heap_entry entry;

        ic_heap_describe_position(heap, position, &entry);
        if (!matches(context, &entry)) {
            ic_heap_store(storage, kept++, storage->ranks[position], slot);
            continue;
        }
        if (heap->options.keyed)
            ic_heap_unlink_key(heap, entry.key);
        ic_heap_free_slot(heap, slot);
    }
    if (kept == before)
        return 0;
    ic_heap_truncate(heap, kept);
    ic_internal_heap_heapify(heap);
    if (kept == 0)
        ic_heap_forget_slots(heap);
    return before - kept;
}

void ic_heap_reorder(ic_heap *heap, ic_heap_prioritizer priority_of,
                     void *context)
{
    size_t position;

    ic_internal_heap_catch_up(heap);
    if (priority_of != NULL) {
        for (position = 0; position < heap->tree_size; position++) {
            ic_heap_entry entry;

            ic_heap_describe_position(heap, position, &entry);
            heap->storage.ranks[position] =
                priority_of(context, &entry) ^ heap->head.flip;
        }
    }
    ic_internal_heap_heapify(heap);
}
