/* gate_internal.h - the layout of a gate in shared memory. */
#ifndef INVALCORE_SRC_GATE_INTERNAL_H
#define INVALCORE_SRC_GATE_INTERNAL_H

#include "invalcore/gate.h"

#include "../base/shared_storage.h"

#define IC_GATE_MAGIC IC_SHARED_MAGIC('g', 2)

/* A ticket is a claim's number above a slot's index; a state, above a phase. */
#define IC_GATE_NUMBER_SHIFT 16
#define IC_GATE_LAST_NUMBER (UINT64_MAX >> IC_GATE_NUMBER_SHIFT)
#define IC_GATE_NO_SLOT IC_GATE_MAX_CAPACITY

typedef enum ic_gate_phase {
    IC_GATE_FREE,
    IC_GATE_DRAFT,
    IC_GATE_BUILDING,
    IC_GATE_VALID
} ic_gate_phase;

/* The key and deadline are stored XORed with ic_gate_mask of the state. */
typedef struct ic_gate_slot {
    ic_atomic64 state;
    ic_atomic64 key;
    ic_atomic64 deadline;
} ic_gate_slot;

struct ic_gate {
    ic_shared_header header;
    uint64_t seed;
    ic_atomic64 latest; /* the ticket of the last claim granted */
    ic_gate_slot slots[];
};

static inline uint64_t ic_gate_pack(uint64_t number, size_t index_or_phase)
{
    return number << IC_GATE_NUMBER_SHIFT | index_or_phase;
}

static inline uint64_t ic_gate_number(uint64_t ticket_or_state)
{
    return ticket_or_state >> IC_GATE_NUMBER_SHIFT;
}

static inline size_t ic_gate_index(ic_gate_ticket ticket)
{
    return (uint16_t)ticket;
}

static inline unsigned ic_gate_phase_of(uint64_t state)
{
    return (uint16_t)state;
}

#endif
