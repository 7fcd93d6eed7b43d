/*
 * shared_storage.h - how an object in a caller's shared memory is made and
 * recognised.
 *
 * Each begins with an ic_shared_header. Its init checks the storage, withdraws
 * whatever was there, writes the body and then publishes the header. So a
 * process that dies in init leaves nothing that attach would accept.
 */
#ifndef INVALCORE_SRC_SHARED_STORAGE_H
#define INVALCORE_SRC_SHARED_STORAGE_H

#include "invalcore/base.h"

#include "atomics.h"

typedef struct ic_shared_header {
    uint32_t magic;    /* names the part and its layout; 0 during init */
    uint32_t capacity; /* slots or buffers, from which the size follows */
} ic_shared_header;

/*
 * The magic of a layout that has 64-bit cells. Raise `version` whenever the
 * layout changes. A build whose cells have another size does not recognise it.
 */
#define IC_SHARED_MAGIC(letter, version)              \
    ((uint32_t)'i' << 24 | (uint32_t)(letter) << 16 | \
     (uint32_t)(version) << 8 | (uint32_t)sizeof(ic_atomic64))

static inline bool ic_shared_fits(const void *storage, size_t size,
                                  size_t needed)
{
    return storage != NULL && (uintptr_t)storage % 8 == 0 && size >= needed;
}

/* Whether `storage` can hold `needed` bytes that include 64-bit cells. */
static inline ic_status ic_shared_storage_status(const void *storage,
                                                 size_t size, size_t needed)
{
    if (!ic_shared_fits(storage, size, needed))
        return IC_INVALID;
    return IC_HAVE_ATOMICS ? IC_OK : IC_UNSUPPORTED;
}

static inline void ic_shared_withdraw(ic_shared_header *header)
{
    header->magic = 0;
    ic_fence_release();
}

static inline void ic_shared_publish(ic_shared_header *header, uint32_t magic,
                                     size_t capacity)
{
    header->capacity = (uint32_t)capacity;
    ic_fence_release();
    header->magic = magic;
}

/* An object that is a fixed part and then `capacity` slots, at least one. */
typedef struct ic_shared_layout {
    uint32_t magic;
    size_t fixed_bytes;
    size_t slot_bytes;
    size_t max_capacity;
} ic_shared_layout;

/* The bytes needed, or 0 if the capacity is out of range. */
static inline size_t ic_shared_bytes(const ic_shared_layout *layout,
                                     size_t capacity)
{
    if (capacity == 0 || capacity > layout->max_capacity)
        return 0;
    return layout->fixed_bytes + capacity * layout->slot_bytes;
}

static inline bool ic_shared_is_sound(const ic_shared_layout *layout,
                                      const ic_shared_header *header)
{
    return header->magic == layout->magic &&
           ic_shared_bytes(layout, header->capacity) != 0;
}

/* The first half of an init: check the storage, and withdraw what it held. */
static inline ic_status ic_shared_prepare(const ic_shared_layout *layout,
                                          void *storage, size_t size,
                                          size_t capacity)
{
    size_t needed = ic_shared_bytes(layout, capacity);
    ic_status status = ic_shared_storage_status(storage, size, needed);

    if (needed == 0)
        return IC_TOO_LARGE;
    if (status == IC_OK)
        ic_shared_withdraw(storage);
    return status;
}

/* For an attach: whether the storage holds a whole, published object. */
static inline ic_status ic_shared_recognise(const ic_shared_layout *layout,
                                            const void *storage, size_t size)
{
    ic_status status =
        ic_shared_storage_status(storage, size, layout->fixed_bytes);
    const ic_shared_header *header;

    if (status != IC_OK)
        return status;
    header = storage;
    if (!ic_shared_is_sound(layout, header) ||
        size < ic_shared_bytes(layout, header->capacity))
        return IC_INVALID;
    return IC_OK;
}

#endif
