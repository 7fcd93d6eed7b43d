-- The functions of pg_invalcore, which let tests/postgres call the glue in
-- live backends. They are in the schema invalcore, for superusers only.
-- To try them by hand: make -C tests/postgres/extension install

\echo Load this file with CREATE EXTENSION pg_invalcore. \quit

-- The relfilenumber cache: pg_filenode_relation on a revmap

CREATE FUNCTION filenode_relation(tablespace oid, filenode oid)
RETURNS regclass
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_filenode_relation';

CREATE FUNCTION filenode_cache(OUT entries bigint, OUT searches bigint)
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_filenode_cache';

-- The buffers that a drop would empty, by scan or by an index of a snapshot

-- A database alone, a relation's three numbers, or all five for a cutoff.
CREATE TYPE drop_target AS (
    tablespace oid, database oid, filenode oid, fork int, first_block bigint);

CREATE FUNCTION buffers_to_drop(targets drop_target[], indexed bool)
RETURNS TABLE (bufferid int, descriptors_read bigint)
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_buffers_to_drop';

-- The largest-transaction queue, over dummy transactions

CREATE FUNCTION txn_reset() RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_txn_reset';

CREATE FUNCTION txn_reserve(count bigint) RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_txn_reserve';

CREATE FUNCTION txn_add(txn int, bytes bigint, streamable bool = false)
RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_txn_add';

CREATE FUNCTION txn_subtract(txn int, bytes bigint) RETURNS bool
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_txn_subtract';

CREATE FUNCTION txn_remove(txn int) RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_txn_remove';

CREATE FUNCTION txn_largest(streamable_only bool = false,
    OUT txn int, OUT bytes bigint, OUT queued bigint, OUT total bigint)
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_txn_largest';

-- Callbacks that listen to real invalidations

CREATE FUNCTION listen(cache text, reaction text = 'stay') RETURNS int
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_listen';

CREATE FUNCTION unlisten(listener int) RETURNS bool
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_unlisten';

CREATE FUNCTION heard() RETURNS TABLE (listener int, value bigint)
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_heard';

CREATE FUNCTION syscache_key(cache text, object oid,
    OUT id int, OUT hash bigint)
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_syscache_key';

-- Collecting, executing and broadcasting invalidation messages

CREATE TYPE message AS (kind text, cache int, database oid, value bigint);

CREATE FUNCTION transaction_messages() RETURNS SETOF message
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_transaction_messages';

CREATE FUNCTION batch_reset(cap bigint = 0) RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_batch_reset';

CREATE FUNCTION batch_add(kind text, cache int, database oid, value bigint)
RETURNS bool
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_batch_add';

CREATE FUNCTION batch_add_transaction() RETURNS int
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_batch_add_transaction';

CREATE FUNCTION batch_set_mark() RETURNS bigint
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_batch_set_mark';

CREATE FUNCTION batch_merge_mark(mark bigint) RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_batch_merge_mark';

CREATE FUNCTION batch_run(since bigint = 0) RETURNS SETOF message
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_batch_run';

CREATE FUNCTION batch_rollback(mark bigint = 0) RETURNS SETOF message
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_batch_rollback';

CREATE FUNCTION batch_run_callbacks(since bigint = 0) RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_batch_run_callbacks';

CREATE FUNCTION batch_broadcast() RETURNS SETOF message
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_batch_broadcast';

-- Shared memory: these need shared_preload_libraries, wal_flushed aside

CREATE FUNCTION watermark_advance(epoch bigint, place bigint) RETURNS bool
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_watermark_advance';

CREATE FUNCTION watermark_switch(epoch bigint, place bigint) RETURNS bool
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_watermark_switch';

CREATE FUNCTION watermark_available(epoch bigint, place bigint) RETURNS text
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_watermark_available';

CREATE FUNCTION watermark_caught_up(epoch bigint, place bigint) RETURNS text
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_watermark_caught_up';

CREATE FUNCTION watermark_refresh(OUT epoch bigint, OUT place bigint)
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_watermark_refresh';

CREATE FUNCTION wal_flushed(lsn pg_lsn, OUT flushed bool, OUT fetches bigint)
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_wal_flushed';

CREATE FUNCTION scan_blocks(relation regclass, joined bool = true,
    at_most bigint = 4294967295) RETURNS SETOF bigint
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_scan_blocks';

CREATE FUNCTION gated(key int, query text, lease_ms bigint = 600000,
    patience_ms bigint = 600000, cheap bool = false,
    OUT outcome text, OUT value bigint)
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_gated';

CREATE FUNCTION gate_invalidate(key int) RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'invalcore_gate_invalidate';

-- These read any relation's blocks and invalidate other sessions' caches.
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA invalcore FROM PUBLIC;
