/* revmap_groups.c - the treap of each group. See revmap_groups.h. */
#include "revmap_groups.h"

/* The link that holds a group of any kind but UNBOUND. */
static uint32_t *ic_revmap_group_link(ic_revmap *map, uint64_t kind,
                                      uint64_t value)
{
    if (kind == IC_REVMAP_VALUED)
        return ic_revmap_value_link(map, value);
    return kind == IC_REVMAP_NEGATIVE ? &map->head.negatives
                                      : &map->head.deferred;
}

/* NONE for the root. */
static uint32_t ic_revmap_parent(const ic_revmap *map, uint32_t ref)
{
    uint32_t parent = ic_revmap_at(map, ref)->internal_parent;

    return parent != ref ? parent : IC_REVMAP_NONE;
}

/* Either may be NONE. */
static void ic_revmap_set_parent(ic_revmap *map, uint32_t child,
                                 uint32_t parent)
{
    if (child != IC_REVMAP_NONE)
        ic_revmap_at(map, child)->internal_parent =
            parent != IC_REVMAP_NONE ? parent : child;
}

static bool ic_revmap_outranks(const ic_revmap *map, uint32_t a, uint32_t b)
{
    return ic_revmap_priority(map, ic_revmap_at(map, a)) >
           ic_revmap_priority(map, ic_revmap_at(map, b));
}

/* Add `ref` after `newest`, above those of the right spine that it outranks. */
static void ic_revmap_treap_append(ic_revmap *map, uint32_t newest,
                                   uint32_t ref)
{
    uint32_t parent = newest, child = IC_REVMAP_NONE;

    while (parent != IC_REVMAP_NONE && ic_revmap_outranks(map, ref, parent)) {
        child = parent;
        parent = ic_revmap_parent(map, child);
    }
    ic_revmap_at(map, ref)->internal_older = child;
    ic_revmap_set_parent(map, child, ref);
    ic_revmap_set_parent(map, ref, parent);
    if (parent != IC_REVMAP_NONE)
        ic_revmap_at(map, parent)->internal_newer = ref;
}

/* Put the merger of an entry's two subtrees in its place. */
static void ic_revmap_treap_remove(ic_revmap *map, uint32_t ref)
{
    uint32_t older = ic_revmap_at(map, ref)->internal_older;
    uint32_t newer = ic_revmap_at(map, ref)->internal_newer;
    uint32_t parent = ic_revmap_parent(map, ref);
    uint32_t root, *link = &root;

    if (parent != IC_REVMAP_NONE) {
        ic_revmap_entry *above = ic_revmap_at(map, parent);

        link = above->internal_older == ref ? &above->internal_older
                                            : &above->internal_newer;
    }
    while (older != IC_REVMAP_NONE && newer != IC_REVMAP_NONE) {
        uint32_t top = ic_revmap_outranks(map, older, newer) ? older : newer;

        *link = top;
        ic_revmap_set_parent(map, top, parent);
        parent = top;
        if (top == older) {
            link = &ic_revmap_at(map, top)->internal_newer;
            older = *link;
        } else {
            link = &ic_revmap_at(map, top)->internal_older;
            newer = *link;
        }
    }
    *link = older != IC_REVMAP_NONE ? older : newer;
    ic_revmap_set_parent(map, *link, parent);
}

/* Make the newest entry an ordinary one. Returns the rest of its chain. */
static uint32_t ic_revmap_demote(ic_revmap_entry *newest)
{
    uint32_t rest = newest->internal_newer;

    newest->internal_newer = IC_REVMAP_NONE;
    newest->internal_stamp &= ~IC_REVMAP_NEWEST;
    return rest;
}

void ic_internal_revmap_bind(ic_revmap *map, uint32_t ref, uint64_t kind,
                             uint64_t value)
{
    ic_revmap_entry *entry = ic_revmap_at(map, ref);
    uint32_t *link;

    ic_revmap_stamp(map, ref, entry, kind, value);
    if (kind == IC_REVMAP_UNBOUND)
        return;
    link = ic_revmap_group_link(map, kind, value);
    if (*link != IC_REVMAP_NONE) {
        entry->internal_newer = ic_revmap_demote(ic_revmap_at(map, *link));
        ic_revmap_treap_append(map, *link, ref);
    } else if (kind == IC_REVMAP_VALUED) {
        ic_revmap_start_group(map, ref, entry, value);
        return;
    }
    *link = ref;
}

void ic_internal_revmap_leave_group(ic_revmap *map, uint32_t ref)
{
    ic_revmap_entry *entry = ic_revmap_at(map, ref);
    uint32_t *link, heir, rest;

    if (!ic_revmap_has_flag(entry, IC_REVMAP_NEWEST)) {
        ic_revmap_treap_remove(map, ref);
        return;
    }
    link =
        ic_revmap_group_link(map, ic_revmap_kind(entry), entry->internal_value);
    heir = ic_internal_revmap_older(map, ref);
    rest = ic_revmap_demote(entry);
    if (heir != IC_REVMAP_NONE) {
        ic_revmap_treap_remove(map, ref);
        ic_revmap_at(map, heir)->internal_newer = rest;
        ic_revmap_at(map, heir)->internal_stamp |= IC_REVMAP_NEWEST;
        *link = heir;
        return;
    }
    *link = rest;
    if (ic_revmap_kind(entry) == IC_REVMAP_VALUED) {
        ic_revmap_index *index = &map->head.values;
        size_t bucket = ic_internal_revmap_bucket(index, entry->internal_value);

        ic_revmap_tag_out(map, index, bucket,
                          ic_revmap_is_saturated(index, bucket));
    }
}

uint32_t ic_internal_revmap_older(const ic_revmap *map, uint32_t ref)
{
    uint32_t next = ic_revmap_at(map, ref)->internal_older;

    if (next != IC_REVMAP_NONE) {
        while (ic_revmap_at(map, next)->internal_newer != IC_REVMAP_NONE)
            next = ic_revmap_at(map, next)->internal_newer;
        return next;
    }
    while ((next = ic_revmap_parent(map, ref)) != IC_REVMAP_NONE &&
           ic_revmap_at(map, next)->internal_older == ref)
        ref = next;
    return next;
}

/* A finger search: up the right spine to the place, and then down. */
uint32_t ic_internal_revmap_seek(const ic_revmap *map, uint64_t kind,
                                 uint64_t value, uint64_t serial)
{
    uint32_t found = kind == IC_REVMAP_NEGATIVE
                         ? map->head.negatives
                         : *ic_revmap_value_link(map, value);
    uint32_t ref = IC_REVMAP_NONE;

    while (found != IC_REVMAP_NONE &&
           ic_revmap_serial(ic_revmap_at(map, found)) > serial) {
        ref = ic_revmap_at(map, found)->internal_older;
        found = ic_revmap_parent(map, found);
    }
    while (ref != IC_REVMAP_NONE) {
        const ic_revmap_entry *entry = ic_revmap_at(map, ref);

        if (ic_revmap_serial(entry) > serial) {
            ref = entry->internal_older;
        } else {
            found = ref;
            ref = entry->internal_newer;
        }
    }
    return found;
}

/* An entry has no room for its own reference, but its parent knows it. */
uint32_t ic_internal_revmap_ref_of(const ic_revmap *map,
                                   const ic_revmap_entry *entry)
{
    const ic_revmap_entry *above = ic_revmap_at(map, entry->internal_parent);

    if (above == entry)
        return entry->internal_parent;
    return ic_revmap_serial(entry) < ic_revmap_serial(above)
               ? above->internal_older
               : above->internal_newer;
}
