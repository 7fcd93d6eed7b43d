/* heap.c - spill the largest transaction whenever memory runs short. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <invalcore/heap.h>

#define MEMORY_LIMIT 1000

typedef struct transaction {
    const char *name;
    ic_heap_handle queued; /* 0 or stale while it holds no memory */
} transaction;

static void require(ic_status status)
{
    if (status != IC_OK) {
        fprintf(stderr, "heap: %s\n", ic_status_text(status));
        exit(EXIT_FAILURE);
    }
}

static ic_status charge(ic_heap *heap, transaction *txn, uint64_t bytes)
{
    ic_status status = ic_heap_add(heap, txn->queued, bytes);

    if (status == IC_STALE)
        status = ic_heap_insert(heap, bytes, txn, &txn->queued);
    return status;
}

static void spill_while_short(ic_heap *heap, uint64_t *total)
{
    ic_heap_entry largest;

    while (*total >= MEMORY_LIMIT && ic_heap_pop(heap, &largest) == IC_OK) {
        const transaction *txn = largest.data;

        printf("spill %s: %" PRIu64 " bytes\n", txn->name, largest.priority);
        *total -= largest.priority;
    }
}

static void decode(void)
{
    transaction txns[] = {{"import", 0}, {"order", 0}, {"report", 0}};
    const uint64_t changes[] = {400, 60, 250, 300, 70, 500, 20, 30, 200};
    uint64_t total = 0;
    ic_heap *heap;

    require(ic_heap_create(NULL, &heap));
    for (size_t i = 0; i < sizeof changes / sizeof changes[0]; i++) {
        require(charge(heap, &txns[i % 3], changes[i]));
        total += changes[i];
        spill_while_short(heap, &total);
    }
    printf("left: %" PRIu64 " bytes\n", total);
    ic_heap_destroy(heap);
}

/* With keys there are no handles to keep: here, deadlines by process id. */
static void schedule(void)
{
    ic_heap_options options = {.order = IC_HEAP_SMALLEST_FIRST, .keyed = true};
    ic_heap_entry next;
    ic_heap *heap;

    require(ic_heap_create(&options, &heap));
    require(ic_heap_upsert_by_key(heap, 4711, 30, NULL, NULL));
    require(ic_heap_upsert_by_key(heap, 4712, 45, NULL, NULL));
    require(ic_heap_upsert_by_key(heap, 4712, 10, NULL, NULL));
    require(ic_heap_peek(heap, &next));
    printf("wake %" PRIu64 " at %" PRIu64 "\n", next.key, next.priority);
    ic_heap_destroy(heap);
}

int main(void)
{
    decode();
    schedule();
    return EXIT_SUCCESS;
}
