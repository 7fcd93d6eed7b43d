/* One commit drops a table and truncates another, in one pass over a pool. */
#include <stdio.h>
#include <stdlib.h>

#include "invalcore/dropset.h"

#define BUFFERS 1000

typedef struct descriptor {
    ic_buffer_tag tag;
    bool in_use;
} descriptor;

static descriptor descriptors[BUFFERS];

static const ic_buffer_pool pool = {
    .base = descriptors,
    .count = BUFFERS,
    .stride = sizeof(descriptor),
    .tablespace_offset = offsetof(descriptor, tag.relation.tablespace),
    .database_offset = offsetof(descriptor, tag.relation.database),
    .number_offset = offsetof(descriptor, tag.relation.number),
    .fork_offset = offsetof(descriptor, tag.fork),
    .block_offset = offsetof(descriptor, tag.block),
};

static void check(ic_status status)
{
    if (status != IC_OK) {
        fprintf(stderr, "dropset: %s\n", ic_status_text(status));
        exit(EXIT_FAILURE);
    }
}

static void empty_buffer(uint32_t id)
{
    descriptors[id] = (descriptor){.in_use = false};
}

static void commit(const ic_relation *dropped, const ic_relation *truncated)
{
    uint64_t storage[IC_DROPSET_STORAGE_WORDS(2)];
    ic_dropset_options options = {.capacity = 2};
    ic_buffer_cursor cursor = {.end = pool.count};
    ic_dropset *set;

    check(ic_dropset_init(storage, sizeof storage, &options, &set));
    check(ic_dropset_add_relation(set, dropped));
    check(ic_dropset_add_cutoff(set, truncated, 0, 200)); /* fork 0 */

    while (cursor.next < cursor.end) {
        uint32_t ids[256];
        size_t found;

        check(ic_dropset_scan(set, &pool, &cursor, ids, 256, &found));
        for (size_t i = 0; i < found; i++) {
            /* A server locks the buffer here, so it must match again. */
            if (ic_dropset_matches(set, &descriptors[ids[i]].tag))
                empty_buffer(ids[i]);
        }
    }
}

int main(void)
{
    static const ic_relation tables[4] = {
        {1663, 5, 16384}, {1663, 5, 16385}, {1663, 5, 16386}, {1663, 6, 16384}};
    unsigned pages[4] = {0};

    for (uint32_t id = 0; id < BUFFERS; id++)
        descriptors[id] = (descriptor){{tables[id % 4], 0, id / 4}, true};
    commit(&tables[0], &tables[1]);

    for (uint32_t id = 0; id < BUFFERS; id++)
        pages[id % 4] += descriptors[id].in_use;
    for (int i = 0; i < 4; i++)
        printf("database %u, table %u: %u of 250 pages left\n",
               (unsigned)tables[i].database, (unsigned)tables[i].number,
               pages[i]);
    return 0;
}
