/*
 * A cache whose entries may be in use when an invalidation arrives. They are
 * marked stale, and rebuilt in place at the next lookup.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <invalcore/revmap.h>

typedef struct description {
    int version;
} description;

static int catalog_version = 1;

/* The cached description, or else `fresh` if that could not be kept. */
static const description *describe(ic_revmap *cache, uint64_t relation,
                                   description *fresh)
{
    ic_revmap_entry *entry = ic_revmap_find(cache, &relation);

    if (entry == NULL) {
        ic_revmap_ticket ticket = ic_revmap_begin_fill(cache);
        ic_status status;

        fresh->version = catalog_version; /* stands for slow work */
        status =
            ic_revmap_store(cache, ticket, &relation, &relation, fresh, &entry);
        if (status != IC_OK && status != IC_EXISTS)
            return fresh;
    }
    return ic_revmap_payload(cache, entry);
}

static void announce(void *stream, ic_revmap_entry *entry)
{
    fprintf(stream, "relation %" PRIu64 " is stale\n", ic_revmap_value(entry));
}

int main(void)
{
    ic_revmap_options options = {.payload_size = sizeof(description)};
    const description *held;
    description first, second;
    ic_revmap *cache;

    if (ic_revmap_create(&options, &cache) != IC_OK) {
        fprintf(stderr, "out of memory\n");
        return EXIT_FAILURE;
    }
    held = describe(cache, 42, &first);

    catalog_version++;
    ic_revmap_mark_stale(cache, 42, announce, stdout);
    printf("still readable: version %d\n", held->version);
    if (describe(cache, 42, &second) == held)
        printf("rebuilt in place: version %d\n", held->version);

    ic_revmap_destroy(cache);
    return EXIT_SUCCESS;
}
