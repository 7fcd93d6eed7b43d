/*
 * gate.c - lock-free single flight, with leases and fencing tokens.
 *
 * Layout.  A fixed table of slots, probed linearly from a key's hash, and one
 * word, `latest`, that holds the ticket of the last claim granted.  A ticket is
 * the fencing token.  A slot goes from free to draft, building, valid and free.
 *
 * Claims are granted one at a time, and numbered.  A claimant
 *
 *   1. reads `latest`, and completes that claim (step 5) if need be;
 *   2. searches the table, and goes on only if nobody holds its key;
 *   3. marks a slot as a draft with the next number, and fills it in;
 *   4. swaps its own ticket into `latest`, or starts again if that has moved;
 *   5. turns the draft into a build.
 *
 * Step 4 proves that no key has appeared since the search, so a key never has
 * two slots.  It also turns every rival draft into free space, so a claimant
 * that dies before it leaves nothing behind, and one that dies after it is an
 * ordinary dead leader.
 *
 * Invariants.  A key has at most one slot that is building or valid.  Every
 * other change is one swap of a slot's state, which holds the claim's number
 * and so never repeats: there is no ABA problem.
 *
 * Alternatives.  Slots are freed without tombstones and keys never move, so a
 * search for an absent key reads the whole table.  That is the price of having
 * no lock, and a rebuild, which costs far more, follows it.  With a lock for
 * each key, a leader that dies or stalls would block its waiters for ever.
 *
 * Testing.  tests/gate/interleavings runs every order of three participants'
 * atomic operations.  Each run must be linearizable, and leave every slot
 * usable wherever they die.  Rivals for the last free slot can void each
 * other's drafts, so those runs are followed for two to four claim numbers.
 */
#include "gate_internal.h"

#include "../base/hash.h"

#define IC_GATE_DEFAULT_CAPACITY 64

/* Searches that find only rivals' drafts before those are presumed dead. */
#ifndef IC_GATE_PATIENCE
#define IC_GATE_PATIENCE 16
#endif

/* A slot as it was at one moment. */
typedef struct ic_gate_snapshot {
    size_t index;
    uint64_t state;
    uint64_t key;      /* if it is live */
    uint64_t deadline; /* if it is being built */
} ic_gate_snapshot;

/* What a slot is to a claimant, from the least welcome to the most. */
typedef enum ic_gate_finding {
    IC_GATE_OTHER_HELD,    /* another key, valid or under a running lease */
    IC_GATE_OTHER_EXPIRED, /* another key's build, whose lease has run out */
    IC_GATE_RIVAL,         /* a claim that arrived after `latest` */
    IC_GATE_VACANT,
    IC_GATE_OWN_EXPIRED,
    IC_GATE_OWN_HELD
} ic_gate_finding;

static const ic_shared_layout ic_gate_layout = {
    .magic = IC_GATE_MAGIC,
    .fixed_bytes = sizeof(ic_gate),
    .slot_bytes = sizeof(ic_gate_slot),
    .max_capacity = IC_GATE_MAX_CAPACITY};

static size_t ic_gate_capacity(const ic_gate_options *options)
{
    if (options == NULL || options->capacity == 0)
        return IC_GATE_DEFAULT_CAPACITY;
    return options->capacity;
}

/*
 * Claims are numbered from here, so that another gate's ticket names no build.
 * It lies in the lowest quarter, which leaves over 2^47 numbers. Tickets may be
 * public, as file names, so it does not come from the seed.
 */
static uint64_t ic_gate_origin(const ic_gate *gate)
{
    return ic_gate_number(ic_choose_origin(gate)) / 4;
}

size_t ic_gate_size(const ic_gate_options *options)
{
    return ic_shared_bytes(&ic_gate_layout, ic_gate_capacity(options));
}

ic_status ic_gate_init(void *storage, size_t size,
                       const ic_gate_options *options, ic_gate **result)
{
    size_t capacity = ic_gate_capacity(options);
    ic_status status =
        ic_shared_prepare(&ic_gate_layout, storage, size, capacity);
    ic_gate *gate;

    if (status != IC_OK)
        return status;
    gate = storage;
    gate->seed = ic_choose_seed(options != NULL ? options->seed : 0, gate);
    ic_init64(&gate->latest,
              ic_gate_pack(ic_gate_origin(gate), IC_GATE_NO_SLOT));
    for (size_t i = 0; i < capacity; i++) {
        ic_init64(&gate->slots[i].state, ic_gate_pack(0, IC_GATE_FREE));
        ic_init64(&gate->slots[i].key, 0);
        ic_init64(&gate->slots[i].deadline, 0);
    }
    ic_shared_publish(&gate->header, IC_GATE_MAGIC, capacity);
    *result = gate;
    return IC_OK;
}

ic_status ic_gate_attach(void *storage, size_t size, ic_gate **result)
{
    ic_status status = ic_shared_recognise(&ic_gate_layout, storage, size);

    if (status == IC_OK)
        *result = storage;
    return status;
}

static bool ic_gate_is_live(uint64_t state)
{
    return ic_gate_phase_of(state) >= IC_GATE_BUILDING;
}

/*
 * A claimant that stalls in ic_gate_fill can wake after its slot has gone to
 * another, and its swap must then fail even if the same key is back. So each
 * claim writes under its own mask, and a cell repeats only by a 64-bit fluke.
 */
static uint64_t ic_gate_mask(uint64_t state)
{
    return ic_hash(IC_GATE_MAGIC, ic_gate_number(state));
}

static IC_ALWAYS_INLINE ic_gate_snapshot ic_gate_read(const ic_gate *gate,
                                                      size_t index)
{
    const ic_gate_slot *slot = &gate->slots[index];
    ic_gate_snapshot seen = {.index = index};

    do {
        seen.state = ic_load64(&slot->state);
        if (!ic_gate_is_live(seen.state))
            break;
        seen.key = ic_load64(&slot->key) ^ ic_gate_mask(seen.state);
        if (ic_gate_phase_of(seen.state) == IC_GATE_BUILDING)
            seen.deadline =
                ic_load64(&slot->deadline) ^ ic_gate_mask(seen.state);
    } while (ic_load64(&slot->state) != seen.state);
    return seen;
}

static ic_gate_ticket ic_gate_ticket_of(const ic_gate_snapshot *seen)
{
    return ic_gate_pack(ic_gate_number(seen->state), seen->index);
}

/* A key may be in any slot, but takes the first free one from here on. */
static size_t ic_gate_home(const ic_gate *gate, uint64_t key)
{
    return ic_hash_below(gate->seed, key, gate->header.capacity);
}

static size_t ic_gate_after(const ic_gate *gate, size_t index)
{
    return index + 1 < gate->header.capacity ? index + 1 : 0;
}

static IC_ALWAYS_INLINE bool ic_gate_locate(const ic_gate *gate, uint64_t key,
                                            ic_gate_snapshot *seen)
{
    size_t home = ic_gate_home(gate, key);
    size_t index = home;

    IC_ASSERT(gate->header.magic == IC_GATE_MAGIC);
    do {
        *seen = ic_gate_read(gate, index);
        if (ic_gate_is_live(seen->state) && seen->key == key)
            return true;
        index = ic_gate_after(gate, index);
    } while (index != home);
    return false;
}

ic_status ic_gate_find(const ic_gate *gate, uint64_t key,
                       ic_gate_ticket *result)
{
    ic_gate_snapshot seen;

    if (!ic_gate_locate(gate, key, &seen) ||
        ic_gate_phase_of(seen.state) != IC_GATE_VALID)
        return IC_NOT_FOUND;
    *result = ic_gate_ticket_of(&seen);
    return IC_OK;
}

/* Move a ticket's slot on, if it is still that ticket's and in phase `from`. */
static bool ic_gate_move(ic_gate *gate, ic_gate_ticket ticket,
                         ic_gate_phase from, ic_gate_phase to)
{
    uint64_t number = ic_gate_number(ticket);
    ic_atomic64 *state;

    if (ic_gate_index(ticket) >= gate->header.capacity)
        return false;
    state = &gate->slots[ic_gate_index(ticket)].state;
    /* Even a swap that fails takes the cache line from its readers. */
    return ic_load64(state) == ic_gate_pack(number, from) &&
           ic_compare_swap64(state, ic_gate_pack(number, from),
                             ic_gate_pack(number, to));
}

static ic_gate_finding ic_gate_classify(const ic_gate_snapshot *seen,
                                        const ic_gate_request *request,
                                        ic_gate_ticket latest)
{
    bool expired = ic_gate_phase_of(seen->state) == IC_GATE_BUILDING &&
                   request->now >= seen->deadline;

    if (ic_gate_number(seen->state) > ic_gate_number(latest))
        return IC_GATE_RIVAL;
    if (!ic_gate_is_live(seen->state))
        return IC_GATE_VACANT;
    if (seen->key == request->key)
        return expired ? IC_GATE_OWN_EXPIRED : IC_GATE_OWN_HELD;
    return expired ? IC_GATE_OTHER_EXPIRED : IC_GATE_OTHER_HELD;
}

/* Find the key's own slot, or else the first of the most welcome kind. */
static ic_gate_finding ic_gate_search(const ic_gate *gate,
                                      const ic_gate_request *request,
                                      ic_gate_ticket latest,
                                      ic_gate_snapshot *found)
{
    ic_gate_finding best = IC_GATE_OTHER_HELD;
    size_t home = ic_gate_home(gate, request->key);
    size_t index = home;

    do {
        ic_gate_snapshot seen = ic_gate_read(gate, index);
        ic_gate_finding finding = ic_gate_classify(&seen, request, latest);

        /* The oldest of expired builds, so that the seed does not choose. */
        if (finding > best ||
            (finding == best && best == IC_GATE_OTHER_EXPIRED &&
             ic_gate_number(seen.state) < ic_gate_number(found->state))) {
            best = finding;
            *found = seen;
        }
        index = ic_gate_after(gate, index);
    } while (index != home && best < IC_GATE_OWN_EXPIRED);
    return best;
}

/* Write one cell of a slot, unless the slot has ceased to be this draft. */
static void ic_gate_fill(ic_gate_slot *slot, uint64_t draft, ic_atomic64 *cell,
                         uint64_t value)
{
    uint64_t old;

    do {
        old = ic_load64(cell);
    } while (ic_load64(&slot->state) == draft &&
             !ic_compare_swap64(cell, old, value ^ ic_gate_mask(draft)));
}

/* Try to make the claim that follows `latest`, in the slot `room`. */
static bool ic_gate_take(ic_gate *gate, const ic_gate_request *request,
                         ic_gate_ticket latest, const ic_gate_snapshot *room,
                         ic_gate_answer *result)
{
    ic_gate_slot *slot = &gate->slots[room->index];
    uint64_t number = ic_gate_number(latest) + 1;
    uint64_t draft = ic_gate_pack(number, IC_GATE_DRAFT);
    ic_gate_ticket ticket = ic_gate_pack(number, room->index);
    uint64_t deadline = request->lease > UINT64_MAX - request->now
                            ? UINT64_MAX
                            : request->now + request->lease;

    if (!ic_compare_swap64(&slot->state, room->state, draft))
        return false;
    ic_gate_fill(slot, draft, &slot->key, request->key);
    ic_gate_fill(slot, draft, &slot->deadline, deadline);
    if (!ic_compare_swap64(&gate->latest, latest, ticket))
        return false;
    ic_gate_move(gate, ticket, IC_GATE_DRAFT, IC_GATE_BUILDING);

    /* Pairs with invalidation: it sees this build, or this sees its change. */
    ic_fence_full();
    *result = (ic_gate_answer){
        .outcome = IC_GATE_LEAD, .ticket = ticket, .deadline = deadline};
    return true;
}

static ic_gate_answer ic_gate_defer_to(const ic_gate_snapshot *holder,
                                       bool cheap)
{
    ic_gate_answer answer = {.outcome = IC_GATE_BUILD_ALONE};

    if (ic_gate_phase_of(holder->state) == IC_GATE_VALID) {
        answer.outcome = IC_GATE_READY;
        answer.ticket = ic_gate_ticket_of(holder);
    } else if (!cheap) {
        answer.outcome = IC_GATE_WAIT;
        answer.deadline = holder->deadline;
    }
    return answer;
}

static IC_NOINLINE ic_gate_answer
ic_gate_contend(ic_gate *gate, const ic_gate_request *request)
{
    ic_gate_answer answer = {.outcome = IC_GATE_BUILD_ALONE};
    uint64_t patience = IC_GATE_PATIENCE;
    uint64_t crowded = 0;

    for (;;) {
        ic_gate_ticket latest = ic_load64(&gate->latest);
        ic_gate_finding finding;
        ic_gate_snapshot found = {.index = 0};

        ic_gate_move(gate, latest, IC_GATE_DRAFT, IC_GATE_BUILDING);
        finding = ic_gate_search(gate, request, latest, &found);
        if (finding == IC_GATE_OWN_HELD)
            return ic_gate_defer_to(&found, request->cheap);
        if (finding == IC_GATE_OTHER_HELD ||
            ic_gate_number(latest) == IC_GATE_LAST_NUMBER)
            return answer;

        if (finding != IC_GATE_RIVAL) {
            if (ic_gate_take(gate, request, latest, &found, &answer))
                return answer;
        } else if (++crowded == patience) {
            /*
             * Granting the number to nobody frees the drafts. Their owners may
             * be alive and do the same to us, so be slower to do it again.
             */
            ic_compare_swap64(
                &gate->latest, latest,
                ic_gate_pack(ic_gate_number(latest) + 1, IC_GATE_NO_SLOT));
            patience *= 2;
        }
    }
}

ic_status ic_gate_claim(ic_gate *gate, const ic_gate_request *request,
                        ic_gate_answer *result)
{
    ic_gate_ticket ticket;

    if (request->lease == 0)
        return IC_INVALID;
    if (ic_gate_find(gate, request->key, &ticket) == IC_OK)
        *result = (ic_gate_answer){.outcome = IC_GATE_READY, .ticket = ticket};
    else
        *result = ic_gate_contend(gate, request);
    return IC_OK;
}

ic_status ic_gate_publish(ic_gate *gate, ic_gate_ticket ticket)
{
    if (!ic_gate_move(gate, ticket, IC_GATE_BUILDING, IC_GATE_VALID))
        return IC_STALE;
    return IC_OK;
}

ic_status ic_gate_abandon(ic_gate *gate, ic_gate_ticket ticket)
{
    if (!ic_gate_move(gate, ticket, IC_GATE_BUILDING, IC_GATE_FREE))
        return IC_STALE;
    return IC_OK;
}

/* In this order, so that a build published meanwhile does not escape. */
static void ic_gate_void(ic_gate *gate, ic_gate_ticket ticket)
{
    if (!ic_gate_move(gate, ticket, IC_GATE_BUILDING, IC_GATE_FREE))
        ic_gate_move(gate, ticket, IC_GATE_VALID, IC_GATE_FREE);
}

void ic_gate_invalidate(ic_gate *gate, uint64_t key)
{
    ic_gate_snapshot seen;

    ic_fence_full();
    if (ic_gate_locate(gate, key, &seen))
        ic_gate_void(gate, ic_gate_ticket_of(&seen));
}

void ic_gate_invalidate_all(ic_gate *gate)
{
    ic_fence_full();
    for (size_t i = 0; i < gate->header.capacity; i++) {
        uint64_t state = ic_load64(&gate->slots[i].state);

        ic_gate_void(gate, ic_gate_pack(ic_gate_number(state), i));
    }
}

size_t ic_gate_count(const ic_gate *gate)
{
    size_t count = 0;

    for (size_t i = 0; i < gate->header.capacity; i++)
        count += ic_gate_is_live(ic_load64(&gate->slots[i].state));
    return count;
}

const char *ic_gate_check(const ic_gate *gate)
{
    ic_gate_ticket latest = ic_load64(&gate->latest);

    if (!ic_shared_is_sound(&ic_gate_layout, &gate->header))
        return "the gate's header is damaged";
    if (ic_gate_index(latest) >= gate->header.capacity &&
        ic_gate_index(latest) != IC_GATE_NO_SLOT)
        return "the latest ticket names no slot";
    for (size_t i = 0; i < gate->header.capacity; i++) {
        ic_gate_snapshot seen = ic_gate_read(gate, i);
        unsigned phase = ic_gate_phase_of(seen.state);

        if (phase > IC_GATE_VALID)
            return "a slot is in no known phase";
        if (ic_gate_number(seen.state) >
            ic_gate_number(latest) + (phase == IC_GATE_DRAFT))
            return "a slot holds a claim that was never granted";
        if (ic_gate_is_live(seen.state) &&
            ic_gate_locate(gate, seen.key, &seen) && seen.index != i)
            return "a key has two slots";
    }
    return NULL;
}
