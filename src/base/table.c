/* table.c - what the hash table does seldom, and so need not inline. */
#include "table.h"

#include <string.h>

ic_table ic_internal_table_empty(uint64_t seed)
{
    /* Never written, since a table without room gets no insertion. */
    static const uint32_t no_buckets[2];
    static const uint16_t no_filters[2];

    return (ic_table){.buckets = (uint32_t *)no_buckets,
                      .filters = (uint16_t *)no_filters,
                      .multiplier = 1,
                      .seed = seed,
                      .shift = 63};
}

/* The greatest prime that is at most 2^bits. */
static uint64_t ic_prime_below(unsigned bits)
{
    static const uint8_t shortfall[] = {0, 0,  1, 1,  3,  1,  3,  1, 5,  3, 3,
                                        9, 3,  1, 3,  19, 15, 1,  5, 1,  3, 9,
                                        3, 15, 3, 39, 5,  39, 57, 3, 35, 1};

    return (UINT64_C(1) << bits) - shortfall[bits];
}

ic_table ic_internal_table_within(const ic_table *model, bool filtered,
                                  uint32_t *buckets, uint32_t bucket_count)
{
    ic_table table = ic_table_over(buckets, bucket_count, model->seed);
    /* With filters, the quotient picks a word's bits. */
    uint64_t divisor = ic_prime_below(64 - table.shift) *
                       (filtered ? IC_INTERNAL_FILTER_PERIOD : 1);

    memset(buckets, 0, ic_table_bytes(&table, filtered));
    table.filters = filtered ? (uint16_t *)(buckets + bucket_count) : NULL;
    if (model->multiplier != 0)
        table.multiplier = UINT64_MAX / divisor + 1;
    return table;
}

bool ic_internal_table_allocate(const ic_table *model, bool filtered,
                                const ic_allocator *allocator,
                                uint32_t bucket_count, ic_table *result)
{
    uint32_t *buckets =
        ic_allocate(allocator, bucket_count, ic_table_bucket_bytes(filtered));

    if (buckets == NULL)
        return false;
    *result = ic_internal_table_within(model, filtered, buckets, bucket_count);
    return true;
}

void ic_internal_table_mix(ic_table *table, const ic_members *members)
{
    uint32_t all = IC_NONE;
    uint32_t *end = &all;

    for (uint32_t bucket = 0; bucket < table->bucket_count; bucket++)
        for (*end = table->buckets[bucket]; *end != IC_NONE;)
            end = members->link(members->store, *end);
    memset(table->buckets, 0, ic_table_bytes(table, members->filtered));
    table->multiplier = table->collisions = table->count = 0;
    while (all != IC_NONE) {
        uint32_t member = all, *link = members->link(members->store, member);

        all = *link;
        ic_table_chain(table, *members, member, link,
                       members->word(members->store, member));
    }
}

const char *
ic_internal_table_check(const ic_table *table, const ic_members *members,
                        bool (*exists)(const void *witness, uint32_t member),
                        const void *witness)
{
    uint64_t collisions = 0;
    uint32_t count = 0;

    for (uint32_t bucket = 0; bucket < table->bucket_count; bucket++) {
        unsigned filter = 0;
        uint32_t passed = 0;

        for (uint32_t member = table->buckets[bucket]; member != IC_NONE;
             member = *members->link(members->store, member)) {
            uint64_t word;

            if (!exists(witness, member) || count++ == table->count)
                return "a bucket's chain is broken";
            word = members->word(members->store, member);
            if (ic_table_bucket(table, members->filtered, word) != bucket)
                return "a table has a member in the wrong bucket";
            filter |= ic_filter_bits(table, word);
            collisions += passed++;
        }
        if (members->filtered && filter != table->filters[bucket])
            return "a filter does not match its chain";
    }
    return count == table->count && collisions == table->collisions
               ? NULL
               : "a table miscounts its members or collisions";
}
