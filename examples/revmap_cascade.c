/*
 * A cache of views, each bound to the table or view that it reads. A change to
 * a table evicts every view above it.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <invalcore/revmap.h>

static void drop_dependents(void *views, ic_revmap_entry *entry)
{
    uint64_t view = *(const uint64_t *)ic_revmap_key(entry);

    printf("view %" PRIu64 " is evicted\n", view);
    ic_revmap_evict(views, view, drop_dependents, views);
}

int main(void)
{
    ic_revmap *views = NULL;
    ic_status status = ic_revmap_create(NULL, &views);

    /* View 43 reads table 42, view 44 reads view 43, and so on. */
    for (uint64_t view = 43; status == IC_OK && view <= 45; view++)
        status = ic_revmap_insert(views, &view, view - 1, NULL);
    if (status == IC_OK)
        ic_revmap_evict(views, 42, drop_dependents, views);
    else
        fprintf(stderr, "revmap: %s\n", ic_status_text(status));
    ic_revmap_destroy(views);
    return status == IC_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
