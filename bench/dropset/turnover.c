#include "dropset/turnover.h"

size_t turnover_replace(turnover *pool)
{
    size_t first = pool->hand;
    size_t end = pool->buffers - first > TURNOVER_STEP ? first + TURNOVER_STEP
                                                       : pool->buffers;

    for (size_t id = first; id < end; id++) {
        ic_relation relation = pool->descriptors[id].tag.relation;

        if (pool->descriptors[id].pinned && pool->laps > 0)
            continue;
        relation.database += pool->laps;
        ic_residency_report(&pool->index, id, &relation);
    }
    pool->hand = end < pool->buffers ? end : 0;
    pool->laps += pool->hand == 0;
    return end - first;
}

turnover turnover_start(const buffer_descriptor *descriptors, size_t buffers,
                        bool summary)
{
    turnover pool = {.descriptors = descriptors, .buffers = buffers};

    pool.storage = buffer_index_create(buffers, summary, &pool.index);
    ic_residency_tidy(&pool.index, TURNOVER_STEP);
    while (pool.laps <= 3)
        ic_residency_tidy(&pool.index, turnover_replace(&pool));
    return pool;
}
