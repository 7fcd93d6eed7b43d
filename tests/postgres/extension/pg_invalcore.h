/* pg_invalcore.h - what the extension's files share. */
#ifndef PG_INVALCORE_H
#define PG_INVALCORE_H

#include "fmgr.h"
#include "storage/lwlock.h"
#include "storage/spin.h"

#include "icpg_callbacks.h"

/* The gate has fewer places than there are keys, so that it can fill up. */
#define GATE_KEYS 64
#define GATE_CAPACITY 8

/* The latest result built for one key of the gate. */
typedef struct gate_result {
    slock_t mutex;
    ic_gate_ticket ticket;
    int64 value;
} gate_result;

/* This process's view of the extension's shared memory. */
typedef struct shared_parts {
    ic_watermark *watermark;
    LWLock *epoch_lock; /* Keeps a switch apart from the advances. */
    ic_scanhint *scanhint;
    ic_gate *gate;
    gate_result *gate_results;
} shared_parts;

extern ICPG_API void shared_memory_install_hooks(void);

/* An ERROR unless the library was preloaded. */
extern ICPG_API const shared_parts *shared_memory(void);

/* The callbacks that invalcore.listen() registers. */
extern ICPG_API icpg_callbacks *session_callbacks(void);

/* Empty `*context`, making it if it is NULL. `name` must be a constant. */
extern ICPG_API void renew_context(MemoryContext *context, const char *name);

/* Raise what an ic_*_check function found, unless that is NULL. */
extern ICPG_API void require_sound(const char *fault);

/* Argument number `index`, a bigint; an ERROR if it is negative. */
extern ICPG_API uint64 unsigned_argument(FunctionCallInfo fcinfo, int index);

/* The place of `name` in `names`; if it has none, an ERROR about `what`. */
extern ICPG_API int name_index(const char *name, const char *const *names,
                               int count, const char *what);

/* A function's one row, or one more after InitMaterializedSRF. No NULLs. */
extern ICPG_API Datum single_row(FunctionCallInfo fcinfo, Datum *values);
extern ICPG_API void add_row(FunctionCallInfo fcinfo, Datum *values);

#endif
