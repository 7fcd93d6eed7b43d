/* watermark.c - backends following a shared position, or the server's WAL. */
#include "postgres.h"

#include "access/xlog.h"
#include "utils/builtins.h"
#include "utils/pg_lsn.h"

#include "pg_invalcore.h"

static int64 wal_fetches;

static ic_watermark_reader *session_reader(void)
{
    static ic_watermark_reader reader;
    static bool following;

    if (!following) {
        ic_watermark_follow(shared_memory()->watermark, &reader);
        following = true;
    }
    return &reader;
}

static Datum answer_text(ic_watermark_answer answer)
{
    static const char *const names[] = {[IC_WATERMARK_NO] = "no",
                                        [IC_WATERMARK_YES] = "yes",
                                        [IC_WATERMARK_ENDED] = "ended"};

    return CStringGetTextDatum(names[answer]);
}

static Datum write_watermark(FunctionCallInfo fcinfo, LWLockMode mode,
                             ic_status (*write)(ic_watermark *, uint64_t,
                                                uint64_t))
{
    const shared_parts *shared = shared_memory();
    uint64 epoch = unsigned_argument(fcinfo, 0);
    uint64 position = unsigned_argument(fcinfo, 1);
    ic_status status;

    LWLockAcquire(shared->epoch_lock, mode);
    status = write(shared->watermark, epoch, position);
    LWLockRelease(shared->epoch_lock);
    PG_RETURN_BOOL(status == IC_OK);
}

PG_FUNCTION_INFO_V1(invalcore_watermark_advance);
Datum invalcore_watermark_advance(PG_FUNCTION_ARGS)
{
    return write_watermark(fcinfo, LW_SHARED, ic_watermark_advance);
}

PG_FUNCTION_INFO_V1(invalcore_watermark_switch);
Datum invalcore_watermark_switch(PG_FUNCTION_ARGS)
{
    return write_watermark(fcinfo, LW_EXCLUSIVE, ic_watermark_switch);
}

PG_FUNCTION_INFO_V1(invalcore_watermark_refresh);
Datum invalcore_watermark_refresh(PG_FUNCTION_ARGS)
{
    ic_watermark_point point = ic_watermark_refresh(session_reader());
    Datum row[] = {Int64GetDatum((int64)point.epoch),
                   Int64GetDatum((int64)point.position)};

    return single_row(fcinfo, row);
}

PG_FUNCTION_INFO_V1(invalcore_watermark_available);
Datum invalcore_watermark_available(PG_FUNCTION_ARGS)
{
    return answer_text(ic_watermark_available(session_reader(),
                                              unsigned_argument(fcinfo, 0),
                                              unsigned_argument(fcinfo, 1)));
}

PG_FUNCTION_INFO_V1(invalcore_watermark_caught_up);
Datum invalcore_watermark_caught_up(PG_FUNCTION_ARGS)
{
    return answer_text(ic_watermark_caught_up(session_reader(),
                                              unsigned_argument(fcinfo, 0),
                                              unsigned_argument(fcinfo, 1)));
}

static ic_watermark_point fetch_flush_position(void *context)
{
    TimeLineID timeline;
    XLogRecPtr flushed = GetFlushRecPtr(&timeline);

    (void)context;
    wal_fetches++;
    return (ic_watermark_point){.epoch = timeline, .position = flushed};
}

PG_FUNCTION_INFO_V1(invalcore_wal_flushed);
Datum invalcore_wal_flushed(PG_FUNCTION_ARGS)
{
    static ic_watermark_reader reader;
    ic_watermark_answer answer;
    Datum row[2];

    if (RecoveryInProgress())
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("a server in recovery has no flush position"));
    if (wal_fetches == 0)
        ic_watermark_follow_fetch(fetch_flush_position, NULL, &reader);
    answer = ic_watermark_available(&reader, GetWALInsertionTimeLine(),
                                    PG_GETARG_LSN(0));
    row[0] = BoolGetDatum(answer == IC_WATERMARK_YES);
    row[1] = Int64GetDatum(wal_fetches);
    return single_row(fcinfo, row);
}
