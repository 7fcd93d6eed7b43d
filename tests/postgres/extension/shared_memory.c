/* shared_memory.c - a watermark, scan hints and a gate for all backends. */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/shmem.h"

#include "pg_invalcore.h"

#define LOCK_TRANCHE "pg_invalcore"
#define GATE_RESULTS_SIZE (GATE_KEYS * sizeof(gate_result))

static const ic_gate_options gate_options = {.capacity = GATE_CAPACITY};

static shmem_request_hook_type next_request_hook;
static shmem_startup_hook_type next_startup_hook;
static shared_parts parts;

static void request_memory(void)
{
    if (next_request_hook)
        next_request_hook();
    RequestAddinShmemSpace(CACHELINEALIGN(ic_watermark_size(NULL)) +
                           CACHELINEALIGN(ic_scanhint_size(NULL)) +
                           CACHELINEALIGN(ic_gate_size(&gate_options)) +
                           CACHELINEALIGN(GATE_RESULTS_SIZE));
    RequestNamedLWLockTranche(LOCK_TRANCHE, 1);
}

/* Each part is found already made only where backends are not forked. */
static void set_up_watermark(void)
{
    Size size = ic_watermark_size(NULL);
    bool found;
    void *storage = ShmemInitStruct("invalcore watermark", size, &found);

    icpg_check(found ? ic_watermark_attach(storage, size, &parts.watermark)
                     : ic_watermark_init(storage, size, NULL, &parts.watermark),
               "set up the watermark");
    parts.epoch_lock = &GetNamedLWLockTranche(LOCK_TRANCHE)->lock;
}

static void set_up_scanhint(void)
{
    /* The server's own threshold for joining scans. */
    ic_scanhint_options options = {.join_above = (uint64)NBuffers / 4};
    Size size = ic_scanhint_size(&options);
    bool found;
    void *storage = ShmemInitStruct("invalcore scan hints", size, &found);

    icpg_check(found
                   ? ic_scanhint_attach(storage, size, &parts.scanhint)
                   : ic_scanhint_init(storage, size, &options, &parts.scanhint),
               "set up the scan hints");
}

static void set_up_gate(void)
{
    Size size = ic_gate_size(&gate_options);
    bool found;
    void *storage = ShmemInitStruct("invalcore gate", size, &found);

    icpg_check(found ? ic_gate_attach(storage, size, &parts.gate)
                     : ic_gate_init(storage, size, &gate_options, &parts.gate),
               "set up the gate");
    parts.gate_results =
        ShmemInitStruct("invalcore gate results", GATE_RESULTS_SIZE, &found);
    if (found)
        return;
    memset(parts.gate_results, 0, GATE_RESULTS_SIZE);
    for (int key = 0; key < GATE_KEYS; key++)
        SpinLockInit(&parts.gate_results[key].mutex);
}

static void set_up_memory(void)
{
    if (next_startup_hook)
        next_startup_hook();
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    set_up_watermark();
    set_up_scanhint();
    set_up_gate();
    LWLockRelease(AddinShmemInitLock);
}

void shared_memory_install_hooks(void)
{
    next_request_hook = shmem_request_hook;
    shmem_request_hook = request_memory;
    next_startup_hook = shmem_startup_hook;
    shmem_startup_hook = set_up_memory;
}

const shared_parts *shared_memory(void)
{
    if (parts.gate == NULL)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("this function needs shared memory"),
                errhint("Add pg_invalcore to shared_preload_libraries."));
    return &parts;
}
