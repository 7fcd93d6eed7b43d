/* icpg_site_distribution.c - a commit's invalidations, without repeats. */
#include "postgres.h"

#include "icpg_messages.h"
#include "icpg_site_distribution.h"

icpg_site icpg_distribution_site = ICPG_SITE("distribution");

static bool collect(ic_batch *batch, const SharedInvalidationMessage *messages,
                    uint32 count)
{
    for (uint32 i = 0; i < count; i++) {
        ic_message message;

        if (!icpg_message_from_server(&messages[i], &message) ||
            ic_batch_add(batch, message) != IC_OK)
            return false;
    }
    return true;
}

static void append(void *context, const ic_message *message)
{
    struct icpg_distribution *merged = context;

    merged->messages[merged->count++] = icpg_message_to_server(message);
}

/* Leaves merged->messages NULL if it cannot be done. */
static void merge(struct icpg_distribution *merged,
                  const SharedInvalidationMessage *messages, uint32 count)
{
    ic_batch_options options =
        icpg_messages_options(icpg_try_allocator(CurrentMemoryContext));
    ic_batch_kind kinds[ICPG_MESSAGE_KINDS];
    ic_batch *batch;

    /* The server's order, without its wildcards. */
    for (int i = 0; i < ICPG_MESSAGE_KINDS; i++)
        kinds[i] = (ic_batch_kind){.run_class = options.kinds[i].run_class};
    options.kinds = kinds;
    if (ic_batch_create(&options, &batch) != IC_OK)
        return;
    if (collect(batch, messages, count))
        merged->messages = icpg_try_alloc(
            CurrentMemoryContext, ic_batch_count(batch) * sizeof(*messages));
    if (merged->messages != NULL)
        ic_batch_visit(batch, IC_BATCH_START, IC_BATCH_ALL, append, merged);
    ic_batch_destroy(batch);
}

/* An ic_message has no padding. */
static int compare_messages(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(ic_message));
}

/* Whether `merged` has each of `messages`, catalog caches first. */
static bool verify(const struct icpg_distribution *merged,
                   const SharedInvalidationMessage *messages, uint32 count)
{
    ic_message *sorted =
        icpg_try_alloc(CurrentMemoryContext, merged->count * sizeof(*sorted));
    bool past_catalogs = false;
    bool sound = true;

    if (sorted == NULL)
        return false;
    for (uint32 i = 0; i < merged->count; i++) {
        icpg_message_from_server(&merged->messages[i], &sorted[i]);
        if (sorted[i].kind != ICPG_CATCACHE && sorted[i].kind != ICPG_CATALOG)
            past_catalogs = true;
        else if (past_catalogs)
            sound = false;
    }
    qsort(sorted, merged->count, sizeof(*sorted), compare_messages);
    for (uint32 i = 0; sound && i < count; i++) {
        ic_message message;

        sound = icpg_message_from_server(&messages[i], &message) &&
                bsearch(&message, sorted, merged->count, sizeof(message),
                        compare_messages) != NULL;
    }
    icpg_free(sorted);
    if (!sound)
        ICPG_SITE_MISS(&icpg_distribution_site,
                       "one of %u messages, or their order", count);
    return sound;
}

void icpg_distribution_merge(struct icpg_distribution *merged, uint32 *count,
                             SharedInvalidationMessage **messages)
{
    if (!merged->tried && *count > 0) {
        icpg_mode mode;

        merged->tried = true;
        if (icpg_site_is_on(&icpg_distribution_site))
            merge(merged, *messages, *count);
        mode =
            icpg_site_begin(&icpg_distribution_site, merged->messages != NULL);
        if (mode == ICPG_VERIFY && !verify(merged, *messages, *count)) {
            icpg_site_count(&icpg_distribution_site, ICPG_FALLBACKS);
            icpg_distribution_end(merged);
        }
    }
    if (merged->messages != NULL) {
        *messages = merged->messages;
        *count = merged->count;
    }
}

void icpg_distribution_end(struct icpg_distribution *merged)
{
    icpg_free(merged->messages);
    merged->messages = NULL;
}
