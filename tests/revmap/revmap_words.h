/* revmap_words.h - shorthands for tests of a revmap with 8-byte keys. */
#ifndef TESTS_REVMAP_WORDS_H
#define TESTS_REVMAP_WORDS_H

#include "invalcore/revmap.h"

#include "support/faulty_allocator.h"
#include "support/require.h"

/* `faulty` may be NULL, for malloc. */
static inline ic_revmap *words_create(faulty_allocator *faulty,
                                      size_t payload_size)
{
    ic_revmap_options options = {.payload_size = payload_size};
    ic_revmap *map;

    if (faulty != NULL)
        options.allocator = faulty_interface(faulty);
    REQUIRE(ic_revmap_create(&options, &map) == IC_OK);
    return map;
}

/* Audit the map, and destroy it. */
static inline void words_finish(ic_revmap *map)
{
    REQUIRE_SOUND(ic_revmap_check(map));
    ic_revmap_destroy(map);
}

static inline ic_revmap_entry *words_put(ic_revmap *map, uint64_t key,
                                         uint64_t value)
{
    ic_revmap_entry *entry;

    REQUIRE(ic_revmap_insert(map, &key, value, &entry) == IC_OK);
    return entry;
}

static inline ic_revmap_entry *words_put_negative(ic_revmap *map, uint64_t key)
{
    ic_revmap_entry *entry;

    REQUIRE(ic_revmap_insert_negative(map, &key, &entry) == IC_OK);
    return entry;
}

/* Bind each key below `count` to itself. */
static inline void words_fill(ic_revmap *map, uint64_t count)
{
    for (uint64_t key = 0; key < count; key++)
        words_put(map, key, key);
}

static inline void words_remove(ic_revmap *map, uint64_t key)
{
    REQUIRE(ic_revmap_remove(map, &key) == IC_OK);
}

static inline bool words_valid(const ic_revmap *map, uint64_t key)
{
    return ic_revmap_find(map, &key) != NULL;
}

static inline bool words_present(const ic_revmap *map, uint64_t key)
{
    return ic_revmap_find_any(map, &key) != NULL;
}

static inline uint64_t words_key(const ic_revmap_entry *entry)
{
    return *(const uint64_t *)ic_revmap_key(entry);
}

#endif
