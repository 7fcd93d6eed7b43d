/* Drop a table from a large pool, reading only that table's descriptors. */
#include <stdio.h>
#include <stdlib.h>

#include "invalcore/residency.h"

#define BUFFERS 100000

/* In a server, these and the index are in shared memory. */
static ic_buffer_tag tags[BUFFERS];

static const ic_buffer_pool pool = {
    .base = tags,
    .count = BUFFERS,
    .stride = sizeof(ic_buffer_tag),
    .tablespace_offset = offsetof(ic_buffer_tag, relation.tablespace),
    .database_offset = offsetof(ic_buffer_tag, relation.database),
    .number_offset = offsetof(ic_buffer_tag, relation.number),
    .fork_offset = offsetof(ic_buffer_tag, fork),
    .block_offset = offsetof(ic_buffer_tag, block),
};

static ic_residency view; /* each process has its own */

static void check(ic_status status)
{
    if (status == IC_OK)
        return;
    fprintf(stderr, "residency: %s\n", ic_status_text(status));
    exit(EXIT_FAILURE);
}

/* Both run under the buffer's own lock. */
static void set_tag(uint32_t id, ic_buffer_tag tag)
{
    tags[id] = tag;
    check(ic_residency_report(&view, id, &tag.relation));
}

static void clear_tag(uint32_t id)
{
    tags[id] = (ic_buffer_tag){.fork = UINT32_MAX};
    check(ic_residency_report_empty(&view, id));
}

static void drop_buffers(const ic_dropset *set)
{
    ic_buffer_cursor cursor = {.end = pool.count};
    ic_residency_query query;

    ic_residency_prepare(&view, set, &query);
    while (cursor.next < cursor.end) {
        uint32_t ids[256];
        size_t found;

        check(ic_residency_scan(&query, &pool, &cursor, ids, 256, &found));
        for (size_t i = 0; i < found; i++) {
            /* Lock the buffer, then: */
            if (ic_dropset_matches(set, &tags[ids[i]])) {
                clear_tag(ids[i]);
                printf("emptied buffer %u\n", (unsigned)ids[i]);
            }
        }
    }
    printf("read under %zu%% of the descriptors\n",
           100 * cursor.visited / pool.count + 1);
}

int main(void)
{
    ic_residency_options options = {.buffers = BUFFERS, .summary = true};
    size_t size = ic_residency_size(&options);
    void *shared = malloc(size);
    uint64_t storage[IC_DROPSET_STORAGE_WORDS(16)];
    size_t replaced = 0;
    ic_dropset *set;

    if (ic_residency_init(shared, size, &options, &view) != IC_OK) {
        options.summary = false; /* a build without atomics refuses it */
        check(ic_residency_init(shared, size, &options, &view));
    }
    for (uint32_t id = 0; id < BUFFERS; id++, replaced++)
        set_tag(id,
                (ic_buffer_tag){{1663, 5, 16384 + id % 25000}, 0, id / 25000});

    /* Now and then, in one process. */
    ic_residency_tidy(&view, replaced);

    check(ic_dropset_init(storage, sizeof storage, NULL, &set));
    check(ic_dropset_add_relation(set, &(ic_relation){1663, 5, 16400}));
    drop_buffers(set);
    free(shared);
    return 0;
}
