/*
 * scanhint.c - a small table of scan positions with approximate LRU, for
 * synchronized scans, and the cursor that wraps around a relation.
 *
 * Layout.  Each slot holds a key, a block and a recency.  A report picks its
 * key's slot, or else the least recent, and tries once to raise the recency by
 * compare-and-swap.  If another report got there first, it is skipped.
 *
 * Invariants.  There is none between cells: they change one at a time, and any
 * mixture is a harmless hint, because a reader checks it against the relation's
 * length.  So nothing is ever held, and a process may die at any step.  A race
 * can give a key two slots; only the first is used, so the other ages out.
 *
 * Alternatives.  PostgreSQL keeps an exact LRU list, which needs a lock.  With
 * 20 slots, a linear search reads eight cache lines and needs no hashing.
 */
#include "scanhint_internal.h"

#define IC_SCANHINT_DEFAULT_CAPACITY 20
#define IC_SCANHINT_DEFAULT_INTERVAL 16

static const ic_shared_layout ic_scanhint_layout = {
    .magic = IC_SCANHINT_MAGIC,
    .fixed_bytes = sizeof(ic_scanhint),
    .slot_bytes = sizeof(ic_scanhint_slot),
    .max_capacity = IC_SCANHINT_MAX_CAPACITY};

static ic_scanhint_options ic_scanhint_resolve(const ic_scanhint_options *given)
{
    ic_scanhint_options options = {.capacity = 0};

    if (given != NULL)
        options = *given;
    if (options.capacity == 0)
        options.capacity = IC_SCANHINT_DEFAULT_CAPACITY;
    if (options.report_interval == 0)
        options.report_interval = IC_SCANHINT_DEFAULT_INTERVAL;
    return options;
}

size_t ic_scanhint_size(const ic_scanhint_options *options)
{
    return ic_shared_bytes(&ic_scanhint_layout,
                           ic_scanhint_resolve(options).capacity);
}

ic_status ic_scanhint_init(void *storage, size_t size,
                           const ic_scanhint_options *options,
                           ic_scanhint **result)
{
    ic_scanhint_options resolved = ic_scanhint_resolve(options);
    ic_status status = ic_shared_prepare(&ic_scanhint_layout, storage, size,
                                         resolved.capacity);
    ic_scanhint *table;

    if (status != IC_OK)
        return status;
    table = storage;
    table->report_interval = resolved.report_interval;
    table->join_above = resolved.join_above;
    for (size_t i = 0; i < resolved.capacity; i++) {
        ic_init64(&table->slots[i].recency, 0);
        ic_init64(&table->slots[i].key, 0);
        ic_init64(&table->slots[i].block, 0);
    }
    ic_shared_publish(&table->header, IC_SCANHINT_MAGIC, resolved.capacity);
    *result = table;
    return IC_OK;
}

ic_status ic_scanhint_attach(void *storage, size_t size, ic_scanhint **result)
{
    ic_status status = ic_shared_recognise(&ic_scanhint_layout, storage, size);

    if (status != IC_OK)
        return status;
    if (((ic_scanhint *)storage)->report_interval == 0)
        return IC_INVALID;
    *result = storage;
    return IC_OK;
}

/*
 * The first slot that holds `key`, or the capacity. Slots come into use in
 * order, so key 0 meets an unused one, whose hint is 0, only if it has no
 * other.
 */
static size_t ic_scanhint_locate(const ic_scanhint *table, uint64_t key)
{
    size_t index = 0;

    while (index < table->header.capacity &&
           ic_load64(&table->slots[index].key) != key)
        index++;
    return index;
}

uint64_t ic_scanhint_find(const ic_scanhint *table, uint64_t key,
                          uint64_t blocks)
{
    size_t index = ic_scanhint_locate(table, key);
    uint64_t block;

    IC_ASSERT(table->header.magic == IC_SCANHINT_MAGIC);
    if (index == table->header.capacity)
        return 0;
    block = ic_load64(&table->slots[index].block);
    return block < blocks ? block : 0;
}

static bool ic_scanhint_record(ic_scanhint *table, uint64_t key, uint64_t block)
{
    size_t own = ic_scanhint_locate(table, key);
    ic_scanhint_slot *slot = &table->slots[0];
    uint64_t slot_recency = UINT64_MAX;
    uint64_t newest = 0;

    /* Choose the key's own slot, or else the oldest. */
    for (size_t i = 0; i < table->header.capacity; i++) {
        uint64_t recency = ic_load64(&table->slots[i].recency);

        if (own < table->header.capacity ? i == own : recency < slot_recency) {
            slot = &table->slots[i];
            slot_recency = recency;
        }
        if (recency > newest)
            newest = recency;
    }

    /* One try: whoever got there first is as good a guide as we are. */
    if (!ic_compare_swap64(&slot->recency, slot_recency, newest + 1))
        return false;
    ic_store64(&slot->block, block);
    ic_store64(&slot->key, key);
    return true;
}

bool ic_scanhint_report(ic_scanhint *table, uint64_t key, uint64_t block)
{
    return block % table->report_interval == 0 &&
           ic_scanhint_record(table, key, block);
}

void ic_scanhint_begin(ic_scanhint *table, uint64_t key, uint64_t blocks,
                       ic_scanhint_mode mode, ic_scanhint_cursor *result)
{
    bool joins = mode == IC_SCANHINT_JOIN && blocks > table->join_above;

    IC_ASSERT(mode <= IC_SCANHINT_OPT_OUT);
    result->internal_table = joins ? table : NULL;
    result->internal_key = key;
    result->internal_blocks = blocks;
    result->internal_next = joins ? ic_scanhint_find(table, key, blocks) : 0;
    result->internal_left = blocks;
}

bool ic_scanhint_next(ic_scanhint_cursor *cursor, uint64_t *block)
{
    if (cursor->internal_left == 0)
        return false;
    cursor->internal_left--;
    *block = cursor->internal_next++;
    if (cursor->internal_next == cursor->internal_blocks)
        cursor->internal_next = 0;

    /*
     * Reporting the block to come brings the hint back to the start at the end,
     * so that a scan repeated alone sees the blocks in the same order.
     */
    if (cursor->internal_table != NULL)
        ic_scanhint_report(cursor->internal_table, cursor->internal_key,
                           cursor->internal_next);
    return true;
}

const char *ic_scanhint_check(const ic_scanhint *table)
{
    if (!ic_shared_is_sound(&ic_scanhint_layout, &table->header) ||
        table->report_interval == 0)
        return "the table's header is damaged";
    for (size_t i = 0; i < table->header.capacity; i++) {
        const ic_scanhint_slot *slot = &table->slots[i];
        uint64_t block = ic_load64(&slot->block);

        if (block % table->report_interval != 0)
            return "a hint lies between report intervals";
        if (block != 0 && ic_load64(&slot->recency) == 0)
            return "an unused slot holds a hint";
    }
    return NULL;
}
