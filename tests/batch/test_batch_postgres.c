/* test_batch_postgres.c - each of PostgreSQL's merging rules, as options. */
#include "batch_script.h"

#include "invalcore/registry.h"

static void equal_catcache_messages_merge(void **state)
{
    (void)state;
    add("c7#1 c7#2 c7#1@0 c8#1 c7#1 c7#1@0");
    expect_run(IC_BATCH_START, "c7#1 c7#2 c7#1@0 c8#1");
}

static void equal_catalog_and_snapshot_messages_merge(void **state)
{
    (void)state;
    add("g7 s7 c7 g7 s7 g7@6");
    expect_run(IC_BATCH_START, "g7 c7 g7@6 s7");
}

static void zero_is_no_wildcard_for_other_kinds(void **state)
{
    (void)state;
    add("r0@0 c0 c7 g0 g7 s0 s0@0 s7");
    expect_run(IC_BATCH_START, "c0 c7 g0 g7 r0@0 s0 s0@0 s7");
}

/* A whole-relcache flush skips new relations, so r7 must stay. */
static void relation_zero_suppresses_only_later_messages(void **state)
{
    (void)state;
    add("r7 r7 y7 y7 r0 r8 y8 y0 y9 r0 y0 r9@6");
    expect_run(IC_BATCH_START, "r7 y7 r0 y8 y0 r9@6");
}

static void database_zero_is_shared_except_for_relsync(void **state)
{
    (void)state;
    add("r0@0 r7 r7@6 r7@0 r0 y0@0 y7 y7@0");
    expect_run(IC_BATCH_START, "r0@0 y0@0 y7");
}

static void a_local_wildcard_spares_shared_relations(void **state)
{
    (void)state;
    add("r0 r7@0 r0@0");
    expect_run(IC_BATCH_START, "r0 r7@0 r0@0");
}

/* The host sends smgr and relmap messages at once, and declares neither. */
static void immediate_messages_cannot_be_deferred(void **state)
{
    ic_message smgr = {.kind = sizeof kind_letters - 2};

    (void)state;
    assert_int_equal(ic_batch_add(batch, smgr), IC_INVALID);
    expect_run(IC_BATCH_START, "");
}

static void merged_commands_keep_catcache_first(void **state)
{
    ic_batch *later = create_batch(0);

    (void)state;
    add("r7");
    add_to(later, "c1 r7");
    assert_ok(ic_batch_merge(batch, later));
    expect_run(IC_BATCH_START, "c1 r7");
    ic_batch_destroy(later);
}

static void executed_messages_suppress_nothing(void **state)
{
    (void)state;
    add("c1 r7 r0");
    expect_run(IC_BATCH_START, "c1 r7 r0");
    add("r7 c1 r8");
    expect_run(IC_BATCH_START, "c1 r7 r8");
    expect_visit(IC_BATCH_ALL, "c1 c1 r7 r0 r7 r8");
}

static void nothing_merges_across_a_subtransaction(void **state)
{
    ic_batch_mark child;

    (void)state;
    add("c1 r0");
    child = set_mark();
    add("c1 r7");
    assert_ok(ic_batch_merge_mark(batch, child));
    add("c1");
    expect_run(IC_BATCH_START, "c1 c1 c1 r0 r7");
}

static void an_inplace_update_is_sent_alone_without_allocating(void **state)
{
    ic_batch_mark update;

    (void)state;
    add("c1 c2");
    update = set_mark();
    add("r7 c1");
    faulty.forbidden = true;
    assert_ok(ic_batch_visit(batch, update, IC_BATCH_ALL, transcribe, NULL));
    expect_heard("c1 r7");
    assert_ok(ic_batch_rollback(batch, update, NULL, NULL));
    expect_run(IC_BATCH_START, "c1 c2");
}

static void abort_replays_earlier_commands_only(void **state)
{
    (void)state;
    add("r7 c1");
    expect_run(IC_BATCH_START, "c1 r7");
    add("c2");
    expect_run(IC_BATCH_START, "c2");
    add("c3 r8");
    expect_rollback(IC_BATCH_START, "c1 c2 r7");
    expect_visit(IC_BATCH_ALL, "");
}

static void commit_broadcasts_surviving_subtransactions(void **state)
{
    ic_batch_mark child = set_mark();

    (void)state;
    add("r7 c1");
    expect_run(child, "c1 r7");
    assert_ok(ic_batch_merge_mark(batch, child));
    child = set_mark();
    add("c2");
    expect_run(child, "c2");
    expect_rollback(child, "c2");
    add("c3");
    expect_visit(IC_BATCH_ALL, "c1 c3 r7");
}

/* So only a receiver, which sets a cap, ever falls back on a reset. */
static void a_sender_never_overflows(void **state)
{
    (void)state;
    for (uint64_t value = 0; value < 5000; value++)
        assert_ok(ic_batch_add(batch, (ic_message){.value = value}));
    assert_false(ic_batch_overflowed(batch));
    assert_int_equal(ic_batch_count(batch), 5000);
}

static bool is_visible(void *context, const ic_message *message)
{
    (void)context;
    return message->database == OWN_DATABASE ||
           (message->database == 0 && kind_letters[message->kind] != 'y');
}

static void relay(void *context, uint32_t bucket, const ic_message *message)
{
    (void)bucket;
    transcribe(context, message);
}

static void a_registry_hears_its_own_and_shared_databases(void **state)
{
    static const ic_registry_route routes[] = {{.bucket = 0, .id_count = 100},
                                               {.bucket = 100},
                                               {.bucket = 101},
                                               {.bucket = 102}};
    static const uint32_t heard[] = {3, 101, 102};
    ic_registry_routing routing = {
        .routes = routes, .route_count = 4, .accepts = is_visible};
    ic_batch_portion portion;
    ic_registry *registry;

    (void)state;
    assert_ok(ic_registry_create(NULL, &registry));
    for (size_t i = 0; i < 3; i++)
        assert_ok(ic_registry_register(registry, heard[i], relay, NULL, NULL));
    add("r7@6 r7@0 y7@0 y7 s7 c1#2 c1#3 g7 c1#3@6");
    while (ic_batch_take(batch, IC_BATCH_START, &portion) == IC_OK)
        ic_registry_dispatch_batch(registry, &routing, portion.messages,
                                   portion.count, NULL);
    expect_heard("c1#3 r7@0 y7");
    ic_registry_destroy(registry);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        batch_test(equal_catcache_messages_merge),
        batch_test(equal_catalog_and_snapshot_messages_merge),
        batch_test(zero_is_no_wildcard_for_other_kinds),
        batch_test(relation_zero_suppresses_only_later_messages),
        batch_test(database_zero_is_shared_except_for_relsync),
        batch_test(a_local_wildcard_spares_shared_relations),
        batch_test(immediate_messages_cannot_be_deferred),
        batch_test(merged_commands_keep_catcache_first),
        batch_test(executed_messages_suppress_nothing),
        batch_test(nothing_merges_across_a_subtransaction),
        batch_test(an_inplace_update_is_sent_alone_without_allocating),
        batch_test(abort_replays_earlier_commands_only),
        batch_test(commit_broadcasts_surviving_subtransactions),
        batch_test(a_sender_never_overflows),
        batch_test(a_registry_hears_its_own_and_shared_databases),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
