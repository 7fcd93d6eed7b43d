/*
 * A participant is determined by what its steps have returned so far, which we
 * call its place. The code is run again from the start of a call only to learn
 * what a new place does next; the search itself works on numbers.
 */
#include "explorer.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include "memory_model.h"
#include "numbering.h"
#include "scheduled_atomics.h"
#include "support/require.h"

enum {
    MAX_STEPS = 1000,
    MAX_DIRECT_STEPS = 100000
};

/* Within a call, or else before one and known only by the outcomes so far. */
typedef struct place_key {
    uint32_t parent; /* a step back, or else before the previous call */
    uint32_t within_call;
    outcome seen; /* from that step, in `status`, or else from that call */
} place_key;

typedef struct place {
    place_key key;
    uint32_t call_start;
    uint32_t same_as;  /* if not 0, the next call's start or an earlier retry */
    uint32_t retry_at; /* at a call's start, where it first loads retry_word */
    unsigned calls_done;
    bool finished;
    step next;
} place;

typedef struct state_key {
    uint32_t memory;
    uint32_t places[PARTICIPANTS];
    uint32_t buffers[PARTICIPANTS]; /* 0 is the empty one */
    uint32_t padding;
    /* For each call begun, in two bits each: how many calls all had ended. */
    uint64_t order;
} state_key;

typedef enum move_kind {
    STEPS,
    DRAINS,
    DIES
} move_kind;

typedef struct state {
    state_key key;
    uint32_t parent;
    uint16_t mover;
    uint16_t move;
} state;

typedef struct search {
    const subject *tested;
    const call (*calls)[MAX_CALLS];
    memory scratch;
    numbering memories;
    numbering buffers;
    numbering places;
    numbering states;
    exploration totals;
} search;

/* While `base` is set, steps are answered from here and touch no memory. */
static struct {
    const uint64_t *base;
    uint64_t answers[MAX_STEPS]; /* the last is given first */
    size_t left;
    bool fences; /* whether a fence is a step */
    step unanswered;
    jmp_buf landing;
} replay;

/* Steps taken outside a replay, while the subject judges one state. */
static unsigned direct_steps;

static uint64_t take_step(step made, const void *cell)
{
    if (replay.base == NULL) {
        REQUIRE(++direct_steps < MAX_DIRECT_STEPS);
        return apply_step(made, (void *)cell);
    }
    if (replay.left > 0)
        return replay.answers[--replay.left];
    made.offset = (uint32_t)((const char *)cell - (const char *)replay.base);
    REQUIRE(made.offset < sizeof(memory));
    replay.unanswered = made;
    longjmp(replay.landing, 1);
}

void ic_init64(ic_atomic64 *cell, uint64_t value)
{
    cell->value = value;
}

uint64_t ic_load64(const ic_atomic64 *cell)
{
    return take_step((step){.kind = LOAD}, (const void *)cell);
}

void ic_store64(ic_atomic64 *cell, uint64_t value)
{
    take_step((step){.kind = STORE, .value = value}, (const void *)cell);
}

bool ic_compare_swap64(ic_atomic64 *cell, uint64_t expected, uint64_t value)
{
    return take_step((step){.kind = SWAP, .expected = expected, .value = value},
                     (const void *)cell);
}

uint16_t ic_load_relaxed16(const uint16_t *cell)
{
    return (uint16_t)take_step((step){.kind = RELAXED_LOAD}, cell);
}

void ic_store_relaxed16(uint16_t *cell, uint16_t value)
{
    take_step((step){.kind = RELAXED_STORE, .value = value}, cell);
}

void pass_through_lock(void)
{
    if (replay.base != NULL)
        take_step((step){.kind = FENCE}, replay.base);
}

void ic_fence_full(void)
{
    if (replay.fences)
        pass_through_lock();
}

static place *place_at(const search *s, uint32_t number)
{
    return member_at(&s->places, number);
}

/* Run a place's call up to its next step; true if it ends instead. */
static bool rerun(search *s, size_t who, place *here, outcome *result)
{
    static bool ended;

    replay.left = 0;
    for (const place *p = here; p->key.within_call;
         p = place_at(s, p->key.parent)) {
        REQUIRE(replay.left < MAX_STEPS);
        replay.answers[replay.left++] = p->key.seen.status;
    }
    replay.base = s->scratch.words;
    replay.fences =
        s->tested->buffers_stores &&
        s->calls[who][here->calls_done].kind != s->tested->unfenced_kind;
    ended = false;
    if (setjmp(replay.landing) == 0) {
        *result =
            s->tested->perform(&s->scratch, s->calls[who][here->calls_done],
                               place_at(s, here->call_start)->key.seen);
        ended = true;
    }
    replay.base = NULL;
    here->next = replay.unanswered;
    return ended;
}

static uint32_t place_before_call(search *s, size_t who, place_key key,
                                  unsigned calls_done)
{
    uint32_t number = number_of(&s->places, &key);
    place *here = place_at(s, number);
    outcome unused;

    here->call_start = number;
    here->calls_done = calls_done;
    here->finished =
        calls_done == MAX_CALLS || s->calls[who][calls_done].kind == 0;
    REQUIRE(here->finished || !rerun(s, who, here, &unused));
    return number;
}

static uint32_t place_after_step(search *s, size_t who, uint32_t from,
                                 uint64_t answer)
{
    place_key key = {from, true, {.status = answer}};
    uint32_t known = s->places.count;
    uint32_t number = number_of(&s->places, &key);
    place *here = place_at(s, number);

    if (number == known) {
        here->call_start = place_at(s, from)->call_start;
        here->calls_done = place_at(s, from)->calls_done;
        key = (place_key){.parent = here->call_start};
        if (rerun(s, who, here, &key.seen)) {
            uint32_t next =
                place_before_call(s, who, key, here->calls_done + 1);

            here = place_at(s, number);
            here->same_as = next;
        } else if (here->next.kind == LOAD &&
                   here->next.offset / 8 == s->tested->retry_word) {
            place *start = place_at(s, here->call_start);

            if (start->retry_at == 0)
                start->retry_at = number;
            here->same_as = start->retry_at;
        }
    }
    return here->same_as != 0 ? here->same_as : number;
}

static unsigned order_shift(size_t who, size_t index, size_t other)
{
    return (unsigned)(2 * ((who * MAX_CALLS + index) * PARTICIPANTS + other));
}

static void print_steps(const search *s, uint32_t number)
{
    static const char *const names[] = {"loads", "stores", "swaps",
                                        "loads", "stores", "waits"};
    const state *here = member_at(&s->states, number);
    const state *before = member_at(&s->states, here->parent);
    const place *mover = place_at(s, before->key.places[here->mover]);

    if (number == 0)
        return;
    print_steps(s, here->parent);
    fprintf(stderr, "participant %u, in call %u, ", (unsigned)here->mover,
            mover->calls_done);
    if (here->move == STEPS)
        fprintf(stderr, "%s at byte %u\n", names[mover->next.kind],
                (unsigned)mover->next.offset);
    else
        fputs(here->move == DIES ? "dies\n" : "drains a store\n", stderr);
}

static bool accepts_ending(const search *s, const state_key *ending)
{
    memory copy = *(memory *)member_at(&s->memories, ending->memory);
    event events[MAX_EVENTS];
    size_t first[PARTICIPANTS + 1] = {0};

    for (size_t who = 0; who < PARTICIPANTS; who++)
        first[who + 1] =
            first[who] + place_at(s, ending->places[who])->calls_done;
    for (size_t who = 0; who < PARTICIPANTS; who++) {
        const place *after = place_at(s, ending->places[who]);

        while (after->calls_done > 0) {
            const place *before = place_at(s, after->key.parent);
            size_t index = before->calls_done;
            event *e = &events[first[who] + index];

            *e = (event){s->calls[who][index], after->key.seen,
                         before->key.seen, 0};
            for (size_t other = 0; other < PARTICIPANTS; other++) {
                uint64_t ended =
                    ending->order >> order_shift(who, index, other);

                e->after |= ((1U << (ended & 3)) - 1) << first[other];
            }
            after = before;
        }
    }
    return s->tested->accepts(events, first[PARTICIPANTS], &copy);
}

static void report_fault(search *s, uint32_t number, const char *fault)
{
    if (s->totals.faults++ > 0)
        return;
    print_steps(s, number);
    fprintf(stderr, "%s\n", fault);
}

/* Note the state that a move leads to, in which memory is `shared`. */
static void arrive(search *s, state reached, memory *shared)
{
    uint32_t known_memories = s->memories.count;
    uint32_t known_states = s->states.count;

    if (memcmp(shared, member_at(&s->memories, reached.key.memory),
               sizeof *shared) != 0) {
        if (s->tested->in_bounds != NULL && !s->tested->in_bounds(shared)) {
            s->totals.cut_short++;
            return;
        }
        reached.key.memory = number_of(&s->memories, shared);
    }
    if (number_of(&s->states, &reached.key) == known_states)
        *(state *)member_at(&s->states, known_states) = reached;
    if (reached.key.memory == known_memories && !s->tested->survives(shared))
        report_fault(s, known_states, "a newcomer cannot carry on from here");
}

static void step_on(search *s, uint32_t from, state_key key, uint16_t who)
{
    const place *here = place_at(s, key.places[who]);
    memory shared = *(memory *)member_at(&s->memories, key.memory);
    uint64_t answer;

    if (s->tested->buffers_stores) {
        store_buffer buffer =
            *(store_buffer *)member_at(&s->buffers, key.buffers[who]);

        if (must_wait(here->next, &buffer))
            return;
        answer = apply_buffered(here->next, &buffer, &shared);
        key.buffers[who] = number_of(&s->buffers, &buffer);
    } else {
        answer = apply_step(here->next, &shared);
    }
    if (!here->key.within_call &&
        (s->tested->ordered_kind == 0 ||
         s->tested->ordered_kind == s->calls[who][here->calls_done].kind))
        for (size_t other = 0; other < PARTICIPANTS; other++)
            key.order |= (uint64_t)place_at(s, key.places[other])->calls_done
                         << order_shift(who, here->calls_done, other);
    key.places[who] = place_after_step(s, who, key.places[who], answer);
    arrive(s, (state){key, from, who, STEPS}, &shared);
}

static void drain(search *s, uint32_t from, state_key key, uint16_t who)
{
    memory shared = *(memory *)member_at(&s->memories, key.memory);
    store_buffer buffer =
        *(store_buffer *)member_at(&s->buffers, key.buffers[who]);

    drain_oldest(&buffer, &shared);
    key.buffers[who] = number_of(&s->buffers, &buffer);
    arrive(s, (state){key, from, who, DRAINS}, &shared);
}

static void die_if_mortal(search *s, uint32_t from, state_key key, uint16_t who)
{
    const place *here = place_at(s, key.places[who]);
    place_key after = {.parent = here->call_start};
    memory shared;

    if (!here->key.within_call ||
        s->calls[who][here->calls_done].kind != s->tested->mortal_kind)
        return;
    shared = *(memory *)member_at(&s->memories, key.memory);
    key.places[who] = place_before_call(s, who, after, here->calls_done + 1);
    arrive(s, (state){key, from, who, DIES}, &shared);
}

static void expand(search *s, uint32_t number)
{
    state_key key = ((state *)member_at(&s->states, number))->key;
    bool ending = true;

    direct_steps = 0;
    for (uint16_t who = 0; who < (uint16_t)PARTICIPANTS; who++) {
        if (!place_at(s, key.places[who])->finished) {
            step_on(s, number, key, who);
            die_if_mortal(s, number, key, who);
            ending = false;
        }
        if (key.buffers[who] != 0) {
            drain(s, number, key, who);
            ending = false;
        }
    }
    s->totals.endings += ending;
    if (ending && !accepts_ending(s, &key))
        report_fault(s, number, "the answers of this run are wrong");
}

exploration explore(const subject *tested, const memory *start,
                    const call calls[PARTICIPANTS][MAX_CALLS])
{
    search s = {
        .tested = tested,
        .calls = calls,
        .scratch = *start,
        .memories = {.key_size = sizeof(memory), .member_size = sizeof(memory)},
        .buffers = {.key_size = sizeof(store_buffer),
                    .member_size = sizeof(store_buffer)},
        .places = {.key_size = sizeof(place_key), .member_size = sizeof(place)},
        .states = {.key_size = sizeof(state_key), .member_size = sizeof(state)},
    };
    state_key first = {.memory = number_of(&s.memories, start)};

    for (size_t who = 0; who < PARTICIPANTS; who++) {
        place_key root = {.parent = UINT32_MAX - (uint32_t)who};

        first.places[who] = place_before_call(&s, who, root, 0);
    }
    number_of(&s.buffers, &(store_buffer){0});
    number_of(&s.states, &first);
    for (uint32_t next = 0; next < s.states.count && s.totals.faults == 0;
         next++)
        expand(&s, next);

    s.totals.states = s.states.count;
    printf("%u states, %u endings, %u cut short\n", (unsigned)s.totals.states,
           (unsigned)s.totals.endings, (unsigned)s.totals.cut_short);
    numbering_free(&s.memories);
    numbering_free(&s.buffers);
    numbering_free(&s.places);
    numbering_free(&s.states);
    return s.totals;
}
