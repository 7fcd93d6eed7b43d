/* ic_revmap_check names each kind of damage. */
#include "support/testing.h"

#include "revmap/revmap_groups.h"
#include "revmap/revmap_words.h"

/* Entries take slots in this order; the first two share a value. */
enum {
    OLDER,
    NEWER,
    NEGATIVE,
    UNBOUND,
    FREE
};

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
        uint16_t of2;
        uint32_t of4;
        uint64_t of8;
    } narrowed = {.of8 = wrong};
    uint64_t right;

    if (size == 2)
        narrowed.of2 = (uint16_t)wrong;
    else if (size == 4)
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
    ic_revmap_slabs *slabs = &s->map->slabs;

    DAMAGE(slabs->capacity, 15, "add up to the capacity");
    DAMAGE(slabs->live.levels[0][0], 1 << 16, "outside the slabs");
    DAMAGE(s->map->head.keys.members, 3, "add up to the count");
    DAMAGE(slabs->first_free, OLDER, "not free");
    DAMAGE(slabs->first_free, 1 << 20, "not free");
    DAMAGE(slabs->first_free, FREE + 1, "wrong length");
    DAMAGE(ic_revmap_at(s->map, FREE)->internal_parent, FREE, "wrong length");
}

static void names_damage_to_the_indexes(void **state)
{
    const sample *s = *state;
    ic_revmap_index *keys = &s->map->head.keys, *values = &s->map->head.values;
    uint32_t *link = ic_revmap_value_link(s->map, 7);
    ic_revmap_entry *older = s->entries[OLDER];

    DAMAGE(*link, FREE, "refers to a free slot");
    DAMAGE(*link, IC_REVMAP_NONE, "wrong number");
    DAMAGE(s->entries[NEWER]->internal_newer, NEWER, "wrong number");
    DAMAGE(keys->multiplier, 0, "found by its key");
    DAMAGE(values->multiplier, UINT64_C(1) << 60, "found by its value");
    DAMAGE(keys->filters[0], 1, "does not fit");
    DAMAGE(values->filters[0], 0xffff, "does not fit");
    DAMAGE(values->collisions, 1, "miscounts");

    older->internal_chain.next = older;
    assert_fault(ic_revmap_check(s->map), "wrong number");
    older->internal_chain.next = NULL;
}

static void names_damage_to_the_groups(void **state)
{
    const sample *s = *state;
    ic_revmap_entry *older = s->entries[OLDER], *newer = s->entries[NEWER];
    ic_revmap_entry *negative = s->entries[NEGATIVE];

    DAMAGE(negative->internal_parent, FREE, "parent's child");
    DAMAGE(negative->internal_parent, UNBOUND, "parent's child");
    DAMAGE(negative->internal_older, FREE, "not its own");
    DAMAGE(negative->internal_older, NEGATIVE, "not its own");
    DAMAGE(s->entries[UNBOUND]->internal_newer, OLDER, "not its own");
    DAMAGE(s->map->head.deferred, FREE, "starts at a free slot");
    DAMAGE(older->internal_value, 8, "wrong group");
    DAMAGE(s->map->head.negatives, NEWER, "wrong group");
    DAMAGE(s->map->serial, 0, "out of order");
    DAMAGE(negative->internal_stamp,
           negative->internal_stamp & ~IC_REVMAP_NEWEST, "out of order");
    DAMAGE(newer->internal_stamp, newer->internal_stamp & ~IC_REVMAP_FRESH,
           "behind a stale one");
    DAMAGE(s->map->head.negatives, IC_REVMAP_NONE, "in no group");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_damage_to_the_slabs),
        cmocka_unit_test(names_damage_to_the_indexes),
        cmocka_unit_test(names_damage_to_the_groups),
    };

    return cmocka_run_group_tests(tests, build_sample, finish_sample);
}
