/* icpg_buffers.c - the buffers that a dropset names. */
#include "postgres.h"

#include "storage/bufmgr.h"

#include "icpg_buffers.h"

#if PG_VERSION_NUM >= 160000
#define TAG_TABLESPACE spcOid
#define TAG_DATABASE dbOid
#define TAG_NUMBER relNumber
#else
#define TAG_TABLESPACE rnode.spcNode
#define TAG_DATABASE rnode.dbNode
#define TAG_NUMBER rnode.relNode
#endif

/* A fork that widens a field, or adds one, must not be scanned as this. */
StaticAssertDecl(sizeof(BufferTag) == 5 * sizeof(uint32_t),
                 "invalcore expects a buffer tag of five 32-bit fields");

static ic_buffer_pool pool_at(const void *base, int count, size_t stride)
{
    ic_buffer_pool pool = {
        .base = base,
        .count = (size_t)count,
        .stride = stride,
        .tablespace_offset = offsetof(BufferDesc, tag.TAG_TABLESPACE),
        .database_offset = offsetof(BufferDesc, tag.TAG_DATABASE),
        .number_offset = offsetof(BufferDesc, tag.TAG_NUMBER),
        .fork_offset = offsetof(BufferDesc, tag.forkNum),
        .block_offset = offsetof(BufferDesc, tag.blockNum)};

    return pool;
}

ic_relation icpg_tag_relation(const BufferTag *tag)
{
    ic_relation relation = {.tablespace = tag->TAG_TABLESPACE,
                            .database = tag->TAG_DATABASE,
                            .number = tag->TAG_NUMBER};

    return relation;
}

ic_relation icpg_buffer_relation(const BufferDesc *buffer)
{
    return icpg_tag_relation(&buffer->tag);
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

static void begin_scan(icpg_buffer_scan *scan, const ic_dropset *set,
                       const ic_residency *index)
{
    scan->set = set;
    scan->indexed = index && ic_residency_prepare(index, set, &scan->query);
    scan->cursor = (ic_buffer_cursor){.end = scan->pool.count};
    scan->found = 0;
    scan->taken = 0;
}

void icpg_buffer_scan_begin(icpg_buffer_scan *scan, const ic_dropset *set,
                            const ic_residency *index)
{
    scan->pool = pool_at(BufferDescriptors, NBuffers, sizeof(BufferDescPadded));
    begin_scan(scan, set, index);
}

void icpg_buffer_scan_begin_local(icpg_buffer_scan *scan, const ic_dropset *set,
                                  const ic_residency *index)
{
    scan->pool =
        pool_at(LocalBufferDescriptors, NLocBuffer, sizeof(BufferDesc));
    begin_scan(scan, set, index);
}

static ic_status search(const icpg_buffer_scan *scan, ic_buffer_cursor *cursor,
                        uint32_t *ids, size_t capacity, size_t *found)
{
    if (scan->indexed)
        return ic_residency_scan(&scan->query, &scan->pool, cursor, ids,
                                 capacity, found);
    return ic_dropset_scan(scan->set, &scan->pool, cursor, ids, capacity,
                           found);
}

static void find_more(icpg_buffer_scan *scan)
{
    ic_status status = search(scan, &scan->cursor, scan->ids,
                              lengthof(scan->ids), &scan->found);

    scan->taken = 0;
    icpg_check(status, "scan the buffers");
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

bool icpg_buffer_scan_would_give(const icpg_buffer_scan *scan, int id)
{
    ic_buffer_cursor cursor = {.next = (size_t)id, .end = (size_t)id + 1};
    uint32_t given;
    size_t found;

    return search(scan, &cursor, &given, 1, &found) == IC_OK && found == 1;
}

bool icpg_buffer_matches(const ic_dropset *set, const BufferDesc *buffer)
{
    ic_buffer_tag tag = {.relation = icpg_buffer_relation(buffer),
                         .fork = (uint32_t)buffer->tag.forkNum,
                         .block = buffer->tag.blockNum};

    return ic_dropset_matches(set, &tag);
}

static void report(const ic_residency *index, int id, const BufferDesc *buffer)
{
    ic_relation relation = icpg_buffer_relation(buffer);

    /* These refuse only an id beyond the index, which a scan refuses too. */
    if (buffer->tag.forkNum == InvalidForkNumber)
        ic_residency_report_empty(index, (size_t)id);
    else
        ic_residency_report(index, (size_t)id, &relation);
}

void icpg_buffer_report(const ic_residency *index, const BufferDesc *buffer)
{
    report(index, buffer->buf_id, buffer);
}

void icpg_buffer_report_local(const ic_residency *index,
                              const BufferDesc *buffer)
{
    report(index, (int)(buffer - LocalBufferDescriptors), buffer);
}
