/* heap_jobs.c - a job queue: ties in order of arrival, and changes in bulk. */
#include <stdio.h>
#include <stdlib.h>

#include <invalcore/heap.h>

typedef struct job {
    const char *name;
    int client;
    uint16_t urgency;
    uint64_t arrival; /* counts up from 0 */
} job;

static void require(ic_status status)
{
    if (status != IC_OK) {
        fprintf(stderr, "heap_jobs: %s\n", ic_status_text(status));
        exit(EXIT_FAILURE);
    }
}

static uint64_t priority_of(const job *task)
{
    const uint64_t last_arrival = (UINT64_C(1) << 48) - 1;

    return (uint64_t)task->urgency << 48 | (last_arrival - task->arrival);
}

static bool belongs_to(void *client, const ic_heap_entry *entry)
{
    return ((const job *)entry->data)->client == *(const int *)client;
}

static uint64_t current_priority(void *context, const ic_heap_entry *entry)
{
    (void)context;
    return priority_of(entry->data);
}

int main(void)
{
    job jobs[] = {{"vacuum", 1, 1, 0},
                  {"backup", 2, 5, 1},
                  {"report", 3, 3, 2},
                  {"export", 3, 3, 3},
                  {"reindex", 1, 1, 4}};
    const size_t count = sizeof jobs / sizeof jobs[0];
    int departed = 2;
    ic_heap_entry next;
    ic_heap *heap;

    require(ic_heap_create(NULL, &heap));
    for (size_t i = 0; i < count; i++)
        require(ic_heap_insert(heap, priority_of(&jobs[i]), &jobs[i], NULL));

    printf("cancelled %zu\n", ic_heap_remove_if(heap, belongs_to, &departed));

    for (size_t i = 0; i < count; i++)
        if (jobs[i].client == 1)
            jobs[i].urgency += 10;
    ic_heap_reorder(heap, current_priority, NULL);

    while (ic_heap_pop(heap, &next) == IC_OK)
        printf("run %s\n", ((const job *)next.data)->name);
    ic_heap_destroy(heap);
    return EXIT_SUCCESS;
}
