/*
 * gate.c - one backend runs a query while the others wait for its result.
 *
 * This is the pattern for a gate inside the server. A waiter sleeps on its
 * latch, checks for interrupts and gives up in the end, since deadlock
 * detection cannot see it. A leader abandons its claim on ERROR and on FATAL,
 * and stores its result under its ticket.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "portability/instr_time.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/builtins.h"
#include "utils/wait_event.h"

#include "pg_invalcore.h"

#define NAP_MILLISECONDS 2

static uint64 key_argument(FunctionCallInfo fcinfo)
{
    int32 key = PG_GETARG_INT32(0);

    if (key < 0 || key >= GATE_KEYS)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("keys are numbered from 0 to %d", GATE_KEYS - 1));
    return (uint64)key;
}

/* Unlike GetCurrentTimestamp, this clock is never set back. */
static uint64 steady_milliseconds(void)
{
    instr_time now;

    INSTR_TIME_SET_CURRENT(now);
    return (uint64)INSTR_TIME_GET_MICROSEC(now) / 1000;
}

static void nap(void)
{
    (void)WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
                    NAP_MILLISECONDS, PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
}

static int64 build(const char *query)
{
    bool is_null = true;
    int64 value = 0;

    SPI_connect();
    if (SPI_execute(query, false, 1) == SPI_OK_SELECT && SPI_processed == 1 &&
        SPI_gettypeid(SPI_tuptable->tupdesc, 1) == INT8OID) {
        Datum column = SPI_getbinval(SPI_tuptable->vals[0],
                                     SPI_tuptable->tupdesc, 1, &is_null);

        value = is_null ? 0 : DatumGetInt64(column);
    }
    SPI_finish();
    if (is_null)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the query must select a bigint that is not null"));
    return value;
}

/* The ticket fences off a leader that has been replaced. */
static void store_result(gate_result *result, ic_gate_ticket ticket,
                         int64 value)
{
    SpinLockAcquire(&result->mutex);
    if (ticket > result->ticket) {
        result->ticket = ticket;
        result->value = value;
    }
    SpinLockRelease(&result->mutex);
}

/* False if a later build has replaced the result of `ticket`. */
static bool load_result(gate_result *result, ic_gate_ticket ticket,
                        int64 *value)
{
    bool current;

    SpinLockAcquire(&result->mutex);
    current = result->ticket == ticket;
    *value = result->value;
    SpinLockRelease(&result->mutex);
    return current;
}

static void abandon_claim(int code, Datum ticket)
{
    (void)code;
    ic_gate_abandon(shared_memory()->gate, DatumGetUInt64(ticket));
}

/* Returns whether the result was published. */
static bool lead(gate_result *result, ic_gate_ticket ticket, const char *query,
                 int64 *value)
{
    Datum claim = UInt64GetDatum(ticket);

    /* This covers FATAL as well as ERROR, so nobody waits out the lease. */
    PG_ENSURE_ERROR_CLEANUP(abandon_claim, claim);
    *value = build(query);
    PG_END_ENSURE_ERROR_CLEANUP(abandon_claim, claim);

    store_result(result, ticket, *value);
    return ic_gate_publish(shared_memory()->gate, ticket) == IC_OK;
}

/* Returns how the value was come by. */
static const char *obtain(ic_gate_request request, uint64 patience,
                          const char *query, int64 *value)
{
    const shared_parts *shared = shared_memory();
    gate_result *result = &shared->gate_results[request.key];
    uint64 started = steady_milliseconds();
    ic_gate_answer answer;

    do {
        CHECK_FOR_INTERRUPTS();
        request.now = steady_milliseconds();
        icpg_check(ic_gate_claim(shared->gate, &request, &answer),
                   "claim a rebuild");
        if (answer.outcome == IC_GATE_READY &&
            load_result(result, answer.ticket, value))
            return "reused";
        if (answer.outcome == IC_GATE_LEAD)
            return lead(result, answer.ticket, query, value) ? "published"
                                                             : "refused";
        if (answer.outcome == IC_GATE_WAIT)
            nap();
    } while (answer.outcome != IC_GATE_BUILD_ALONE &&
             request.now - started < patience);

    *value = build(query);
    return "alone";
}

PG_FUNCTION_INFO_V1(invalcore_gated);
Datum invalcore_gated(PG_FUNCTION_ARGS)
{
    const char *query = text_to_cstring(PG_GETARG_TEXT_PP(1));
    ic_gate_request request = {.key = key_argument(fcinfo),
                               .lease = unsigned_argument(fcinfo, 2),
                               .cheap = PG_GETARG_BOOL(4)};
    int64 value;
    const char *outcome =
        obtain(request, unsigned_argument(fcinfo, 3), query, &value);
    Datum row[] = {CStringGetTextDatum(outcome), Int64GetDatum(value)};

    return single_row(fcinfo, row);
}

PG_FUNCTION_INFO_V1(invalcore_gate_invalidate);
Datum invalcore_gate_invalidate(PG_FUNCTION_ARGS)
{
    ic_gate_invalidate(shared_memory()->gate, key_argument(fcinfo));
    PG_RETURN_VOID();
}
