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
 * fingerprint, and searching those dominates a drop: see the benchmark
 * residency/pool-size.  Two bits for each slice and region, so that the
 * tidier can mark one as doubtful, double what a scan reads.  Counting filters
 * need no tidier, but a reporter that dies between two counters leaves them
 * wrong for good.
 */
#include "residency_internal.h"

static uint64_t ic_residency_region_bit(size_t buffer)
{
    return UINT64_C(1) << (buffer / IC_RESIDENCY_REGION % 64);
}

/* The lower half of each buffer's signature. These follow the cells. */
static uint16_t *ic_residency_suffixes(const ic_residency *view)
{
    return view->internal_cells + view->internal_buffers;
}

static inline ic_atomic64 *ic_residency_version(const ic_residency *view,
                                                size_t strip)
{
    return ((ic_residency_summary *)view->internal_summary)->rows + strip;
}

static inline ic_atomic64 *ic_residency_word(const ic_residency *view,
                                             size_t slice, size_t strip)
{
    return ic_residency_version(view, strip) +
           (1 + slice) * ic_residency_strips(view->internal_buffers);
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
    uint32_t signature =
        ic_residency_signature(ic_residency_seed(view), relation);
    size_t strip = buffer / IC_RESIDENCY_STRIP;

    ic_residency_update(&view->internal_cells[buffer],
                        (uint16_t)(signature >> 16));
    ic_residency_update(&ic_residency_suffixes(view)[buffer],
                        (uint16_t)signature);
    ic_fence_full(); /* pairs with the tidier's */
    for (unsigned hash = 0; hash < IC_RESIDENCY_HASHES; hash++)
        ic_residency_set_bits(
            ic_residency_word(view, ic_residency_slice(signature, hash), strip),
            ic_residency_region_bit(buffer));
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
    ic_atomic64 *version = ic_residency_version(&view, strip);
    uint64_t odd = ic_load64(version) | 1;
    uint64_t needed[IC_RESIDENCY_SLICES] = {0};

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

static inline uint64_t ic_residency_load(const ic_residency *view,
                                         uint32_t signature, unsigned hash,
                                         size_t strip)
{
    return ic_load64(
        ic_residency_word(view, ic_residency_slice(signature, hash), strip));
}

/* A bit for each region of the strip that may hold one of the signatures. */
static IC_ALWAYS_INLINE uint64_t
ic_residency_read_strip(const ic_residency *view, const uint32_t *signatures,
                        size_t count, size_t strip)
{
    uint64_t version = ic_load64(ic_residency_version(view, strip));
    uint64_t regions = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t all = ic_residency_load(view, signatures[i], 0, strip);

        all &= ic_residency_load(view, signatures[i], 1, strip);
        if (IC_RESIDENCY_HASHES > 2)
            all &= ic_residency_load(view, signatures[i], 2, strip);
        regions |= all;
    }
    if (version % 2 != 0 ||
        ic_load64(ic_residency_version(view, strip)) != version)
        return UINT64_MAX;
    return regions;
}

bool ic_internal_residency_shows(const ic_residency *view, size_t buffer,
                                 const ic_relation *relation)
{
    uint32_t signature =
        ic_residency_signature(ic_residency_seed(view), relation);

    return (ic_residency_read_strip(view, &signature, 1,
                                    buffer / IC_RESIDENCY_STRIP) &
            ic_residency_region_bit(buffer)) != 0;
}

void ic_internal_residency_search_regions(ic_residency_search *search)
{
    const ic_residency_query *query = search->query;
    const ic_residency view = query->internal_view;
    size_t end = search->end;

    for (size_t strip = search->next / IC_RESIDENCY_STRIP;
         strip * IC_RESIDENCY_STRIP < end; strip++) {
        uint64_t regions =
            ic_residency_read_strip(&view, query->internal_signatures,
                                    query->internal_signature_count, strip);

        while (regions != 0) {
            /* Adding its lowest bit carries to just past the first run. */
            uint64_t past = regions + (regions & (0 - regions));
            size_t start = 64 * strip + ic_lowest_bit(regions);
            size_t stop = 64 * strip + (past != 0 ? ic_lowest_bit(past) : 64);

            if (search->next < start * IC_RESIDENCY_REGION)
                search->next = start * IC_RESIDENCY_REGION;
            search->end = ic_lesser(stop * IC_RESIDENCY_REGION, end);
            if (search->next < search->end)
                ic_internal_residency_search(search);
            if (search->count == search->room)
                return;
            regions &= past;
        }
    }
    search->next = end;
}
