/* ic_revmap_check names each kind of damage. */
#include "support/testing.h"

#include "revmap/revmap_internal.h"
#include "revmap/revmap_words.h"

/* Entries take slots in this order; the first two share a value. */
enum {
    OLDER,
    NEWER,
    NEGATIVE,
    UNBOUND,
    FREE
};

#define SLOT(entry) (IC_REVMAP_SLAB_SLOTS + (entry))

typedef struct sample {
    faulty_allocator faulty;
    ic_revmap *map;
    ic_revmap_entry *entries[FREE];
} sample;

static int build_sample(void **state)
{
    static sample s;
    uint64_t key = UNBOUND;

    s.map = words_create(&s.faulty, 0);
    s.entries[OLDER] = words_put(s.map, OLDER, 7);
    s.entries[NEWER] = words_put(s.map, NEWER, 7);
    s.entries[NEGATIVE] = words_put_negative(s.map, NEGATIVE);
    assert_ok(ic_revmap_insert_unbound(s.map, &key, &s.entries[UNBOUND]));
    assert_true(ic_revmap_mark_key_stale(s.map, &(uint64_t){NEGATIVE}));
    *state = &s;
    return 0;
}

static int finish_sample(void **state)
{
    words_finish(((sample *)*state)->map);
    return 0;
}

/* Overwrite a field of `size` bytes, expect a fault, and put it back. */
static void damage(const sample *s, void *field, size_t size, uint64_t wrong,
                   const char *words)
{
    union {
        uint32_t of4;
        uint64_t of8;
    } narrowed = {.of8 = wrong};
    uint64_t right;

    if (size == 4)
        narrowed.of4 = (uint32_t)wrong;
    memcpy(&right, field, size);
    memcpy(field, &narrowed, size);
    assert_fault(ic_revmap_check(s->map), words);
    memcpy(field, &right, size);
}

#define DAMAGE(field, wrong, words) \
    damage(s, &(field), sizeof(field), (wrong), (words))

static void names_damage_to_the_slabs(void **state)
{
    const sample *s = *state;

    DAMAGE(s->map->pool.capacity, 65, "add up to the capacity");
    DAMAGE(s->map->pool.free, SLOT(OLDER), "free slots");
    DAMAGE(s->map->pool.free, 1 << 20, "free slots");
    DAMAGE(ic_revmap_at(s->map, SLOT(FREE))->internal_queued_next, SLOT(FREE),
           "free slots");
}

static void names_damage_to_the_groups(void **state)
{
    const sample *s = *state;
    ic_revmap_entry *older = s->entries[OLDER], *newer = s->entries[NEWER];

    DAMAGE(older->internal_next, SLOT(FREE), "chain is broken");
    DAMAGE(newer->internal_newer, SLOT(FREE), "chain is broken");
    DAMAGE(s->map->head.negatives, SLOT(NEWER), "found by its value");
    DAMAGE(newer->internal_older, SLOT(FREE), "list is broken");
    DAMAGE(older->internal_newer, SLOT(OLDER), "list is broken");
    DAMAGE(older->internal_value, 8, "list is broken");
    DAMAGE(older->internal_stamp, newer->internal_stamp & ~IC_REVMAP_NEWEST,
           "list is broken");
    DAMAGE(newer->internal_older, IC_NONE, "do not add up");
    DAMAGE(newer->internal_stamp, newer->internal_stamp | IC_REVMAP_SWEPT,
           "stop short");
}

static void names_damage_to_the_queue(void **state)
{
    const sample *s = *state;
    ic_revmap_queue *queue = &s->map->queue;

    DAMAGE(queue->firsts[IC_REVMAP_ANY_EVICTION], SLOT(FREE),
           "queue is broken");
    DAMAGE(queue->firsts[IC_REVMAP_ANY_EVICTION], SLOT(OLDER),
           "queue is broken");
    DAMAGE(queue->firsts[IC_REVMAP_ANY_EVICTION], SLOT(NEGATIVE),
           "queue is broken");
    DAMAGE(queue->firsts[IC_REVMAP_ANY_MARKING], IC_NONE, "its counts");
    DAMAGE(queue->hook_users[1], 1, "its counts");
    DAMAGE(s->map->head.queued[true], 1, "its counts");
    DAMAGE(s->map->head.queued[false], 0, "its counts");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_damage_to_the_slabs),
        cmocka_unit_test(names_damage_to_the_queue),
        cmocka_unit_test(names_damage_to_the_groups),
    };

    return cmocka_run_group_tests(tests, build_sample, finish_sample);
}
