/*
 * revmap_model.c - a revmap against an array that is searched in full.
 *
 * What is valid is known exactly. When a hook runs is the map's choice, so the
 * model holds it to the header's rules: once, from a call that matched the
 * entry, never with a context that has gone, and before the cascade ends.
 */
#include "revmap/revmap_model.h"

#include <stdlib.h>
#include <string.h>

#include "invalcore/revmap.h"

#include "revmap/revmap_collisions.h"
#include "support/faulty_allocator.h"
#include "support/require.h"

#define MAX_KEYS 160
#define MAX_KEY_SIZE 23
#define MAX_BATCH 100
#define MAX_CALLS 64 /* in one cascade; a set of them is a word */
#define SCRIPT_KEYS 3

typedef enum binding {
    ABSENT,
    UNBOUND,
    NEGATIVE,
    VALUED
} binding;

typedef enum debt {
    NOTHING,
    MARK_HOOK,
    EVICTION,
    REMOVAL /* the eviction's hook has been called */
} debt;

typedef struct record {
    binding binding;
    bool valid;
    debt owed;
    uint64_t callers; /* whose context its hook may get */
    unsigned hooks;   /* which hooks it may get, as bits */
    bool waits;       /* for a later cascade, and then takes any context */
    bool may_go_unheard;
    bool scan_owes; /* the scan of everything must still return it */
    bool scan_met;
    bool changed; /* since the ticket */
    uint64_t value;
    uint64_t bound_at;
    ic_revmap_entry *entry;
} record;

/* One invalidation, and the context of its hook. */
typedef struct call {
    struct model *model;
    unsigned hook; /* an index of `hooks` */
    bool evicts;
    bool everything;
    bool later;
    bool cut_short;
    size_t count;
    uint64_t values[MAX_BATCH];
} call;

typedef struct model {
    choices *source;
    faulty_allocator faulty;
    ic_revmap_options options;
    ic_revmap *map;
    bool colliding;
    bool dives;  /* hooks mostly start another call */
    bool throws; /* and some longjmp */
    bool has_thrown;
    bool ending; /* hooks do nothing */
    size_t key_count;
    size_t value_count;
    size_t count;
    size_t reserved;
    uint64_t clock;

    call calls[MAX_CALLS];
    unsigned call_count;
    unsigned depth; /* hooks under way */
    jmp_buf *landing;
    size_t removed;  /* by evictions, in this cascade */
    size_t reported; /* the sum of their results */
    bool countable;  /* every call of the cascade is a plain eviction */

    ic_revmap_ticket ticket;
    bool ticket_is_void;
    size_t changed_values; /* since the ticket, with repeats */
    size_t changed_keys;
    uint64_t filled_value;
    bool filled_value_changed;

    ic_revmap_cursor whole_scan;
    ic_revmap_cursor value_scan;
    uint64_t scanned_value;
    uint64_t scan_below; /* the value scan returns only earlier bindings */
    record records[MAX_KEYS];
} model;

static void take_step(model *m);
static void hook_one(void *context, ic_revmap_entry *entry);
static void hook_two(void *context, ic_revmap_entry *entry);

static const ic_revmap_hook hooks[] = {NULL, hook_one, hook_two};
#define ANY_HOOK 6U

/* The key starts at an odd address, and its number is in its last byte. */
typedef struct key_buffer {
    unsigned char bytes[1 + MAX_KEY_SIZE];
} key_buffer;

static const void *spell_key(const model *m, size_t k, key_buffer *buffer)
{
    memset(buffer, 0, sizeof *buffer);
    buffer->bytes[m->options.key_size] = (unsigned char)k;
    if (m->colliding && m->options.key_size == sizeof(uint64_t)) {
        uint64_t word = revmap_colliding(k);

        memcpy(buffer->bytes + 1, &word, sizeof word);
    }
    return buffer->bytes + 1;
}

/* 0 and all-ones are the first two. */
static uint64_t spell_value(const model *m, uint64_t number)
{
    return m->colliding ? revmap_colliding(number) : number - 1;
}

static uint64_t choose_value(model *m)
{
    return spell_value(m, choose_below(m->source, m->value_count));
}

static size_t choose_key(model *m)
{
    return choose_below(m->source, m->key_count);
}

static record *record_of(model *m, const ic_revmap_entry *entry)
{
    for (size_t k = 0; k < m->key_count; k++) {
        if (m->records[k].entry == entry)
            return &m->records[k];
    }
    require_failed(__FILE__, __LINE__, "an entry that the model lacks");
}

static void forget(model *m, record *r)
{
    m->count -= r->binding != ABSENT;
    *r = (record){.changed = r->changed};
}

static void bind(model *m, record *r, binding binding, uint64_t value)
{
    r->binding = binding;
    r->value = binding == VALUED ? value : 0;
    r->valid = binding != UNBOUND;
    r->owed = NOTHING;
    r->callers = r->hooks = 0;
    r->waits = r->may_go_unheard = false;
    r->bound_at = ++m->clock;
}

static void require_payload(const model *m, ic_revmap_entry *entry, size_t byte)
{
    const unsigned char *payload = ic_revmap_payload(m->map, entry);
    size_t size = m->options.payload_size;

    REQUIRE((uintptr_t)payload % (size >= 16 ? 16 : 8) == 0);
    REQUIRE(size == 0 || (payload[0] == byte && payload[size - 1] == byte));
}

/* An answer is right if it is cautious only about what has been outlasted. */
static void require_verdict(const model *m, ic_status status, bool overtaken)
{
    if (overtaken || m->ticket_is_void)
        REQUIRE(status == IC_STALE);
    else if (m->changed_values + m->changed_keys <= m->options.history)
        REQUIRE(status != IC_STALE);
}

/* Evicted entries go at a time of the map's choosing. */
static void notice_evictions(model *m)
{
    for (size_t k = 0; k < m->key_count; k++) {
        record *r = &m->records[k];
        key_buffer buffer;

        if ((r->owed == REMOVAL || r->may_go_unheard) &&
            ic_revmap_find_any(m->map, spell_key(m, k, &buffer)) == NULL) {
            forget(m, r);
            m->removed++;
        }
    }
}

static void verify(model *m)
{
    REQUIRE_SOUND(ic_revmap_check(m->map));
    REQUIRE(ic_revmap_count(m->map) == m->count);
    REQUIRE(ic_revmap_get_stats(m->map).bytes == m->faulty.live_bytes);
    require_verdict(m, ic_revmap_confirm_fill(m->map, m->ticket),
                    m->changed_values + m->changed_keys > 0);
    require_verdict(
        m, ic_revmap_confirm_fill_value(m->map, m->ticket, m->filled_value),
        m->filled_value_changed || m->changed_keys > 0);
    for (size_t k = 0; k < m->key_count; k++) {
        const record *r = &m->records[k];
        key_buffer buffer;
        const void *key = spell_key(m, k, &buffer);

        REQUIRE(ic_revmap_find_any(m->map, key) == r->entry);
        REQUIRE(ic_revmap_find(m->map, key) == (r->valid ? r->entry : NULL));
        if (r->binding == ABSENT)
            continue;
        REQUIRE(memcmp(ic_revmap_key(r->entry), key, m->options.key_size) == 0);
        REQUIRE(ic_revmap_value(r->entry) == r->value);
        REQUIRE(ic_revmap_is_negative(r->entry) == (r->binding == NEGATIVE));
        REQUIRE(ic_revmap_is_valid(m->map, r->entry) == r->valid);
        REQUIRE(ic_revmap_is_evicting(r->entry) == (r->owed == REMOVAL));
        require_payload(m, r->entry, k + 1);
    }
}

/* A hook's entry keeps its room, even once it has been evicted. */
static void allow_growth(model *m, const record *r)
{
    size_t room = ic_revmap_get_stats(m->map).capacity;

    m->faulty.forbidden =
        r->binding != ABSENT ||
        (!m->has_thrown &&
         m->count + m->depth < (room > m->reserved ? room : m->reserved));
}

static void accept(model *m, size_t k, ic_revmap_entry *entry, binding binding,
                   uint64_t value)
{
    record *r = &m->records[k];

    REQUIRE(r->binding == ABSENT || entry == r->entry);
    m->count += r->binding == ABSENT;
    r->entry = entry;
    bind(m, r, binding, value);
}

static void insert(model *m, size_t k, binding binding, uint64_t value)
{
    const record *r = &m->records[k];
    size_t failures = m->faulty.failures;
    ic_revmap_entry *entry = NULL;
    key_buffer buffer;
    const void *key = spell_key(m, k, &buffer);
    ic_status status;

    allow_growth(m, r);
    if (binding == VALUED)
        status = ic_revmap_insert(m->map, key, value, &entry);
    else if (binding == NEGATIVE)
        status = ic_revmap_insert_negative(m->map, key, &entry);
    else
        status = ic_revmap_insert_unbound(m->map, key, &entry);
    m->faulty.forbidden = true;

    if (r->binding != ABSENT) {
        REQUIRE(status == IC_EXISTS && entry == r->entry);
    } else if (m->faulty.failures > failures) {
        REQUIRE(status == IC_NO_MEMORY && entry == NULL);
    } else {
        REQUIRE(status == IC_OK);
        accept(m, k, entry, binding, value);
        require_payload(m, entry, 0);
        memset(ic_revmap_payload(m->map, entry), (int)k + 1,
               m->options.payload_size);
    }
}

static void store(model *m, size_t k, bool negative)
{
    static unsigned char payload[9000];
    const record *r = &m->records[k];
    size_t failures = m->faulty.failures;
    ic_revmap_entry *entry = NULL;
    key_buffer buffer;
    ic_status status;

    memset(payload, (int)k + 1, m->options.payload_size);
    allow_growth(m, r);
    status =
        ic_revmap_store(m->map, m->ticket, spell_key(m, k, &buffer),
                        negative ? NULL : &m->filled_value, payload, &entry);
    m->faulty.forbidden = true;

    if (r->owed != MARK_HOOK || status != IC_STALE)
        require_verdict(
            m, status,
            r->changed || r->owed == EVICTION ||
                (r->owed == MARK_HOOK && !r->waits) ||
                (negative ? m->changed_values > 0 : m->filled_value_changed));
    if (status == IC_STALE || m->faulty.failures > failures) {
        REQUIRE(entry == NULL &&
                (status == IC_STALE || status == IC_NO_MEMORY));
    } else if (r->valid) {
        REQUIRE(status == IC_EXISTS && entry == r->entry);
    } else {
        REQUIRE(status == IC_OK);
        accept(m, k, entry, negative ? NEGATIVE : VALUED, m->filled_value);
    }
}

static void change_key(model *m, record *r)
{
    r->changed = true;
    m->changed_keys++;
}

/* Binding as ABSENT removes the entry. */
static void rebind(model *m, size_t k, binding binding, uint64_t value)
{
    record *r = &m->records[k];
    key_buffer buffer;
    const void *key =
        r->entry != NULL ? ic_revmap_key(r->entry) : spell_key(m, k, &buffer);
    ic_status status;

    if (binding == VALUED)
        status = ic_revmap_rebind(m->map, key, value);
    else if (binding == NEGATIVE)
        status = ic_revmap_rebind_negative(m->map, key);
    else if (binding == UNBOUND)
        status = ic_revmap_unbind(m->map, key);
    else
        status = ic_revmap_remove(m->map, key);

    REQUIRE(status == (r->binding == ABSENT ? IC_NOT_FOUND : IC_OK));
    if (binding == ABSENT) {
        change_key(m, r);
        forget(m, r);
    } else if (status == IC_OK) {
        bind(m, r, binding, value);
    }
}

/* `c` has matched `r`. Returns whether it is the first to make it `owed`. */
static bool charge(model *m, const call *c, record *r, debt owed)
{
    bool first = r->owed < owed;

    r->valid = false;
    if (first) {
        r->owed = owed;
        r->callers = r->hooks = 0;
        r->waits = false;
    }
    if (c->later && first) {
        /* It gets the hook of some call of this cascade, or of the next. */
        r->callers = UINT64_MAX;
        r->hooks = ANY_HOOK;
        r->waits = m->depth == 0 || m->has_thrown;
    } else if (c->hook != 0) {
        r->callers |= UINT64_C(1) << (c - m->calls);
        r->hooks |= 1U << c->hook;
        /* It may be left to a level that only seems to be there. */
        r->waits |= m->has_thrown && m->dives;
    } else if (!c->later) {
        r->may_go_unheard |= first || r->waits;
    }
    return first;
}

static void mark_key_stale(model *m, size_t k)
{
    record *r = &m->records[k];
    key_buffer buffer;

    REQUIRE(ic_revmap_mark_key_stale(m->map, spell_key(m, k, &buffer)) ==
            r->valid);
    if (r->valid)
        charge(m, &(call){.later = true}, r, MARK_HOOK);
    change_key(m, r);
    m->countable = false;
}

static bool matches(const call *c, const record *r)
{
    for (size_t i = 0; i < c->count && r->binding >= NEGATIVE; i++) {
        if (r->binding == NEGATIVE || r->value == c->values[i])
            return true;
    }
    return c->everything && r->binding >= NEGATIVE;
}

/* Apply a call to the records. Returns what it should, unless it removes. */
static size_t predict(model *m, const call *c)
{
    size_t expected = 0;

    m->ticket_is_void |= c->everything;
    m->changed_values += c->count;
    for (size_t i = 0; i < c->count; i++)
        m->filled_value_changed |= c->values[i] == m->filled_value;
    for (size_t k = 0; k < m->key_count; k++) {
        record *r = &m->records[k];

        if (c->evicts && !c->later && c->hook == 0 && r->owed == EVICTION &&
            r->waits && r->hooks == ANY_HOOK)
            r->may_go_unheard = true;
        if (!matches(c, r))
            continue;
        if (c->evicts && c->later && r->binding == NEGATIVE) {
            r->valid = false;
        } else if (c->evicts) {
            expected += charge(m, c, r, EVICTION);
        } else if (r->valid) {
            r->valid = false;
            expected++;
            if (c->later || c->hook != 0)
                charge(m, c, r, MARK_HOOK);
        }
    }
    return expected;
}

static size_t call_map(call *c, size_t expected)
{
    ic_revmap *map = c->model->map;
    ic_revmap_hook hook = hooks[c->hook];

    if (c->later)
        return (c->evicts ? ic_revmap_evict_later
                          : ic_revmap_mark_stale_later)(map, c->values[0]);
    if (c->everything && c->evicts)
        return ic_revmap_evict_all(map, hook, c);
    if (c->everything) {
        ic_revmap_mark_all_stale(map);
        return expected;
    }
    if (c->count == 1)
        return c->evicts ? ic_revmap_evict(map, c->values[0], hook, c)
                         : ic_revmap_mark_stale(map, c->values[0], hook, c);
    return (c->evicts ? ic_revmap_evict_batch : ic_revmap_mark_stale_batch)(
        map, c->values, c->count, hook, c);
}

/* The calls from `c` on have been left by a longjmp. */
static void cut_short(model *m, call *c)
{
    m->has_thrown = true;
    for (; c < m->calls + m->call_count; c++)
        c->cut_short = true;
    for (size_t k = 0; k < m->key_count; k++)
        m->records[k].waits = m->records[k].owed != NOTHING;
}

static void require_cascade_ended(model *m, const call *c)
{
    REQUIRE(!m->countable || m->reported == m->removed);
    for (size_t k = 0; k < m->key_count; k++) {
        const record *r = &m->records[k];
        bool took_its_kind = !c->later && c->count > 0 &&
                             (c->evicts ? r->owed == EVICTION
                                        : c->hook != 0 && r->owed == MARK_HOOK);

        REQUIRE(r->owed == NOTHING || (r->waits && !took_its_kind));
    }
}

static void invalidate(model *m, call wanted)
{
    jmp_buf landing, *outer = m->landing;
    const unsigned depth = m->depth;
    call *c;

    if (depth == 0) {
        m->call_count = 0;
        m->removed = m->reported = 0;
        m->countable = true;
    }
    if (m->call_count == MAX_CALLS)
        return;
    c = &m->calls[m->call_count++];
    *c = wanted;
    c->model = m;
    m->countable &= c->evicts && !c->later && depth < 16;
    m->landing = &landing;
    if (setjmp(landing) == 0) {
        size_t expected = predict(m, c);
        size_t result = call_map(c, expected);

        REQUIRE((c->evicts && !c->later) || result == expected);
        m->reported += result;
    } else {
        cut_short(m, c);
    }
    m->landing = outer;
    m->depth = depth;
    notice_evictions(m);
    if (depth == 0 && !m->has_thrown)
        require_cascade_ended(m, c);
}

static void invalidate_any(model *m)
{
    uint64_t scope = choose_below(m->source, 16);
    call c = {.count = 1};

    c.evicts = choose_bool(m->source);
    c.hook = (unsigned)choose_below(m->source, 3);
    c.later = scope < 3;
    c.everything = scope == 15;
    if (scope >= 11)
        c.count = choose_below(m->source, scope == 11 ? MAX_BATCH + 1 : 4);
    if (c.everything)
        c.count = 0;
    if (c.later || (c.everything && !c.evicts))
        c.hook = 0;
    for (size_t i = 0; i < c.count; i++)
        c.values[i] = choose_value(m);
    invalidate(m, c);
}

/* Start a call that has a match, and so goes one hook deeper. */
static void dive(model *m)
{
    call c = {.count = 1, .values = {choose_value(m)}};
    size_t k = choose_key(m);

    m->faulty.fail_at = 0;
    (m->records[k].binding == ABSENT ? insert : rebind)(m, k, VALUED,
                                                        c.values[0]);
    c.evicts = choose_bool(m->source);
    c.hook = 1 + choose_bool(m->source);
    invalidate(m, c);
}

static void hear(unsigned hook, const call *c, ic_revmap_entry *entry)
{
    model *m = c->model;
    uint64_t choice = m->ending ? 0 : choose_below(m->source, 16);
    record *r;
    size_t k;

    notice_evictions(m);
    r = record_of(m, entry);
    k = (size_t)(r - m->records);
    REQUIRE(c->hook == hook && c < m->calls + m->call_count);
    REQUIRE(!c->cut_short || m->depth >= 16);
    REQUIRE(r->owed == (ic_revmap_is_evicting(entry) ? EVICTION : MARK_HOOK));
    REQUIRE(r->hooks >> hook & 1);
    REQUIRE(r->waits || (r->callers >> (c - m->calls) & 1));
    r->owed = r->owed == EVICTION ? REMOVAL : NOTHING;
    r->may_go_unheard = false;
    verify(m);

    m->depth++;
    if (m->dives && choice >= 1) {
        uint64_t changes = m->changed_keys + m->ticket;

        dive(m);
        /* The entry outlasts its own eviction. */
        if (changes == m->changed_keys + m->ticket && !m->ticket_is_void)
            require_payload(m, entry, k + 1);
    }
    if (choice == 13 || choice == 14)
        rebind(m, k, choice == 13 ? ABSENT : VALUED, r->value);
    if (choice >= 10 && (m->depth <= 3 || m->depth >= 15)) {
        take_step(m);
        take_step(m);
    }
    if (choice == 15 && m->throws)
        longjmp(*m->landing, 1);
    m->depth--;
}

static void hook_one(void *context, ic_revmap_entry *entry)
{
    hear(1, context, entry);
}

static void hook_two(void *context, ic_revmap_entry *entry)
{
    hear(2, context, entry);
}

static void start_scans(model *m, uint64_t value)
{
    m->whole_scan = ic_revmap_scan(m->map);
    for (size_t k = 0; k < m->key_count; k++) {
        m->records[k].scan_owes = m->records[k].binding != ABSENT;
        m->records[k].scan_met = false;
    }
    m->value_scan = ic_revmap_scan_value(m->map, value);
    m->scanned_value = value;
    m->scan_below = m->clock + 1;
}

/* False once both scans have ended. */
static bool advance_scans(model *m)
{
    const ic_revmap_entry *entry = ic_revmap_next(m->map, &m->whole_scan);
    record due = {.entry = NULL};

    if (entry != NULL) {
        record *r = record_of(m, entry);

        REQUIRE(!r->scan_met);
        r->scan_met = true;
        r->scan_owes = false;
    }
    for (size_t k = 0; k < m->key_count; k++) {
        const record *r = &m->records[k];

        REQUIRE(entry != NULL || !r->scan_owes);
        if (r->binding == VALUED && r->value == m->scanned_value &&
            r->bound_at < m->scan_below && r->bound_at > due.bound_at)
            due = *r;
    }
    REQUIRE(ic_revmap_next(m->map, &m->value_scan) == due.entry);
    m->scan_below = due.bound_at;
    return entry != NULL || due.entry != NULL;
}

/* A count of 0 shrinks the map. */
static void resize(model *m, size_t count)
{
    size_t failures = m->faulty.failures;
    ic_status status;

    if (count == 0)
        m->reserved = 0;
    m->faulty.forbidden = false;
    status = count == 0 ? ic_revmap_shrink(m->map)
                        : ic_revmap_reserve(m->map, count);
    m->faulty.forbidden = true;
    REQUIRE(status == (m->faulty.failures > failures ? IC_NO_MEMORY : IC_OK));
    if (status == IC_OK && count > m->reserved)
        m->reserved = count;
}

static void clear(model *m)
{
    ic_revmap_clear(m->map);
    m->ticket_is_void = true;
    for (size_t k = 0; k < m->key_count; k++)
        forget(m, &m->records[k]);
}

/* The steps that may allocate, and so be cut short by a longjmp. */
static void take_allocating_step(model *m, uint64_t choice)
{
    size_t k = choose_key(m);

    if (choice == 0) {
        resize(m, choose_bool(m->source) ? 0 : 2 * k);
    } else if (choice == 1) {
        for (; k < m->key_count; k++)
            insert(m, k, VALUED, spell_value(m, k % m->value_count));
    } else if (choice > 7) {
        store(m, k, choice == 8);
    } else {
        insert(m, k, choice > 3 ? VALUED : (binding)(choice - 1),
               choose_value(m));
    }
}

static void try_allocating_step(model *m, uint64_t choice)
{
    if (setjmp(m->faulty.landing) == 0)
        take_allocating_step(m, choice);
    m->faulty.forbidden = true;
}

static void take_step(model *m)
{
    uint64_t choice = choose_below(m->source, 36);

    if (choice < 11) {
        try_allocating_step(m, choice);
    } else if (choice < 18) {
        size_t k = choose_key(m);

        rebind(m, k, choice < 15 ? (binding)(choice - 11) : VALUED,
               choose_value(m));
    } else if (choice < 24 || choice == 32 || choice == 33) {
        invalidate_any(m);
    } else if (choice < 28) {
        if (!advance_scans(m) || choose_below(m->source, 16) == 15)
            start_scans(m, choose_value(m));
    } else if (choice < 30) {
        m->ticket = ic_revmap_begin_fill(m->map);
        m->ticket_is_void = false;
        m->changed_values = m->changed_keys = 0;
        m->filled_value_changed = false;
        for (size_t k = 0; k < m->key_count; k++)
            m->records[k].changed = false;
        m->filled_value = choose_value(m);
    } else if (choice == 30) {
        m->faulty.fail_at = m->faulty.requests + choose_below(m->source, 4);
        m->faulty.throws = choose_bool(m->source);
    } else if (choice > 33) {
        mark_key_stale(m, choose_key(m));
    } else if (choose_below(m->source, 4) == 3) {
        clear(m);
    }
}

static void begin(model *m)
{
    m->options.allocator = faulty_interface(&m->faulty);
    REQUIRE(ic_revmap_create(&m->options, &m->map) == IC_OK);
    m->faulty.forbidden = true;
    m->ticket = ic_revmap_begin_fill(m->map);
    start_scans(m, 0);
}

/* From this high a frame, each hook finishes whatever was left to it. */
static void end(model *m)
{
    m->ending = true;
    for (unsigned way = 0; way < 4; way++)
        invalidate(m,
                   (call){.evicts = way % 2, .hook = 1 + way / 2, .count = 1});
    for (size_t k = 0; k < m->key_count; k++)
        REQUIRE(m->records[k].owed == NOTHING);
    verify(m);
    while (advance_scans(m))
        continue;
    ic_revmap_destroy(m->map);
    REQUIRE(m->faulty.live_blocks == 0);
}

void revmap_model_run(choices *source)
{
    static const size_t key_sizes[] = {8, 8, 8, 8, 8, 1, 3, 4, 7, 12, 16, 23};
    static const size_t payload_sizes[] = {0, 13, 32, 9000};
    static const size_t counts[] = {3, 14, 40, MAX_KEYS};
    model *m = calloc(1, sizeof *m);

    REQUIRE(m != NULL);
    m->source = source;
    m->options.key_size = key_sizes[choose_below(source, 12)];
    m->options.payload_size = payload_sizes[choose_below(source, 4)];
    m->options.seed = choose_below(source, 4) == 3 ? choose_u64(source) : 0;
    m->options.history = (size_t)1 << choose_below(source, 8);
    m->dives = choose_below(source, 4) == 3;
    m->throws = choose_bool(source);
    m->colliding = choose_below(source, 3) == 2;
    m->key_count = counts[choose_below(source, 4)];
    m->value_count = counts[choose_below(source, 4)];
    begin(m);
    while (choices_left(source)) {
        take_step(m);
        verify(m);
    }
    end(m);
    free(m);
}

static void take_scripted_step(model *m, unsigned step)
{
    size_t k = step % SCRIPT_KEYS;
    call c = {.count = 1, .values = {spell_value(m, step % 2)}};

    if (step < 3 * SCRIPT_KEYS) {
        binding binding = step < SCRIPT_KEYS ? NEGATIVE : VALUED;
        uint64_t value = spell_value(m, step / SCRIPT_KEYS % 2);

        (m->records[k].binding == ABSENT ? insert : rebind)(m, k, binding,
                                                            value);
    } else if (step < 4 * SCRIPT_KEYS) {
        rebind(m, k, ABSENT, 0);
    } else if (step < 16) {
        c.evicts = step < 14;
        c.everything = step == 15;
        c.count = !c.everything;
        invalidate(m, c);
    } else if (step == 16) {
        rebind(m, SCRIPT_KEYS, ABSENT, 0);
    } else {
        resize(m, 0);
    }
}

void revmap_model_run_script(const uint8_t *steps, size_t length,
                             size_t ballast)
{
    static model m; /* too large to clear whole each time */

    memset(&m, 0, offsetof(model, calls));
    memset(&m.call_count, 0, sizeof m - offsetof(model, call_count));
    m.colliding = true;
    m.key_count = SCRIPT_KEYS + ballast + 1;
    m.options = (ic_revmap_options){.key_size = sizeof(uint64_t), .history = 2};
    begin(&m);
    for (size_t k = SCRIPT_KEYS; k < SCRIPT_KEYS + ballast; k++)
        insert(&m, k, VALUED, spell_value(&m, k));
    start_scans(&m, spell_value(&m, 0));
    for (size_t i = 0; i < length; i++)
        take_scripted_step(&m, steps[i]);
    end(&m);
}
