/* icpg_buffers.c - the shared buffers that a dropset names. */
#include "postgres.h"

#include "icpg_buffers.h"

#if PG_VERSION_NUM >= 160000
#define TAG_TABLESPACE tag.spcOid
#define TAG_DATABASE tag.dbOid
#define TAG_NUMBER tag.relNumber
#else
#define TAG_TABLESPACE tag.rnode.spcNode
#define TAG_DATABASE tag.rnode.dbNode
#define TAG_NUMBER tag.rnode.relNode
#endif

/* A fork that widens a field, or adds one, must not be scanned as this. */
StaticAssertDecl(sizeof(BufferTag) == 5 * sizeof(uint32_t),
                 "invalcore expects a buffer tag of five 32-bit fields");

static ic_buffer_pool shared_pool(void)
{
    ic_buffer_pool pool = {
        .base = BufferDescriptors,
        .count = (size_t)NBuffers,
        .stride = sizeof(BufferDescPadded),
        .tablespace_offset = offsetof(BufferDesc, TAG_TABLESPACE),
        .database_offset = offsetof(BufferDesc, TAG_DATABASE),
        .number_offset = offsetof(BufferDesc, TAG_NUMBER),
        .fork_offset = offsetof(BufferDesc, tag.forkNum),
        .block_offset = offsetof(BufferDesc, tag.blockNum)};

    return pool;
}

static ic_relation relation_in(const BufferDesc *buffer)
{
    ic_relation relation = {.tablespace = buffer->TAG_TABLESPACE,
                            .database = buffer->TAG_DATABASE,
                            .number = buffer->TAG_NUMBER};

    return relation;
}

ic_relation icpg_relation(const icpg_locator *locator)
{
#if PG_VERSION_NUM >= 160000
    ic_relation relation = {.tablespace = locator->spcOid,
                            .database = locator->dbOid,
                            .number = locator->relNumber};
#else
    ic_relation relation = {.tablespace = locator->spcNode,
                            .database = locator->dbNode,
                            .number = locator->relNode};
#endif

    return relation;
}

void icpg_buffer_scan_begin(icpg_buffer_scan *scan, const ic_dropset *set,
                            const ic_residency *index)
{
    scan->set = set;
    scan->indexed = index != NULL;
    if (scan->indexed)
        ic_residency_prepare(index, set, &scan->query);
    scan->cursor = (ic_buffer_cursor){.end = (size_t)NBuffers};
    scan->found = 0;
    scan->taken = 0;
}

static void find_more(icpg_buffer_scan *scan)
{
    ic_buffer_pool pool = shared_pool();
    ic_status status;

    if (scan->indexed)
        status =
            ic_residency_scan(&scan->query, &pool, &scan->cursor, scan->ids,
                              lengthof(scan->ids), &scan->found);
    else
        status = ic_dropset_scan(scan->set, &pool, &scan->cursor, scan->ids,
                                 lengthof(scan->ids), &scan->found);
    scan->taken = 0;
    icpg_check(status, "scan the shared buffers");
}

bool icpg_buffer_scan_next(icpg_buffer_scan *scan, int *id)
{
    while (scan->taken == scan->found) {
        if (scan->cursor.next == scan->cursor.end)
            return false;
        find_more(scan);
    }
    *id = (int)scan->ids[scan->taken++];
    return true;
}

bool icpg_buffer_matches(const ic_dropset *set, const BufferDesc *buffer)
{
    ic_buffer_tag tag = {.relation = relation_in(buffer),
                         .fork = (uint32_t)buffer->tag.forkNum,
                         .block = buffer->tag.blockNum};

    return ic_dropset_matches(set, &tag);
}

void icpg_buffer_report(const ic_residency *index, const BufferDesc *buffer)
{
    ic_relation relation = relation_in(buffer);

    /* These refuse only an id beyond the index, which a scan refuses too. */
    if (buffer->tag.forkNum == InvalidForkNumber)
        ic_residency_report_empty(index, (size_t)buffer->buf_id);
    else
        ic_residency_report(index, (size_t)buffer->buf_id, &relation);
}
