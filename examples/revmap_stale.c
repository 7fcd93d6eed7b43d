/*
 * A cache whose entries may be in use when news of a change arrives. They are
 * marked stale, and rebuilt in place at the next lookup.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <invalcore/revmap.h>

typedef struct description {
    int builds;
} description;

/* NULL if memory runs out. */
static description *describe(ic_revmap *cache, uint64_t relation)
{
    ic_revmap_entry *entry;
    ic_status status = ic_revmap_insert_unbound(cache, &relation, &entry);
    description *result;

    if (status != IC_OK && status != IC_EXISTS)
        return NULL;
    result = ic_revmap_payload(cache, entry);
    if (!ic_revmap_is_valid(cache, entry)) {
        ic_revmap_ticket ticket = ic_revmap_begin_fill(cache);

        /* A stale entry is still bound, so an eviction could take it. */
        ic_revmap_unbind(cache, &relation);
        result->builds++; /* slow work, during which news may arrive */
        if (ic_revmap_confirm_fill_value(cache, ticket, relation) == IC_OK)
            ic_revmap_rebind(cache, &relation, relation);
    }
    return result;
}

static void announce(void *stream, ic_revmap_entry *entry)
{
    fprintf(stream, "relation %" PRIu64 " is stale\n", ic_revmap_value(entry));
}

int main(void)
{
    ic_revmap_options options = {.payload_size = sizeof(description)};
    const description *held = NULL;
    ic_revmap *cache = NULL;

    if (ic_revmap_create(&options, &cache) == IC_OK)
        held = describe(cache, 42);
    if (held == NULL) {
        fprintf(stderr, "out of memory\n");
        ic_revmap_destroy(cache);
        return EXIT_FAILURE;
    }

    ic_revmap_mark_stale(cache, 42, announce, stdout);
    printf("still readable: build %d\n", held->builds);
    if (describe(cache, 42) == held)
        printf("rebuilt in place: build %d\n", held->builds);

    ic_revmap_destroy(cache);
    return EXIT_SUCCESS;
}
