/* icpg_totals.c - the sites' counters, summed over the whole cluster. */
#include "postgres.h"

#include "storage/proc.h"

#include "icpg_totals.h"

#define SHMEM_NAME "Invalcore Totals"

/* NULL in a tree without the settings. The server aligns it to a line. */
static pg_atomic_uint64 *totals;
static size_t row_length;

static size_t rows(void)
{
    return (size_t)MaxBackends + NUM_AUXILIARY_PROCS;
}

/* Give each site its place in a row, and return the bytes of all rows. */
static Size lay_out(void)
{
    int used = 0;

    for (icpg_site *const *each = icpg_wired_sites; *each != NULL; each++) {
        (*each)->column = used;
        used += ICPG_COUNTERS;
    }
    row_length =
        CACHELINEALIGN(Max(used, 1) * sizeof(*totals)) / sizeof(*totals);
    return rows() * row_length * sizeof(*totals);
}

static void zero_totals(void *arg)
{
    (void)arg;
    for (size_t i = 0; i < rows() * row_length; i++)
        pg_atomic_init_u64(&totals[i], 0);
}

#ifdef ShmemRequestStruct
static void request_totals(void *arg)
{
    (void)arg;
    ShmemRequestStruct(.name = SHMEM_NAME, .size = lay_out(),
                       .ptr = (void **)&totals);
}

void icpg_totals_register(void)
{
    static const ShmemCallbacks callbacks = {.request_fn = request_totals,
                                             .init_fn = zero_totals};

    RegisterShmemCallbacks(&callbacks);
}
#else
Size icpg_totals_shmem_size(void)
{
    return lay_out();
}

void icpg_totals_shmem_init(void)
{
    bool found;

    totals = ShmemInitStruct(SHMEM_NAME, lay_out(), &found);
    if (!found)
        zero_totals(NULL);
}
#endif

void icpg_site_count(icpg_site *site, icpg_counter counter)
{
    size_t row = MyProc ? (size_t)(MyProc - ProcGlobal->allProcs) : SIZE_MAX;

    site->counts[counter]++;
    if (totals != NULL && row < rows()) {
        pg_atomic_uint64 *own =
            &totals[row * row_length + site->column + counter];

        pg_atomic_write_u64(own, pg_atomic_read_u64(own) + 1);
    }
}

uint64 icpg_total(const icpg_site *site, icpg_counter counter)
{
    uint64 sum = 0;

    for (size_t row = 0; totals != NULL && row < rows(); row++)
        sum += pg_atomic_read_u64(
            &totals[row * row_length + site->column + counter]);
    return sum;
}
