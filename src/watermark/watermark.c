/*
 * watermark.c - a double-buffered seqlock, and the copies that readers keep.
 *
 * Layout.  Two sides each hold an epoch and a position, and a count of switches
 * selects the one in use.  An advance is an atomic maximum on that side's
 * position.  A switch fills the spare side and then raises the count.
 *
 * Invariants.  The side in use always holds an epoch and a position that belong
 * together, so a writer that dies has switched wholly or not at all.  A read
 * tries again only if a switch completed meanwhile.  Within an epoch the
 * position only rises, so a reader's copy is a lower bound and can answer
 * "yes".  A switch is announced before it happens, so a reader that finds no
 * new announcement still has the current epoch.  If the writer then dies,
 * queries take the slow path until the next switch.
 *
 * Alternatives.  With a plain seqlock or a spinlock, a writer that dies halfway
 * blocks every reader.  Packing epoch and position into one word would take
 * bits from both, and not every processor has a 128-bit atomic load.
 */
#include "watermark_internal.h"

static const ic_shared_layout ic_watermark_layout = {
    .magic = IC_WATERMARK_MAGIC,
    .fixed_bytes = sizeof(ic_watermark),
    .max_capacity = 1};

size_t ic_watermark_size(const ic_watermark_options *options)
{
    (void)options;
    return sizeof(ic_watermark);
}

ic_status ic_watermark_init(void *storage, size_t size,
                            const ic_watermark_options *options,
                            ic_watermark **result)
{
    static const ic_watermark_options defaults = {.epoch = 0};
    ic_watermark *watermark;
    ic_status status =
        ic_shared_prepare(&ic_watermark_layout, storage, size, 1);

    if (status != IC_OK)
        return status;
    if (options == NULL)
        options = &defaults;

    watermark = storage;
    watermark->announced = 0;
    ic_init64(&watermark->switches, 0);
    for (size_t i = 0; i < 2; i++) {
        ic_init64(&watermark->sides[i].epoch, options->epoch);
        ic_init64(&watermark->sides[i].position, options->position);
    }
    ic_shared_publish(&watermark->header, IC_WATERMARK_MAGIC, 1);
    *result = watermark;
    return IC_OK;
}

ic_status ic_watermark_attach(void *storage, size_t size, ic_watermark **result)
{
    ic_status status = ic_shared_recognise(&ic_watermark_layout, storage, size);

    if (status == IC_OK)
        *result = storage;
    return status;
}

ic_status ic_watermark_advance(ic_watermark *watermark, uint64_t epoch,
                               uint64_t position)
{
    ic_watermark_side *side =
        &watermark->sides[ic_load64(&watermark->switches) % 2];

    if (ic_load64(&side->epoch) != epoch)
        return IC_STALE;
    for (;;) {
        uint64_t reached = ic_load64(&side->position);

        if (reached >= position ||
            ic_compare_swap64(&side->position, reached, position))
            return IC_OK;
    }
}

/* A plain word, since the inline queries cannot read a host's ic_atomic64. */
static void ic_watermark_announce(ic_watermark *watermark, uint32_t switches)
{
#if IC_GNU_C
    __atomic_store_n(&watermark->announced, switches, __ATOMIC_RELAXED);
#else
    *(volatile uint32_t *)&watermark->announced = switches;
#endif
}

ic_status ic_watermark_switch(ic_watermark *watermark, uint64_t epoch,
                              uint64_t position)
{
    uint64_t switches = ic_load64(&watermark->switches);
    ic_watermark_side *spare = &watermark->sides[(switches + 1) % 2];

    if (epoch <= ic_load64(&watermark->sides[switches % 2].epoch))
        return IC_STALE;
    ic_watermark_announce(watermark, (uint32_t)switches + 1);
    ic_store64(&spare->epoch, epoch);
    ic_store64(&spare->position, position);
    ic_store64(&watermark->switches, switches + 1);
    return IC_OK;
}

/* Returns the number of switches that led to `point`. */
static uint64_t ic_watermark_read_point(const ic_watermark *watermark,
                                        ic_watermark_point *point)
{
    uint64_t switches;

    /* After one switch, the next may be overwriting the side being read. */
    do {
        switches = ic_load64(&watermark->switches);
        point->epoch = ic_load64(&watermark->sides[switches % 2].epoch);
        point->position = ic_load64(&watermark->sides[switches % 2].position);
    } while (ic_load64(&watermark->switches) != switches);
    return switches;
}

ic_watermark_point ic_watermark_read(const ic_watermark *watermark)
{
    ic_watermark_point point;

    ic_watermark_read_point(watermark, &point);
    return point;
}

const char *ic_watermark_check(const ic_watermark *watermark)
{
    if (!ic_shared_is_sound(&ic_watermark_layout, &watermark->header))
        return "the watermark's header is damaged";
    if (ic_watermark_read(watermark).epoch < ic_load64(&watermark->switches))
        return "the epoch is too low for the switches made";
    return NULL;
}

void ic_watermark_follow(const ic_watermark *watermark,
                         ic_watermark_reader *result)
{
    *result = (ic_watermark_reader){.internal_announced = &watermark->announced,
                                    .internal_watermark = watermark};
    ic_watermark_refresh(result);
}

void ic_watermark_follow_fetch(ic_watermark_fetch fetch, void *context,
                               ic_watermark_reader *result)
{
    static const uint32_t never_announced = 0;

    IC_ASSERT(fetch != NULL);
    *result = (ic_watermark_reader){.internal_announced = &never_announced,
                                    .internal_fetch = fetch,
                                    .internal_context = context};
    ic_watermark_refresh(result);
}

ic_watermark_point ic_watermark_refresh(ic_watermark_reader *reader)
{
    ic_watermark_point point;

    if (reader->internal_watermark != NULL)
        reader->internal_switches = (uint32_t)ic_watermark_read_point(
            reader->internal_watermark, &point);
    else
        point = reader->internal_fetch(reader->internal_context);
    IC_ASSERT(point.epoch >= reader->internal_copy.epoch);
    reader->internal_copy = point;
    return point;
}

/* An epoch never comes back, so a copy from a later one needs no refresh. */
static ic_watermark_point ic_watermark_consult(ic_watermark_reader *reader,
                                               uint64_t epoch)
{
    if (reader->internal_copy.epoch > epoch)
        return reader->internal_copy;
    return ic_watermark_refresh(reader);
}

ic_watermark_answer ic_internal_watermark_available(ic_watermark_reader *reader,
                                                    uint64_t epoch,
                                                    uint64_t position)
{
    ic_watermark_point point = ic_watermark_consult(reader, epoch);

    if (point.epoch > epoch)
        return IC_WATERMARK_ENDED;
    if (point.epoch == epoch && position <= point.position)
        return IC_WATERMARK_YES;
    return IC_WATERMARK_NO;
}

ic_watermark_answer ic_internal_watermark_caught_up(ic_watermark_reader *reader,
                                                    uint64_t epoch,
                                                    uint64_t position)
{
    ic_watermark_point point = ic_watermark_consult(reader, epoch);

    if (point.epoch > epoch)
        return IC_WATERMARK_ENDED;
    if (point.epoch == epoch && position < point.position)
        return IC_WATERMARK_NO;
    return IC_WATERMARK_YES;
}
