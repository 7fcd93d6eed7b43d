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

static bool is_same(const BufferTag *a, const BufferTag *b)
{
    return memcmp(a, b, sizeof(BufferTag)) == 0;
}

static bool holds_partition(uint32 hash)
{
    return LWLockHeldByMe(BufMappingPartitionLock(hash));
}

/* The buffer is still tagged with a page of another relation. */
static void begin_replacing(const BufferTag *tag, int id)
{
    BufferTag old_tag = GetBufferDescriptor(id)->tag;
    uint32 hash = BufTableHashCode(&old_tag);

    if (replacing.id != NO_BUFFER || !holds_partition(hash) ||
        BufTableLookup(&old_tag, hash) != id) {
        icpg_residency_give_up();
        return;
    }
    replacing.id = id;
    replacing.old_tag = old_tag;
    replacing.new_tag = *tag;
}

static void finish_replacing(void)
{
    const BufferDesc *buffer = GetBufferDescriptor(replacing.id);

    if (is_same(&buffer->tag, &replacing.new_tag) &&
        holds_partition(BufTableHashCode(&replacing.new_tag)))
        icpg_buffer_report(&icpg_shared_residency, buffer);
    else
        icpg_residency_give_up();
}

void icpg_page_mapped(const BufferTag *tag, int id)
{
    const BufferTag *present = &GetBufferDescriptor(id)->tag;
    ic_relation relation = icpg_tag_relation(tag);

    /* In every version, a tag begins with its locator. */
    if (present->forkNum != InvalidForkNumber &&
        memcmp(present, tag, sizeof(icpg_locator)) != 0)
        begin_replacing(tag, id);
    else if (is_same(present, tag) &&
             !ic_residency_may_hold(&icpg_shared_residency, (size_t)id,
                                    &relation))
        icpg_residency_give_up(); /* Its old page may still be mapped. */
    else
        ic_residency_report(&icpg_shared_residency, (size_t)id, &relation);
}

void icpg_page_unmapped(const BufferTag *tag)
{
    if (replacing.id == NO_BUFFER)
        return;
    if (is_same(tag, &replacing.old_tag))
        finish_replacing();
    else if (!is_same(tag, &replacing.new_tag))
        return;
    replacing.id = NO_BUFFER;
}
