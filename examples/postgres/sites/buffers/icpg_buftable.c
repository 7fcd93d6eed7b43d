/* icpg_buftable.c - tell the residency index what the mapping table learns. */
#include "postgres.h"

#include "icpg_buftable.h"

#define NO_BUFFER (-1)

/* A buffer to which this process has mapped a second page. */
static struct {
    int id;
    BufferTag old_tag;
    BufferTag new_tag;
} replacing = {.id = NO_BUFFER};

static void report(const BufferTag *tag, int id)
{
    ic_relation relation = icpg_tag_relation(tag);

    ic_residency_report(&icpg_shared_residency, (size_t)id, &relation);
}

/* The buffer is still tagged with a page of another relation. */
static void begin_replacing(const BufferTag *tag, int id)
{
    BufferTag old_tag = GetBufferDescriptor(id)->tag;
    uint32 hash = BufTableHashCode(&old_tag);

    if (replacing.id != NO_BUFFER ||
        !LWLockHeldByMe(BufMappingPartitionLock(hash))) {
        icpg_residency_give_up();
    } else if (BufTableLookup(&old_tag, hash) != id) {
        report(tag, id);
    } else {
        replacing.id = id;
        replacing.old_tag = old_tag;
        replacing.new_tag = *tag;
    }
}

void icpg_page_mapped(const BufferTag *tag, int id)
{
    BufferDesc *buffer = GetBufferDescriptor(id);

    /* In every version, a tag begins with its locator. */
    if (icpg_buffer_is_tagged(buffer) &&
        memcmp(&buffer->tag, tag, sizeof(icpg_locator)) != 0)
        begin_replacing(tag, id);
    else
        report(tag, id);
}

void icpg_page_unmapped(const BufferTag *tag)
{
    if (replacing.id == NO_BUFFER)
        return;
    if (memcmp(tag, &replacing.old_tag, sizeof(*tag)) == 0)
        report(&replacing.new_tag, replacing.id);
    else if (memcmp(tag, &replacing.new_tag, sizeof(*tag)) != 0)
        return;
    replacing.id = NO_BUFFER;
}
