/*
 * Two batches, each beside a batch_list. Each handler checks that its message
 * is the one due, and then performs operations of its own, or throws.
 */
#include "batch/batch_model.h"

#include <stdlib.h>

#include "batch/batch_list.h"
#include "support/faulty_allocator.h"
#include "support/require.h"

#define KINDS 4
#define MAX_NESTING 4
#define MAX_BURST 80

typedef struct subject {
    ic_batch *batch;
    batch_list list;
    ic_batch_kind kinds[KINDS];
    ic_batch_mark last_mark;
    size_t reserved;
} subject;

/* One run, visit or rollback under way. */
typedef struct pass {
    struct world *world;
    subject *subject;
    ic_batch_mark mark;
    bool running;
    ic_batch_selection selection;
    uint64_t start;
    uint64_t end;
    uint64_t next_rank;
    bool had_reset;
    jmp_buf landing;
} pass;

typedef struct world {
    choices *source;
    faulty_allocator faulty;
    subject subjects[2];
    pass passes[MAX_NESTING];
    size_t nesting;
} world;

typedef enum due {
    NOTHING,
    RESET,
    MESSAGE
} due;

static void operate(world *w);

static due next_to_run(batch_list *list, ic_batch_mark mark,
                       ic_message *message)
{
    batch_item *item;
    size_t level;

    if (!batch_list_find_mark(list, mark, &level))
        return NOTHING;
    if (list->reset_pending) {
        list->reset_pending = false;
        list->reset_run = true;
        return RESET;
    }
    item = batch_list_first(list, IC_BATCH_PENDING, 0, list->marks[level].start,
                            UINT64_MAX);
    if (item == NULL)
        return NOTHING;
    item->run = true;
    *message = item->message;
    return MESSAGE;
}

static due next_due(pass *p, ic_message *message)
{
    batch_list *list = &p->subject->list;
    batch_item *item;

    if (p->running)
        return next_to_run(list, p->mark, message);
    item = batch_list_first(list, p->selection, p->next_rank, p->start, p->end);
    if (item != NULL) {
        p->next_rank = batch_list_rank(list, item) + 1;
        *message = item->message;
        return MESSAGE;
    }
    if (p->had_reset ||
        !((list->reset_pending && p->selection != IC_BATCH_ALREADY_RUN) ||
          (list->reset_run && p->selection != IC_BATCH_PENDING) ||
          (list->overflowed && p->selection == IC_BATCH_ALL)))
        return NOTHING;
    p->had_reset = true;
    return RESET;
}

static void handle(void *context, const ic_message *message)
{
    pass *p = context;
    world *w = p->world;
    ic_message expected = {0};
    uint64_t choice = choose_below(w->source, 64);

    REQUIRE(next_due(p, &expected) == (message != NULL ? MESSAGE : RESET));
    if (choice == 1)
        longjmp(w->passes[choose_below(w->source, w->nesting)].landing, 1);
    for (; choice > 60; choice--)
        operate(w);
    REQUIRE(message == NULL || same_message(message, &expected));
}

static void require_finished(pass *p)
{
    ic_message message;

    REQUIRE(next_due(p, &message) == NOTHING);
}

/* Usually an open mark, and sometimes one that is stale or was never set. */
static ic_batch_mark choose_mark(world *w, const subject *s)
{
    uint64_t level = choose_below(w->source, s->list.innermost + 3);

    if (level == 0)
        return choose_below(w->source, s->last_mark + 2);
    return s->list.marks[level > s->list.innermost ? s->list.innermost : level]
        .mark;
}

static void take(pass *p)
{
    ic_batch_portion portion;
    ic_status status = ic_batch_take(p->subject->batch, p->mark, &portion);
    ic_message expected = {0};

    p->running = true;
    REQUIRE(status == IC_OK || status == IC_NOT_FOUND);
    if (status == IC_OK) {
        REQUIRE(portion.reset == (portion.count == 0));
        if (portion.reset)
            REQUIRE(next_due(p, &expected) == RESET);
        for (size_t i = 0; i < portion.count; i++) {
            REQUIRE(next_due(p, &expected) == MESSAGE);
            REQUIRE(same_message(&portion.messages[i], &expected));
        }
        if (portion.count == IC_BATCH_PORTION_LENGTH)
            return;
    }
    require_finished(p);
}

static void roll_back(pass *p, size_t level, ic_batch_handler handler)
{
    batch_list *list = &p->subject->list;

    p->selection = IC_BATCH_ALREADY_RUN;
    list->innermost = level;
    if (level == 0)
        list->reset_pending = false;
    batch_list_discard(list, IC_BATCH_PENDING, p->start, p->end);
    REQUIRE(ic_batch_rollback(p->subject->batch, p->mark, handler, p) == IC_OK);
    if (handler != NULL)
        require_finished(p);
    batch_list_discard(list, IC_BATCH_ALL, p->start, p->end);
    if (batch_list_find_mark(list, p->mark, &level))
        batch_list_close_marks(list, level);
    if (p->mark == IC_BATCH_START && list->arrivals == p->end)
        batch_list_clear(list);
}

static void require_stale(ic_batch *batch, ic_batch_mark mark)
{
    ic_batch_portion portion;

    REQUIRE(ic_batch_run(batch, mark, handle, NULL) == IC_STALE);
    REQUIRE(ic_batch_take(batch, mark, &portion) == IC_STALE);
    REQUIRE(ic_batch_visit(batch, mark, IC_BATCH_ALL, handle, NULL) ==
            IC_STALE);
    REQUIRE(ic_batch_rollback(batch, mark, handle, NULL) == IC_STALE);
    REQUIRE(ic_batch_merge_mark(batch, mark) == IC_STALE);
}

static void use_mark(world *w, pass *p)
{
    ic_batch *batch = p->subject->batch;
    batch_list *list = &p->subject->list;
    uint64_t choice = choose_below(w->source, 16);
    size_t level;

    if (!batch_list_find_mark(list, p->mark, &level)) {
        require_stale(batch, p->mark);
        return;
    }
    p->start = list->marks[level].start;
    p->end = list->arrivals;
    if (choice < 5) {
        p->running = true;
        REQUIRE(ic_batch_run(batch, p->mark, handle, p) == IC_OK);
        require_finished(p);
    } else if (choice < 7) {
        take(p);
    } else if (choice < 10) {
        p->selection = (ic_batch_selection)(choice - 7);
        REQUIRE(ic_batch_visit(batch, p->mark, p->selection, handle, p) ==
                IC_OK);
        require_finished(p);
    } else if (choice < 13) {
        REQUIRE(ic_batch_merge_mark(batch, p->mark) == IC_OK);
        batch_list_close_marks(list, level);
    } else {
        roll_back(p, level, choice < 15 ? handle : NULL);
    }
}

static void start_pass(world *w, subject *s)
{
    const size_t nesting = w->nesting;

    if (nesting == MAX_NESTING)
        return;
    w->passes[w->nesting++] =
        (pass){.world = w, .subject = s, .mark = choose_mark(w, s)};
    if (setjmp(w->passes[nesting].landing) == 0)
        use_mark(w, &w->passes[nesting]);
    w->nesting = nesting;
}

/* Values 0 and all-ones are among the few, as wildcards need to be. */
static uint64_t small_value(uint64_t bits)
{
    return bits % 4 - 1;
}

static ic_status add(world *w, subject *s)
{
    uint64_t bits = choose_below(w->source, 256);
    uint64_t burst = bits % 8 == 7 ? choose_below(w->source, MAX_BURST) : 1;
    ic_status status = IC_OK;

    for (uint64_t i = 0;
         i < burst && status == IC_OK && s->list.count < BATCH_LIST_ITEMS;
         i++) {
        ic_message message = {.kind = (uint16_t)(bits % KINDS),
                              .id = (bits >> 2) % 8 == 0,
                              .database = (uint32_t)(bits >> 5) % 2,
                              .value = small_value(bits >> 6) + i};

        w->faulty.forbidden = s->list.count < s->reserved;
        status = ic_batch_add(s->batch, message);
        if (status == IC_OK)
            batch_list_add(&s->list, message);
        bits = bits * 5 + 1;
    }
    return status;
}

static ic_status merge(world *w, subject *s)
{
    const subject *source = &w->subjects[s == w->subjects];
    ic_status status;

    if (s->list.count + source->list.count > BATCH_LIST_ITEMS)
        return IC_OK;
    w->faulty.forbidden = s->list.count + source->list.count <= s->reserved;
    status = ic_batch_merge(s->batch, source->batch);
    if (status != IC_OK)
        return status;
    if (source->list.overflowed)
        batch_list_overflow(&s->list);
    for (size_t i = 0; i < source->list.count; i++)
        batch_list_add(&s->list, source->list.items[i].message);
    return IC_OK;
}

static ic_status set_mark(world *w, subject *s)
{
    batch_list *list = &s->list;
    ic_batch_mark mark;
    ic_status status;

    if (list->innermost + 1 == BATCH_LIST_MARKS)
        return IC_OK;
    w->faulty.forbidden = list->innermost < 3;
    status = ic_batch_set_mark(s->batch, &mark);
    if (status != IC_OK)
        return status;
    REQUIRE(mark > s->last_mark);
    s->last_mark = mark;
    list->marks[++list->innermost].mark = mark;
    list->marks[list->innermost].start = list->arrivals;
    list->boundary = list->arrivals;
    return IC_OK;
}

static ic_status reserve(world *w, subject *s)
{
    size_t count = choose_below(w->source, 128);
    ic_status status = ic_batch_reserve(s->batch, count);

    if (status == IC_OK && count > s->reserved)
        s->reserved = count;
    return status;
}

static ic_status shrink(world *w, subject *s)
{
    (void)w;
    s->reserved = 0;
    return ic_batch_shrink(s->batch);
}

/* Perform `operation`, whose first or second allocation may fail either way. */
static void attempt(world *w, subject *s,
                    ic_status (*operation)(world *, subject *))
{
    const size_t failures = w->faulty.failures;
    const size_t fate = choose_below(w->source, 16);

    w->faulty.throws = fate % 2 != 0;
    w->faulty.fail_at = fate >= 12 ? w->faulty.requests + fate / 2 - 5 : 0;
    w->faulty.forbidden = false;
    if (setjmp(w->faulty.landing) == 0) {
        ic_status status = operation(w, s);

        REQUIRE((status == IC_NO_MEMORY) == (w->faulty.failures > failures));
        REQUIRE(status == IC_OK || status == IC_NO_MEMORY);
    }
    w->faulty.forbidden = true;
}

static void compare(const world *w, const subject *s)
{
    ic_batch_stats stats = ic_batch_get_stats(s->batch);
    const subject *other = &w->subjects[s == w->subjects];
    size_t pending = 0;

    REQUIRE_SOUND(ic_batch_check(s->batch));
    for (size_t i = 0; i < s->list.count; i++)
        pending += !s->list.items[i].run;
    REQUIRE(ic_batch_count(s->batch) == s->list.count);
    REQUIRE(ic_batch_overflowed(s->batch) == s->list.overflowed);
    REQUIRE(stats.pending == pending);
    REQUIRE(stats.marks == s->list.innermost);
    REQUIRE(s->list.cap == 0 || stats.capacity <= s->list.cap);
    REQUIRE(stats.bytes + ic_batch_get_stats(other->batch).bytes ==
            w->faulty.live_bytes);
}

static void operate(world *w)
{
    subject *s = &w->subjects[choose_below(w->source, 8) == 7];
    uint64_t choice = choose_below(w->source, 64);

    if (choice < 32) {
        attempt(w, s, add);
    } else if (choice < 48) {
        start_pass(w, s);
    } else if (choice < 58) {
        attempt(w, s, set_mark);
    } else if (choice < 61) {
        attempt(w, s, choice < 60 ? merge : reserve);
    } else if (choice < 63) {
        attempt(w, s, shrink);
    } else {
        ic_batch_clear(s->batch);
        batch_list_clear(&s->list);
    }
    compare(w, s);
}

static void create(world *w, subject *s)
{
    ic_batch_options options = {.allocator = faulty_interface(&w->faulty),
                                .seed = choose_u64(w->source)};

    if (choose_below(w->source, 8) != 0) {
        options.kinds = s->kinds;
        options.kind_count = KINDS;
    }
    for (size_t kind = 0; kind < options.kind_count; kind++) {
        uint64_t bits = choose_below(w->source, 256);

        s->kinds[kind] = (ic_batch_kind){
            .run_class = bits % 4 == 3 ? IC_BATCH_MAX_CLASSES - 1 : bits % 4,
            .keep_repeats = (bits >> 2) % 4 == 3,
            .wildcard = (ic_batch_wildcard)((bits >> 2) % 4 % 3),
            .shared_database = (uint32_t)(bits >> 4) % 2,
            .wildcard_value = small_value(bits >> 5)};
    }
    if (choose_below(w->source, 4) == 3)
        options.cap = 1 + choose_below(w->source, 64);
    s->list.kinds = s->kinds;
    s->list.cap = options.cap;
    REQUIRE(ic_batch_create(&options, &s->batch) == IC_OK);
}

void batch_model_run(choices *source)
{
    world *w = calloc(1, sizeof *w);

    REQUIRE(w != NULL);
    w->source = source;
    create(w, &w->subjects[0]);
    create(w, &w->subjects[1]);
    w->faulty.forbidden = true;
    while (choices_left(source))
        operate(w);
    ic_batch_destroy(w->subjects[0].batch);
    ic_batch_destroy(w->subjects[1].batch);
    REQUIRE(w->faulty.live_blocks == 0);
    free(w);
}
