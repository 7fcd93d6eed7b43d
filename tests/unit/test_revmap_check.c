/* ic_revmap_check names each kind of damage. */
#include "support/testing.h"

#include "models/revmap_words.h"
#include "revmap_internal.h"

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
        uint8_t of1;
        uint16_t of2;
        uint32_t of4;
        uint64_t of8;
    } narrowed = {.of8 = wrong};
    uint64_t right;

    if (size == 1)
        narrowed.of1 = (uint8_t)wrong;
    else if (size == 2)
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
    ic_revmap_entry *spare = ic_revmap_internal_at(&s->map->head, FREE);

    DAMAGE(slabs->capacity, 15, "add up to the capacity");
    DAMAGE(slabs->summary[0], 0, "summary disagrees");
    DAMAGE(slabs->live[0], 1 << 16, "outside the slabs");
    DAMAGE(s->map->count, 3, "add up to the count");
    DAMAGE(slabs->first_free, OLDER, "not free");
    DAMAGE(slabs->first_free, 1 << 20, "not free");
    DAMAGE(slabs->first_free, FREE + 1, "wrong length");
    DAMAGE(spare->internal_older, FREE, "wrong length");
}

static void names_damage_to_the_indexes(void **state)
{
    const sample *s = *state;
    ic_revmap_group *keys = s->map->head.keys.groups;
    ic_revmap_group *values = s->map->values.groups;
    uint64_t *filter_word = ic_revmap_internal_filter_word(
        &s->map->head, ic_revmap_internal_hash(0, 7));

    DAMAGE(keys->used, 0x100f, "does not have");
    DAMAGE(s->map->head.keys.groups[0].refs[0], FREE, "refers to a free slot");
    DAMAGE(values->used, 0, "wrong number");
    DAMAGE(keys->passed, 1, "miscount");
    DAMAGE(keys->tags[0], keys->tags[0] + 1U, "found by its key");
    DAMAGE(s->map->values.groups[0].refs[0], OLDER, "found by its value");
    DAMAGE(*filter_word, 0, "missing from the filter");

    s->map->value_count++;
    DAMAGE(values->used, 3, "heads no chain");
    s->map->value_count--;
}

static void names_damage_to_the_chains(void **state)
{
    const sample *s = *state;
    ic_revmap_entry *older = s->entries[OLDER], *newer = s->entries[NEWER];

    DAMAGE(newer->internal_older, FREE, "leads to a free slot");
    DAMAGE(older->internal_newer, NEGATIVE, "links of a chain disagree");
    DAMAGE(older->internal_value, 8, "wrong chain");
    DAMAGE(s->map->head.negatives, NEWER, "wrong chain");
    DAMAGE(older->internal_stamp, newer->internal_stamp, "out of order");
    DAMAGE(newer->internal_stamp, newer->internal_stamp & ~IC_REVMAP_FRESH,
           "behind a stale one");
    DAMAGE(s->entries[UNBOUND]->internal_older, OLDER, "unbound entry");
    DAMAGE(newer->internal_older, IC_REVMAP_NONE, "in no chain");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_damage_to_the_slabs),
        cmocka_unit_test(names_damage_to_the_indexes),
        cmocka_unit_test(names_damage_to_the_chains),
    };

    return cmocka_run_group_tests(tests, build_sample, finish_sample);
}
