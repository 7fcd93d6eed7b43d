#include "heap/heap_model.h"

#include <limits.h>
#include <stdlib.h>

#include "heap/heap_internal.h"
#include "support/faulty_allocator.h"
#include "support/require.h"

/* Enough to overflow the waiting buffer, and for four levels at any arity. */
#define MOST_ENTRIES 320
#define KEPT_STALE_HANDLES 16
#define LARGEST_BUILD 40
#define WEIGHTS 64

typedef struct model {
    choices *source;
    faulty_allocator faulty;
    ic_heap_options options;
    ic_heap *heap;
    size_t reserved;

    ic_heap_entry entries[MOST_ENTRIES];
    size_t count;
    ic_heap_handle stale[KEPT_STALE_HANDLES];
    size_t departures;
    bool serial_wrapped;

    /* What the entries' data point to; a comparator looks at these first. */
    uint8_t weights[WEIGHTS];
} model;

/* An entry to operate on, which may not exist. */
typedef struct target {
    ic_heap_entry *entry; /* NULL if it does not */
    bool by_key;
    uint64_t name; /* the key or the handle */
    ic_status refusal;
} target;

static int compare_priorities(uint64_t a, uint64_t b)
{
    return a < b ? INT_MIN : a > b ? INT_MAX : 0;
}

static int compare_weights(void *context, const ic_heap_entry *a,
                           const ic_heap_entry *b)
{
    const model *m = context;
    int order = *(const uint8_t *)a->data - *(const uint8_t *)b->data;

    REQUIRE(m->options.compare == compare_weights);
    return order != 0 ? order : compare_priorities(a->priority, b->priority);
}

static bool is_better(model *m, const ic_heap_entry *a, const ic_heap_entry *b)
{
    int order = m->options.compare != NULL
                    ? compare_weights(m, a, b)
                    : compare_priorities(a->priority, b->priority);

    return m->options.order == IC_HEAP_LARGEST_FIRST ? order > 0 : order < 0;
}

static ic_heap_entry *with_handle(model *m, ic_heap_handle handle)
{
    for (size_t i = 0; i < m->count; i++)
        if (m->entries[i].handle == handle)
            return &m->entries[i];
    return NULL;
}

static ic_heap_entry *with_key(ic_heap_entry *entries, size_t count,
                               uint64_t key)
{
    for (size_t i = 0; i < count; i++)
        if (entries[i].key == key)
            return &entries[i];
    return NULL;
}

static void require_same(const ic_heap_entry *a, const ic_heap_entry *b)
{
    REQUIRE(a != NULL && b != NULL);
    REQUIRE(a->handle == b->handle && a->key == b->key);
    REQUIRE(a->priority == b->priority && a->data == b->data);
}

static void remember(model *m, ic_heap_entry entry)
{
    REQUIRE(entry.handle != 0 && with_handle(m, entry.handle) == NULL);
    if (!m->options.keyed)
        entry.key = 0;
    m->entries[m->count++] = entry;
}

static void forget(model *m, ic_heap_entry *entry)
{
    m->stale[m->departures++ % KEPT_STALE_HANDLES] = entry->handle;
    *entry = m->entries[--m->count];
}

/* Small numbers give ties and repeated keys; the rest give the extremes. */
static uint64_t choose_number(model *m)
{
    return choose_bool(m->source) ? choose_below(m->source, 256)
                                  : choose_u64(m->source);
}

static void *choose_data(model *m)
{
    return &m->weights[choose_below(m->source, WEIGHTS)];
}

static ic_heap_entry choose_entry(model *m)
{
    ic_heap_entry entry = {0};

    entry.key = choose_number(m);
    entry.priority = choose_number(m);
    entry.data = choose_data(m);
    return entry;
}

static target choose_target(model *m)
{
    target t = {.by_key = choose_bool(m->source), .refusal = IC_STALE};

    if (m->count != 0 && choose_below(m->source, 8) != 0) {
        const ic_heap_entry *live =
            &m->entries[choose_below(m->source, m->count)];

        t.by_key = t.by_key && m->options.keyed;
        t.name = t.by_key ? live->key : live->handle;
    } else if (!t.by_key && choose_bool(m->source)) {
        t.name = m->stale[choose_below(m->source, KEPT_STALE_HANDLES)];
        REQUIRE(m->serial_wrapped || with_handle(m, t.name) == NULL);
    } else {
        t.name = choose_number(m);
    }

    if (!t.by_key) {
        t.entry = with_handle(m, t.name);
    } else if (m->options.keyed) {
        t.entry = with_key(m->entries, m->count, t.name);
        t.refusal = IC_NOT_FOUND;
    } else {
        t.refusal = IC_INVALID;
    }
    return t;
}

/* Require the status that suits the target, and say whether it exists. */
static bool found(const target *t, ic_status status)
{
    REQUIRE(status == (t->entry != NULL ? IC_OK : t->refusal));
    return t->entry != NULL;
}

/* Open the allocator for one call, perhaps to fail. */
static void allow_allocation(model *m)
{
    m->faulty.forbidden = false;
    m->faulty.failures = 0;
    m->faulty.fail_at =
        choose_below(m->source, 4) == 0 ? m->faulty.requests + 1 : 0;
    m->faulty.throws = choose_bool(m->source);
}

/* Require `expected`, unless the allocator failed; true on success. */
static bool succeeded(const model *m, ic_status status, ic_status expected)
{
    REQUIRE(status == (m->faulty.failures != 0 ? IC_NO_MEMORY : expected));
    return status == IC_OK;
}

static void insert_entry(model *m, ic_heap_entry entry, bool by_key)
{
    ic_status expected = IC_OK;
    ic_status status;

    if (m->count == MOST_ENTRIES)
        return;
    if (by_key != m->options.keyed)
        expected = IC_INVALID;
    else if (by_key && with_key(m->entries, m->count, entry.key) != NULL)
        expected = IC_EXISTS;
    m->faulty.forbidden = expected != IC_OK || m->count < m->reserved;
    status = by_key ? ic_heap_insert_by_key(m->heap, entry.key, entry.priority,
                                            entry.data, &entry.handle)
                    : ic_heap_insert(m->heap, entry.priority, entry.data,
                                     &entry.handle);
    if (succeeded(m, status, expected))
        remember(m, entry);
    else
        REQUIRE(entry.handle == 0);
}

static void do_insert(model *m)
{
    bool wrong_call = choose_below(m->source, 32) == 1;

    allow_allocation(m);
    insert_entry(m, choose_entry(m), m->options.keyed != wrong_call);
}

static void do_upsert(model *m)
{
    ic_heap_entry entry = choose_entry(m);
    ic_heap_entry *present;
    ic_status status;

    if (m->count == MOST_ENTRIES)
        return;
    if (m->count != 0 && choose_bool(m->source))
        entry.key = m->entries[choose_below(m->source, m->count)].key;
    present = with_key(m->entries, m->count, entry.key);
    allow_allocation(m);
    m->faulty.forbidden =
        !m->options.keyed || present != NULL || m->count < m->reserved;
    status = ic_heap_upsert_by_key(m->heap, entry.key, entry.priority,
                                   entry.data, &entry.handle);
    if (!succeeded(m, status, m->options.keyed ? IC_OK : IC_INVALID)) {
        REQUIRE(entry.handle == 0);
    } else if (present != NULL) {
        REQUIRE(entry.handle == present->handle);
        *present = entry;
    } else {
        remember(m, entry);
    }
}

static void do_insert_many(model *m)
{
    uint64_t count = choose_below(m->source, IC_HEAP_LONGEST_TAIL + 32);
    ic_heap_entry entry = choose_entry(m);

    allow_allocation(m);
    for (; count != 0 && m->faulty.failures == 0; count--) {
        entry.key++;
        entry.priority = entry.priority * 0x9e3779b9 + count;
        insert_entry(m, entry, m->options.keyed);
    }
}

static void do_build(model *m)
{
    ic_heap_entry entries[LARGEST_BUILD];
    size_t count = (size_t)choose_below(m->source, LARGEST_BUILD + 1);
    ic_status expected = IC_OK;
    bool built;

    if (m->count + count > MOST_ENTRIES)
        return;
    for (size_t i = 0; i < count; i++) {
        entries[i] = choose_entry(m);

        /* Keys chosen one by one nearly always clash. */
        if (count % 2 == 0 && i != 0)
            entries[i].key = entries[0].key + i;
        if (m->options.keyed &&
            (with_key(m->entries, m->count, entries[i].key) != NULL ||
             with_key(entries, i, entries[i].key) != NULL))
            expected = IC_EXISTS;
    }
    allow_allocation(m);
    m->faulty.forbidden = m->count + count <= m->reserved;
    built = succeeded(m, ic_heap_build(m->heap, entries, count), expected);
    for (size_t i = 0; i < count; i++) {
        if (built)
            remember(m, entries[i]);
        else
            REQUIRE(entries[i].handle == 0);
    }
}

static void do_find(model *m)
{
    target t = choose_target(m);
    ic_heap_entry entry;

    REQUIRE((t.by_key ? ic_heap_contains_by_key : ic_heap_contains)(
                m->heap, t.name) == (t.entry != NULL));
    if (found(&t, (t.by_key ? ic_heap_find_by_key
                            : ic_heap_find)(m->heap, t.name, &entry)))
        require_same(&entry, t.entry);
}

static void do_set_priority(model *m)
{
    target t = choose_target(m);
    uint64_t priority = choose_number(m);

    if (found(&t, (t.by_key ? ic_heap_set_priority_by_key
                            : ic_heap_set_priority)(m->heap, t.name, priority)))
        t.entry->priority = priority;
}

static void do_add(model *m)
{
    target t = choose_target(m);
    uint64_t amount = choose_number(m);
    ic_status status =
        (t.by_key ? ic_heap_add_by_key : ic_heap_add)(m->heap, t.name, amount);

    if (t.entry != NULL && amount > UINT64_MAX - t.entry->priority)
        REQUIRE(status == IC_OVERFLOW);
    else if (found(&t, status))
        t.entry->priority += amount;
}

static void do_subtract(model *m)
{
    target t = choose_target(m);
    uint64_t amount = choose_number(m);
    ic_status status = (t.by_key ? ic_heap_subtract_by_key
                                 : ic_heap_subtract)(m->heap, t.name, amount);

    if (t.entry != NULL && amount > t.entry->priority)
        REQUIRE(status == IC_UNDERFLOW);
    else if (found(&t, status))
        t.entry->priority -= amount;
}

/* More in a row than can be deferred. */
static void do_raise_many(model *m)
{
    for (uint64_t n = choose_below(m->source, 32); n != 0; n--)
        (m->options.order == IC_HEAP_LARGEST_FIRST ? do_add : do_subtract)(m);
}

static void do_set_data(model *m)
{
    target t = choose_target(m);
    void *data = choose_data(m);

    if (found(&t, (t.by_key ? ic_heap_set_data_by_key
                            : ic_heap_set_data)(m->heap, t.name, data)))
        t.entry->data = data;
}

static void do_remove(model *m)
{
    target t = choose_target(m);
    ic_heap_entry entry;
    ic_heap_entry *removed = choose_bool(m->source) ? &entry : NULL;

    if (!found(&t, (t.by_key ? ic_heap_remove_by_key
                             : ic_heap_remove)(m->heap, t.name, removed)))
        return;
    if (removed != NULL)
        require_same(removed, t.entry);
    forget(m, t.entry);
}

static bool accept_bits(void *context, const ic_heap_entry *entry)
{
    uint64_t bits = *(const uint64_t *)context;

    return (entry->priority & bits) == bits;
}

/* Require that `best` is a best entry of those with `bits` set, if any. */
static bool is_best(model *m, ic_status status, const ic_heap_entry *best,
                    uint64_t bits)
{
    REQUIRE(status == IC_OK || status == IC_NOT_FOUND);
    if (status == IC_OK) {
        require_same(best, with_handle(m, best->handle));
        REQUIRE(accept_bits(&bits, best));
    }
    for (size_t i = 0; i < m->count; i++)
        if (accept_bits(&bits, &m->entries[i]))
            REQUIRE(status == IC_OK && !is_better(m, &m->entries[i], best));
    return status == IC_OK;
}

/* The context of a callback, which may see no entry twice. */
typedef struct survey {
    model *m;
    uint64_t bits;
    bool seen[MOST_ENTRIES];
    size_t questions;
} survey;

static ic_heap_entry *note_question(survey *s, const ic_heap_entry *entry)
{
    ic_heap_entry *known = with_handle(s->m, entry->handle);

    require_same(entry, known);
    REQUIRE(!s->seen[known - s->m->entries]);
    s->seen[known - s->m->entries] = true;
    s->questions++;
    return known;
}

static bool ask_bits(void *context, const ic_heap_entry *entry)
{
    survey *s = context;

    return accept_bits(&s->bits, note_question(s, entry));
}

static void do_peek_if(model *m)
{
    survey s = {.m = m, .bits = choose_below(m->source, 64)};
    ic_heap_entry best;

    is_best(m, ic_heap_peek_if(m->heap, ask_bits, &s, &best), &best, s.bits);
}

static void do_remove_if(model *m)
{
    survey s = {.m = m, .bits = choose_below(m->source, 16)};
    const size_t before = m->count;
    const size_t removed = ic_heap_remove_if(m->heap, ask_bits, &s);

    for (size_t i = before; i-- != 0;)
        if (accept_bits(&s.bits, &m->entries[i]))
            forget(m, &m->entries[i]);
    REQUIRE(s.questions == before && removed == before - m->count);
}

static uint64_t scramble_priority(void *context, const ic_heap_entry *entry)
{
    survey *s = context;

    return note_question(s, entry)->priority = entry->priority * s->bits;
}

static void do_reorder(model *m)
{
    survey s = {.m = m, .bits = choose_number(m)};
    const bool new_priorities = choose_bool(m->source);

    for (size_t i = 0; i < WEIGHTS; i++)
        m->weights[i] = (uint8_t)((i + s.bits) % 7);
    ic_heap_reorder(m->heap, new_priorities ? scramble_priority : NULL, &s);
    REQUIRE(s.questions == (new_priorities ? m->count : 0));
}

static void do_peek(model *m)
{
    ic_heap_entry best;

    is_best(m, ic_heap_peek(m->heap, &best), &best, 0);
}

static void do_pop(model *m)
{
    ic_heap_entry peeked;
    ic_heap_entry popped;
    bool peeks = choose_bool(m->source) &&
                 is_best(m, ic_heap_peek(m->heap, &peeked), &peeked, 0);

    if (!is_best(m, ic_heap_pop(m->heap, &popped), &popped, 0))
        return;
    if (peeks)
        require_same(&peeked, &popped);
    forget(m, with_handle(m, popped.handle));
}

static void do_pop_many(model *m)
{
    for (uint64_t n = choose_below(m->source, m->count + 1); n != 0; n--)
        do_pop(m);
}

static void do_visit(model *m)
{
    survey s = {.m = m};
    ic_heap_entry entry;

    for (size_t i = 0; i < m->count; i++) {
        REQUIRE(ic_heap_at(m->heap, i, &entry) == IC_OK);
        note_question(&s, &entry);
    }
    REQUIRE(ic_heap_at(m->heap, m->count, &entry) == IC_NOT_FOUND);
}

static void do_reserve(model *m)
{
    size_t count = (size_t)choose_below(m->source, MOST_ENTRIES);

    allow_allocation(m);
    if (succeeded(m, ic_heap_reserve(m->heap, count), IC_OK) &&
        count > m->reserved)
        m->reserved = count;
}

static void do_shrink(model *m)
{
    allow_allocation(m);
    if (!succeeded(m, ic_heap_shrink(m->heap), IC_OK))
        return;
    m->reserved = 0;
    REQUIRE(ic_heap_get_stats(m->heap).capacity == m->count);
}

static void do_clear(model *m)
{
    ic_heap_clear(m->heap);
    while (m->count != 0)
        forget(m, &m->entries[0]);
}

/* Stand in for the billions of insertions that make the serial wrap. */
static void do_wrap_serial(model *m)
{
    m->heap->serial = 0 - choose_below(m->source, 4) * IC_HEAP_SERIAL_STEP;
    m->serial_wrapped = true;
}

static void do_rare_thing(model *m)
{
    static void (*const operations[])(model *) = {
        do_build,    do_build,      do_insert_many, do_pop_many,
        do_pop_many, do_shrink,     do_shrink,      do_reserve,
        do_visit,    do_clear,      do_wrap_serial, do_remove_if,
        do_reorder,  do_raise_many, do_insert_many};

    operations[choose_below(m->source,
                            sizeof operations / sizeof operations[0])](m);
}

static void step(model *m)
{
    static void (*const operations[])(model *) = {
        do_insert,   do_insert,   do_insert,     do_find,  do_set_priority,
        do_add,      do_subtract, do_remove,     do_pop,   do_peek,
        do_set_data, do_peek_if,  do_rare_thing, do_upsert};

    m->faulty.forbidden = true;
    if (setjmp(m->faulty.landing) == 0)
        operations[choose_below(m->source,
                                sizeof operations / sizeof operations[0])](m);
    m->faulty.forbidden = true;
    REQUIRE_SOUND(ic_heap_check(m->heap));
    REQUIRE(ic_heap_count(m->heap) == m->count);
    REQUIRE(ic_heap_get_stats(m->heap).bytes == m->faulty.live_bytes);
}

void heap_model_run(choices *source)
{
    static const unsigned arities[] = {0, 2, 4, 8};
    model *m = calloc(1, sizeof *m);

    REQUIRE(m != NULL);
    m->source = source;
    for (size_t i = 0; i < WEIGHTS; i++)
        m->weights[i] = (uint8_t)(i % 7);
    m->options.allocator = faulty_interface(&m->faulty);
    m->options.arity = arities[choose_below(source, 4)];
    m->options.order =
        choose_bool(source) ? IC_HEAP_SMALLEST_FIRST : IC_HEAP_LARGEST_FIRST;
    m->options.keyed = choose_bool(source);
    m->options.seed = choose_u64(source);
    m->options.compare = choose_below(source, 4) == 1 ? compare_weights : NULL;
    m->options.compare_context = m;
    REQUIRE(ic_heap_create(&m->options, &m->heap) == IC_OK);

    while (choices_left(source))
        step(m);
    m->faulty.forbidden = true;
    do_visit(m);
    while (m->count != 0)
        do_pop(m);
    ic_heap_destroy(m->heap);
    REQUIRE(m->faulty.live_blocks == 0);
    free(m);
}
