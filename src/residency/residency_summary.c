/*
 * residency_summary.c - a bit-sliced signature file above the fingerprints.
 *
 * Layout.  Each region of 256 buffers has a Bloom filter of its relations:
 * 1,536 bits, three for each.  The filters are stored transposed.  A slice
 * holds one bit of every region's filter, so a scan ANDs three slices for each
 * relation and searches only the regions left.  One word of a slice spans a
 * strip of 64 regions.  The bits are chosen by a 32-bit signature, which is
 * kept for each buffer in two halves: its cell, and a suffix.
 *
 * Tidying.  Reports only set bits.  The tidier sweeps the pool like a clock
 * hand, clearing a strip's words and setting them again from its signatures.
 * Each strip has a version, as in a seqlock, which is odd meanwhile.  A scan
 * that finds it odd or changed does not retry: it searches the whole strip.
 *
 *   reporter              tidier                  scanner
 *   store the signature   make the version odd    load the version
 *   full fence            clear the words         load the words
 *   set missing bits      full fence              load the version again
 *                         load the signatures
 *                         set their bits
 *                         make the version even
 *
 * Invariant.  While a strip's version is even, all bits are set for each of its
 * buffers whose report has returned.
 *
 * Why it holds, in C11's terms and so on any processor.  Every access to a word
 * or a version is sequentially consistent.  If the reporter's last look at a
 * word follows the tidier's clearing of it, the reporter leaves the bit set.
 * Otherwise the reporter's fence precedes the tidier's, so the tidier loads
 * that signature, unless the page has left, and sets the bit before the version
 * is even.  This is the store-buffering pattern of Dekker's algorithm: without
 * either fence, each side can overlook the other's store.  A signature read in
 * mid-report may be torn, which only sets bits that are not needed.
 *
 * A tidier that dies leaves the version odd, which only slows scans.  Its
 * successor keeps it odd and starts that strip afresh, so a version never comes
 * back.
 *
 * Alternatives.  Choosing bits by the fingerprint alone saves the suffixes, but
 * in 40M buffers some 50 regions hold another relation with any given
 * fingerprint, and searching those made a drop three times slower.  Two bits
 * for each slice and region, so that the tidier can mark one as doubtful,
 * double what a scan reads.  Counting filters need no tidier, but a reporter
 * that dies between two counters leaves them wrong for good.
 */
#include "residency_summary.h"

/* Regions whose cells are prefetched for each window. */
#define IC_RESIDENCY_PREFETCHED 32

/*
 * A strip is crowded if the summary leaves this many of its 64 regions, so that
 * asking cost more than it spared. The next strips are searched without asking.
 */
#define IC_RESIDENCY_CROWDED_REGIONS 44
#define IC_RESIDENCY_UNASKED_STRIPS 31

static uint64_t ic_residency_region_bit(size_t buffer)
{
    return UINT64_C(1) << (buffer / IC_RESIDENCY_REGION % 64);
}

/* The cast is for a host whose cells are volatile. */
static inline void ic_residency_prefetch_word(const ic_atomic64 *word)
{
    IC_PREFETCH((const void *)word);
}

/* Mostly they are set already, and the cache line stays shared. */
static inline void ic_residency_set_bits(ic_atomic64 *word, uint64_t bits)
{
    uint64_t old;

    do
        old = ic_load64(word);
    while ((old & bits) != bits && !ic_compare_swap64(word, old, old | bits));
}

void ic_internal_residency_summarise(const ic_residency *view, size_t buffer,
                                     const ic_relation *relation)
{
    uint32_t signature = ic_residency_signature(view->internal_seed, relation);
    ic_atomic64 *words[IC_RESIDENCY_HASHES];

    for (unsigned hash = 0; hash < IC_RESIDENCY_HASHES; hash++) {
        words[hash] =
            ic_residency_word(view, ic_residency_slice(signature, hash),
                              buffer / IC_RESIDENCY_STRIP);
        /* Or the fence would hold up this miss. */
        ic_residency_prefetch_word(words[hash]);
    }
    ic_store_relaxed16(&view->internal_cells[buffer],
                       (uint16_t)(signature >> 16));
    ic_store_relaxed16(&ic_residency_suffixes(view)[buffer],
                       (uint16_t)signature);
    ic_fence_full(); /* pairs with the tidier's */
    for (unsigned hash = 0; hash < IC_RESIDENCY_HASHES; hash++)
        ic_residency_set_bits(words[hash], ic_residency_region_bit(buffer));
}

/* Add buffers `first` to `end`, all of one region, to a word for each slice. */
static void ic_residency_collect(const ic_residency *view, size_t first,
                                 size_t end, uint64_t *words)
{
    const uint16_t *cells = view->internal_cells;
    const uint16_t *suffixes = ic_residency_suffixes(view);
    uint64_t bit = ic_residency_region_bit(first);
    uint32_t previous = 0;

    for (size_t id = first; id < end; id++) {
        uint32_t signature = (uint32_t)ic_load_relaxed16(&cells[id]) << 16;

        if (signature >> 16 == IC_RESIDENCY_EMPTY)
            continue;
        signature |= ic_load_relaxed16(&suffixes[id]);
        if (signature == previous)
            continue;
        previous = signature;
        for (unsigned hash = 0; hash < IC_RESIDENCY_HASHES; hash++)
            words[ic_residency_slice(signature, hash)] |= bit;
    }
}

/* Make the strip that ends at `end` show only what it now holds. */
static void ic_residency_rebuild(ic_residency view, size_t strip, size_t end)
{
    ic_atomic64 *version = ic_residency_versions(&view) + strip;
    uint64_t odd = ic_load64(version) | 1;
    uint64_t needed[IC_RESIDENCY_SLICES] = {0};

    /* Each store below would wait for its own cache miss. */
    for (size_t slice = 0; slice < IC_RESIDENCY_SLICES; slice++)
        ic_residency_prefetch_word(ic_residency_word(&view, slice, strip));
    ic_store64(version, odd);
    for (size_t slice = 0; slice < IC_RESIDENCY_SLICES; slice++)
        ic_store64(ic_residency_word(&view, slice, strip), 0);
    ic_fence_full(); /* pairs with the reporter's */
    for (size_t id = strip * IC_RESIDENCY_STRIP; id < end;
         id += IC_RESIDENCY_REGION)
        ic_residency_collect(&view, id,
                             ic_lesser(id + IC_RESIDENCY_REGION, end), needed);
    for (size_t slice = 0; slice < IC_RESIDENCY_SLICES; slice++) {
        if (needed[slice] != 0)
            ic_residency_set_bits(ic_residency_word(&view, slice, strip),
                                  needed[slice]);
    }
    ic_store64(version, odd + 1);
}

void ic_residency_tidy(const ic_residency *view, size_t replaced)
{
    ic_residency_summary *summary = view->internal_summary;
    size_t buffers = view->internal_buffers;
    size_t left = ic_lesser(replaced, buffers);

    IC_ASSERT(view->internal_cells != NULL);
    while (summary != NULL && left > 0) {
        size_t hand = (size_t)ic_load64(&summary->hand);
        size_t strip = hand / IC_RESIDENCY_STRIP;
        size_t end = ic_lesser((strip + 1) * IC_RESIDENCY_STRIP, buffers);
        size_t step = ic_lesser(left, end - hand);

        if (hand + step == end)
            ic_residency_rebuild(*view, strip, end);
        ic_store64(&summary->hand, (hand + step) % buffers);
        left -= step;
    }
}

static bool ic_residency_is_crowded(uint64_t regions)
{
    /* A population count, by sums of 2, 4, 8 and then all bits. */
    const uint64_t each_byte = UINT64_MAX / 0xff;
    uint64_t count = regions - (regions >> 1 & 0x55 * each_byte);

    count = (count & 0x33 * each_byte) + (count >> 2 & 0x33 * each_byte);
    count = ((count + (count >> 4)) & 0x0f * each_byte) * each_byte >> 56;
    return count >= IC_RESIDENCY_CROWDED_REGIONS;
}

/* Fill the window with the regions that may hold the entries' relations. */
static void ic_residency_read_window(const ic_residency *view,
                                     const ic_dropset_entry *entries,
                                     size_t count, ic_residency_window *window)
{
    size_t first = window->first_strip;
    size_t strips = window->strips;
    const ic_atomic64 *versions = ic_residency_versions(view) + first;
    uint64_t before[IC_RESIDENCY_WINDOW];

    for (size_t i = 0; i < strips; i++) {
        before[i] = ic_load64(&versions[i]);
        window->regions[i] = 0;
    }
    for (const ic_dropset_entry *entry = entries; entry < entries + count;
         entry++) {
        uint32_t signature =
            ic_residency_signature(view->internal_seed, &entry->relation);
        const ic_atomic64 *words[IC_RESIDENCY_HASHES];

        /* A lone strip is a trial, which more entries cannot turn round. */
        if (strips == 1 && ic_residency_is_crowded(window->regions[0])) {
            window->regions[0] = UINT64_MAX;
            return;
        }
        for (unsigned hash = 0; hash < IC_RESIDENCY_HASHES; hash++)
            words[hash] = ic_residency_word(
                view, ic_residency_slice(signature, hash), first);
        for (size_t i = 0; i < strips; i++) {
            /* Written out, since gcc at -O2 would not unroll it. */
            uint64_t regions = ic_load64(&words[0][i]);

            regions &= ic_load64(&words[1][i]);
            if (IC_RESIDENCY_HASHES > 2)
                regions &= ic_load64(&words[IC_RESIDENCY_HASHES - 1][i]);
            window->regions[i] |= regions;
        }
    }
    for (size_t i = 0; i < strips; i++) {
        if (before[i] % 2 != 0 || ic_load64(&versions[i]) != before[i])
            window->regions[i] = UINT64_MAX;
    }
}

bool ic_internal_residency_shows(const ic_residency *view, size_t buffer,
                                 const ic_relation *relation)
{
    ic_dropset_entry entry = {.relation = *relation};
    ic_residency_window window;

    window.first_strip = buffer / IC_RESIDENCY_STRIP;
    window.strips = 1;
    ic_residency_read_window(view, &entry, 1, &window);
    return (window.regions[0] & ic_residency_region_bit(buffer)) != 0;
}

/* Lone regions are too short for the processor's own prefetcher. */
static void ic_residency_prefetch(const ic_residency *view,
                                  const ic_residency_window *window)
{
    size_t left = IC_RESIDENCY_PREFETCHED;

    for (size_t i = 0; i < window->strips; i++) {
        uint64_t regions = window->regions[i];

        for (; regions != 0 && left > 0; regions &= regions - 1, left--) {
            size_t id = (window->first_strip + i) * IC_RESIDENCY_STRIP +
                        ic_lowest_bit(regions) * IC_RESIDENCY_REGION;
            size_t end =
                ic_lesser(id + IC_RESIDENCY_REGION, view->internal_buffers);

            for (; id < end; id += IC_RESIDENCY_LINE / sizeof(uint16_t))
                IC_PREFETCH(&view->internal_cells[id]);
        }
    }
}

/*
 * A scan that fills its array throws the rest of its window away. So windows
 * start at one strip and double, which keeps the waste in step with progress.
 */
static void ic_residency_slide(const ic_residency_query *query,
                               ic_residency_window *window,
                               const ic_buffer_cursor *cursor)
{
    size_t wanted = ic_lesser(2 * window->strips + 1, IC_RESIDENCY_WINDOW);

    window->first_strip = cursor->next / IC_RESIDENCY_STRIP;
    window->strips = ic_lesser(wanted, ic_residency_strips(cursor->end) -
                                           window->first_strip);
    ic_residency_read_window(&query->internal_view,
                             query->internal_set->entries,
                             query->internal_set->count, window);
    if (window->strips > 1)
        ic_residency_prefetch(&query->internal_view, window);
}

/* Empty the window, so that the next one is a trial. */
static void ic_residency_stop_asking(ic_residency_window *window,
                                     const ic_buffer_cursor *cursor)
{
    window->first_strip = 0;
    window->strips = 0;
    window->unasked_end = cursor->next + ic_lesser(cursor->end - cursor->next,
                                                   IC_RESIDENCY_UNASKED_STRIPS *
                                                       IC_RESIDENCY_STRIP);
}

size_t ic_internal_residency_skip(const ic_residency_query *query,
                                  ic_residency_window *window,
                                  ic_buffer_cursor *cursor)
{
    while (cursor->next < cursor->end) {
        size_t strip = cursor->next / IC_RESIDENCY_STRIP;
        size_t base = strip * IC_RESIDENCY_STRIP;
        uint64_t regions;

        if (cursor->next < window->unasked_end)
            return window->unasked_end;
        if (strip >= window->first_strip + window->strips) {
            if (window->strips > 0 &&
                ic_residency_is_crowded(window->regions[window->strips - 1])) {
                ic_residency_stop_asking(window, cursor);
                continue;
            }
            ic_residency_slide(query, window, cursor);
        }
        regions = window->regions[strip - window->first_strip] &
                  (0 - ic_residency_region_bit(cursor->next));
        if (regions != 0) {
            /* Adding its lowest bit carries to just past the first run. */
            uint64_t past = regions + (regions & (0 - regions));
            size_t start = base + ic_lowest_bit(regions) * IC_RESIDENCY_REGION;
            size_t stop = base + (past != 0 ? ic_lowest_bit(past) : 64) *
                                     IC_RESIDENCY_REGION;

            if (start > cursor->next)
                cursor->next = ic_lesser(start, cursor->end);
            return ic_lesser(stop, cursor->end);
        }
        cursor->next = ic_lesser(base + IC_RESIDENCY_STRIP, cursor->end);
    }
    return cursor->end;
}
