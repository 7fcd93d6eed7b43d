/* scanhint_internal.h - the layout of a table of hints in shared memory. */
#ifndef INVALCORE_SRC_SCANHINT_INTERNAL_H
#define INVALCORE_SRC_SCANHINT_INTERNAL_H

#include "invalcore/scanhint.h"

#include "../base/shared_storage.h"

#define IC_SCANHINT_MAGIC IC_SHARED_MAGIC('s', 2)

typedef struct ic_scanhint_slot {
    ic_atomic64 recency; /* greater if reported later; 0 if never used */
    ic_atomic64 key;
    ic_atomic64 block;
} ic_scanhint_slot;

struct ic_scanhint {
    ic_shared_header header;
    uint64_t report_interval;
    uint64_t join_above;
    ic_scanhint_slot slots[];
};

#endif
