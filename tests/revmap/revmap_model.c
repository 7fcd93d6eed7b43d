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
#define MAX_DEPTH 3
#define SCRIPT_KEYS 3

typedef enum binding {
    ABSENT,
    UNBOUND,
    NEGATIVE,
    VALUED
} binding;

typedef struct record {
    binding binding;
    bool valid;
    bool deferred;
    bool marked_later; /* and owed a hook by any marking */
    bool eviction_hook_ran;
    bool scan_owes; /* the scan of everything must still return it */
    bool scan_met;
    unsigned stale_hook_from; /* the number of the call that owes one, or 0 */
    uint64_t value;
    uint64_t bound_at;
    ic_revmap_entry *entry;
} record;

typedef struct model {
    choices *source;
    faulty_allocator faulty;
    ic_revmap_options options;
    ic_revmap *map;
    bool colliding;
    size_t key_count;
    size_t value_count;
    size_t count;
    size_t reserved;
    uint64_t clock;
    unsigned depth;
    unsigned calls;

    ic_revmap_ticket ticket;
    bool ticket_is_void; /* for `filled_value` */
    size_t news;         /* values invalidated since it was taken */
    uint64_t filled_value;
    ic_revmap_cursor whole_scan;
    ic_revmap_cursor value_scan;
    uint64_t scanned_value;
    uint64_t scan_below; /* the value scan returns only earlier bindings */
    record records[MAX_KEYS];
} model;

/* One invalidation under way. */
typedef struct call {
    model *model;
    unsigned number;
    bool evicts;
    bool everything;
    bool hooked;
    size_t count;
    uint64_t values[MAX_BATCH];
    uint64_t began_at;
    size_t expected;
    jmp_buf landing;
} call;

static void take_step(model *m);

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
    *r = (record){.binding = ABSENT};
}

static void bind(model *m, record *r, binding binding, uint64_t value)
{
    r->binding = binding;
    r->value = binding == VALUED ? value : 0;
    r->valid = binding != UNBOUND;
    r->deferred = r->marked_later = r->eviction_hook_ran = false;
    r->stale_hook_from = 0;
    r->bound_at = ++m->clock;
}

static void require_payload(const model *m, const record *r, size_t byte)
{
    const unsigned char *payload = ic_revmap_payload(m->map, r->entry);
    size_t size = m->options.payload_size;

    REQUIRE((uintptr_t)payload % 8 == 0);
    REQUIRE(size == 0 || (payload[0] == byte && payload[size - 1] == byte));
}

static void verify(model *m)
{
    REQUIRE_SOUND(ic_revmap_check(m->map));
    REQUIRE(ic_revmap_count(m->map) == m->count);
    REQUIRE(ic_revmap_get_stats(m->map).bytes == m->faulty.live_bytes);
    REQUIRE(ic_revmap_confirm_fill(m->map, m->ticket) ==
            (m->ticket_is_void || m->news > 0 ? IC_STALE : IC_OK));
    REQUIRE(ic_revmap_confirm_fill_value(m->map, m->ticket, m->filled_value) ==
            (m->ticket_is_void || m->news > 64 ? IC_STALE : IC_OK));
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
        REQUIRE(ic_revmap_is_evicting(r->entry) == r->eviction_hook_ran);
        require_payload(m, r, k + 1);
    }
}

static void insert(model *m, size_t k, binding binding, uint64_t value)
{
    record *r = &m->records[k];
    size_t failures = m->faulty.failures;
    ic_revmap_entry *entry = NULL;
    key_buffer buffer;
    const void *key = spell_key(m, k, &buffer);
    ic_status status;

    m->faulty.forbidden = r->binding != ABSENT || m->count < m->reserved ||
                          m->count < ic_revmap_get_stats(m->map).capacity;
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
        r->entry = entry;
        bind(m, r, binding, value);
        m->count++;
        require_payload(m, r, 0);
        memset(ic_revmap_payload(m->map, entry), (int)k + 1,
               m->options.payload_size);
    }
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
    if (binding == ABSENT)
        forget(m, r);
    else if (status == IC_OK)
        bind(m, r, binding, value);
}

static void hear_news(model *m, uint64_t value)
{
    m->news++;
    m->ticket_is_void |= value == m->filled_value;
}

static void mark_key_stale(model *m, size_t k)
{
    record *r = &m->records[k];
    key_buffer buffer;

    REQUIRE(ic_revmap_mark_key_stale(m->map, spell_key(m, k, &buffer)) ==
            r->valid);
    r->valid = false;
    m->ticket_is_void = true;
}

static void evict_later(model *m, uint64_t value)
{
    size_t deferred = 0;

    hear_news(m, value);
    for (size_t k = 0; k < m->key_count; k++) {
        record *r = &m->records[k];

        if (r->binding == NEGATIVE)
            r->valid = false;
        if (r->binding != VALUED || r->value != value || r->deferred)
            continue;
        r->valid = r->marked_later = false;
        r->deferred = true;
        r->stale_hook_from = 0;
        r->bound_at = ++m->clock;
        deferred++;
    }
    REQUIRE(ic_revmap_evict_later(m->map, value) == deferred);
}

static bool matches(const call *c, const record *r)
{
    if (r->deferred)
        return c->evicts && (c->everything || c->count > 0);
    if (r->binding < NEGATIVE || r->bound_at > c->began_at)
        return false;
    for (size_t i = 0; i < c->count; i++) {
        if (r->binding == NEGATIVE || r->value == c->values[i])
            return true;
    }
    return c->everything;
}

static void mark_stale_later(model *m, uint64_t value)
{
    call c = {.count = 1, .values = {value}, .began_at = m->clock};

    hear_news(m, value);
    for (size_t k = 0; k < m->key_count; k++) {
        record *r = &m->records[k];

        if (r->valid && matches(&c, r)) {
            r->valid = false;
            r->marked_later = true;
            c.expected++;
        }
    }
    REQUIRE(ic_revmap_mark_stale_later(m->map, value) == c.expected);
}

/* Matches that need no hook go at a time of the map's choosing. */
static void notice_silent_evictions(call *c)
{
    model *m = c->model;

    for (size_t k = 0; k < m->key_count; k++) {
        record *r = &m->records[k];
        key_buffer buffer;

        if (matches(c, r) && (r->eviction_hook_ran || !c->hooked) &&
            ic_revmap_find_any(m->map, spell_key(m, k, &buffer)) == NULL) {
            forget(m, r);
            c->expected++;
        }
    }
}

static void hook(void *context, ic_revmap_entry *entry)
{
    call *c = context;
    model *m = c->model;
    record *r = record_of(m, entry);
    uint64_t bound_at = r->bound_at;
    uint64_t choice = choose_below(m->source, 16);

    REQUIRE(ic_revmap_is_evicting(entry) == c->evicts);
    if (c->evicts) {
        REQUIRE(matches(c, r));
        notice_silent_evictions(c);
        REQUIRE(!r->eviction_hook_ran);
        r->eviction_hook_ran = true;
    } else if (r->marked_later) {
        r->marked_later = false;
    } else {
        REQUIRE(matches(c, r) && r->stale_hook_from == c->number);
        r->stale_hook_from = 0;
    }
    verify(m);

    if (choice == 15)
        longjmp(c->landing, 1);
    if (choice == 8)
        mark_stale_later(m, choose_value(m));
    if (choice == 9)
        evict_later(m, choose_value(m));
    if (choice >= 13)
        rebind(m, (size_t)(r - m->records), choice == 13 ? ABSENT : VALUED,
               r->value);
    if (choice >= 10 && m->depth < MAX_DEPTH) {
        m->depth++;
        take_step(m);
        take_step(m);
        m->depth--;
    }
    if (c->evicts && r->bound_at == bound_at) {
        forget(m, r);
        c->expected++;
    }
}

static size_t call_map(call *c)
{
    ic_revmap *map = c->model->map;
    ic_revmap_hook chosen = c->hooked ? hook : NULL;

    if (c->everything && c->evicts)
        return ic_revmap_evict_all(map, chosen, c);
    if (c->everything) {
        ic_revmap_mark_all_stale(map);
        return c->expected;
    }
    if (c->count == 1)
        return c->evicts ? ic_revmap_evict(map, c->values[0], chosen, c)
                         : ic_revmap_mark_stale(map, c->values[0], chosen, c);
    return c->evicts
               ? ic_revmap_evict_batch(map, c->values, c->count, chosen, c)
               : ic_revmap_mark_stale_batch(map, c->values, c->count, chosen,
                                            c);
}

/* False if a hook threw. */
static bool finishes(call *c, size_t *result)
{
    if (setjmp(c->landing) != 0)
        return false;
    *result = call_map(c);
    return true;
}

static void invalidate(call *c)
{
    model *m = c->model;
    size_t result;

    c->began_at = m->clock;
    c->number = ++m->calls;
    m->ticket_is_void |= c->everything;
    for (size_t i = 0; i < c->count; i++)
        hear_news(m, c->values[i]);
    for (size_t k = 0; k < m->key_count; k++) {
        record *r = &m->records[k];

        if (!r->valid || !matches(c, r))
            continue;
        r->valid = false;
        c->expected += !c->evicts;
        if (c->hooked && !c->evicts && !c->everything)
            r->stale_hook_from = c->number;
    }
    if (!finishes(c, &result))
        return;

    if (c->evicts)
        notice_silent_evictions(c);
    REQUIRE(result == c->expected);
    for (size_t k = 0; k < m->key_count; k++) {
        const record *r = &m->records[k];

        if (c->hooked && !c->evicts && !c->everything && result > 0)
            REQUIRE(!r->marked_later || r->eviction_hook_ran);
        if (!matches(c, r))
            continue;
        REQUIRE(!c->evicts);
        REQUIRE(r->stale_hook_from != c->number || r->eviction_hook_ran);
    }
}

static void invalidate_any(model *m)
{
    uint64_t scope = choose_below(m->source, 16);
    call c = {.model = m, .count = 1};

    c.evicts = choose_bool(m->source);
    c.hooked = choose_bool(m->source);
    c.everything = scope == 15;
    if (scope >= 11)
        c.count = choose_below(m->source, scope == 11 ? MAX_BATCH + 1 : 4);
    for (size_t i = 0; i < c.count; i++)
        c.values[i] = choose_value(m);
    invalidate(&c);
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
        if (r->binding == VALUED && !r->deferred &&
            r->value == m->scanned_value && r->bound_at < m->scan_below &&
            r->bound_at > due.bound_at)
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
    size_t k = choose_below(m->source, m->key_count);

    if (choice == 0) {
        resize(m, choose_bool(m->source) ? 0 : 2 * k);
    } else if (choice == 1) {
        for (; k < m->key_count; k++)
            insert(m, k, VALUED, spell_value(m, k % m->value_count));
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
        size_t k = choose_below(m->source, m->key_count);

        rebind(m, k, choice < 15 ? (binding)(choice - 11) : VALUED,
               choose_value(m));
    } else if (choice < 24) {
        invalidate_any(m);
    } else if (choice < 28) {
        if (!advance_scans(m) || choose_below(m->source, 16) == 15)
            start_scans(m, choose_value(m));
    } else if (choice < 30) {
        m->ticket = ic_revmap_begin_fill(m->map);
        m->ticket_is_void = false;
        m->news = 0;
        m->filled_value = choose_value(m);
    } else if (choice == 30) {
        m->faulty.fail_at = m->faulty.requests + choose_below(m->source, 4);
        m->faulty.throws = choose_bool(m->source);
    } else if (choice == 32) {
        evict_later(m, choose_value(m));
    } else if (choice == 33) {
        mark_stale_later(m, choose_value(m));
    } else if (choice > 33) {
        mark_key_stale(m, choose_below(m->source, m->key_count));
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

static void end(model *m)
{
    verify(m);
    while (advance_scans(m))
        continue;
    ic_revmap_destroy(m->map);
    REQUIRE(m->faulty.live_blocks == 0);
}

void revmap_model_run(choices *source)
{
    static const size_t key_sizes[] = {8, 8, 8, 8, 8, 1, 3, 4, 7, 12, 16, 23};
    static const size_t payload_sizes[] = {0, 0, 13, 9000};
    static const size_t counts[] = {3, 14, 40, MAX_KEYS};
    model *m = calloc(1, sizeof *m);

    REQUIRE(m != NULL);
    m->source = source;
    m->options.key_size = key_sizes[choose_below(source, 12)];
    m->options.payload_size = payload_sizes[choose_below(source, 4)];
    m->options.seed = choose_below(source, 4) == 3 ? choose_u64(source) : 0;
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
    call c = {.model = m, .count = 1, .values = {spell_value(m, step % 2)}};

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
        invalidate(&c);
    } else if (step == 16) {
        rebind(m, SCRIPT_KEYS, ABSENT, 0);
    } else {
        resize(m, 0);
    }
}

void revmap_model_run_script(const uint8_t *steps, size_t length,
                             size_t ballast)
{
    model m = {.colliding = true, .key_count = SCRIPT_KEYS + ballast + 1};

    m.options.key_size = sizeof(uint64_t);
    begin(&m);
    for (size_t k = SCRIPT_KEYS; k < SCRIPT_KEYS + ballast; k++)
        insert(&m, k, VALUED, spell_value(&m, k));
    start_scans(&m, spell_value(&m, 0));
    for (size_t i = 0; i < length; i++)
        take_scripted_step(&m, steps[i]);
    end(&m);
}
