/* test_batch_check.c - the audit names each kind of damage. */
#include "support/testing.h"

#include "batch/batch_internal.h"
#include "support/faulty_allocator.h"

static faulty_allocator arena;
static ic_batch *batch;
static size_t window_length;

/* Two messages, two marks, and a window that starts with a wildcard. */
static void build(void)
{
    static const ic_batch_kind kinds[] = {
        {.run_class = 0},
        {.run_class = 1, .wildcard = IC_BATCH_DATABASE_WILDCARD}};
    ic_batch_options options = {
        .allocator = faulty_interface(&arena), .kinds = kinds, .kind_count = 2};
    ic_batch_mark mark;

    faulty_discard_all(&arena);
    assert_ok(ic_batch_create(&options, &batch));
    for (uint64_t value = 0; value < 2; value++) {
        assert_ok(ic_batch_add(batch, (ic_message){.value = value}));
        assert_ok(ic_batch_set_mark(batch, &mark));
    }
    for (uint64_t value = 0; value < window_length; value++)
        assert_ok(ic_batch_add(
            batch, (ic_message){.kind = value == 0, .value = value}));
    assert_sound(ic_batch_check(batch));
}

static void expect_and_rebuild(const char *words)
{
    assert_fault(ic_batch_check(batch), words);
    build();
}

static void rehash(void)
{
    batch->table = ic_internal_table_within(
        &batch->table, false, batch->table.buckets, batch->table.bucket_count);
    ic_internal_batch_hash_window(batch);
}

static int build_short(void **state)
{
    (void)state;
    window_length = 3;
    build();
    return 0;
}

static int build_long(void **state)
{
    (void)state;
    window_length = IC_BATCH_CHECKPOINT_GAP;
    build();
    return 0;
}

static int discard(void **state)
{
    (void)state;
    faulty_discard_all(&arena);
    return 0;
}

static void names_faults_in_sizes_and_flags(void **state)
{
    (void)state;
    batch->count = batch->capacity + 1;
    expect_and_rebuild("more messages than room");
    batch->cap = batch->capacity - 1;
    expect_and_rebuild("cap");
    batch->window = batch->count + 1;
    expect_and_rebuild("beyond the end");
    batch->depth = 0;
    expect_and_rebuild("number of marks");
    batch->depth = batch->level_capacity + 1;
    expect_and_rebuild("number of marks");
    batch->overflowed = true;
    expect_and_rebuild("outlive an overflow");
    batch->reset_pending = true;
    expect_and_rebuild("without an overflow");
    batch->reset_run = true;
    expect_and_rebuild("without an overflow");
}

static void names_faults_in_messages(void **state)
{
    (void)state;
    batch->entries[0].message.kind = 2;
    expect_and_rebuild("undeclared kind");
    batch->entries[0].message.kind = 1;
    expect_and_rebuild("wrong class");
    batch->entries[1].serial_and_state = batch->entries[0].serial_and_state;
    expect_and_rebuild("serials are out of order");
    batch->serial_base--;
    expect_and_rebuild("serials are out of order");
    batch->serial_base++;
    expect_and_rebuild("gap");
    batch->entries[4].message = batch->entries[3].message;
    rehash();
    expect_and_rebuild("repeat was kept");
    batch->window_has_wildcard = false;
    expect_and_rebuild("wildcard went unnoticed");
}

static void names_faults_in_the_table(void **state)
{
    (void)state;
    batch->checkpoints[0].cursors[0] = ic_batch_next_serial(batch);
    expect_and_rebuild("checkpoint has passed");
    batch->links[5] = 1;
    expect_and_rebuild("chain is broken");
    batch->count--;
    rehash();
    batch->count++;
    expect_and_rebuild("cannot be found");
}

static void names_faults_in_marks(void **state)
{
    (void)state;
    batch->levels[0].mark = 1;
    expect_and_rebuild("not the start");
    batch->levels[0].start = 1;
    expect_and_rebuild("not the start");
    batch->last_mark--;
    expect_and_rebuild("issued again");
    batch->levels[2].start++;
    expect_and_rebuild("spans a mark");
    batch->levels[1].mark = batch->levels[2].mark;
    expect_and_rebuild("marks are out of order");
    batch->levels[1].start = batch->levels[2].start + 1;
    expect_and_rebuild("marks are out of order");
    batch->levels[1].cursors[1]--;
    expect_and_rebuild("outside its mark");
    batch->levels[1].cursors[1] = ic_batch_next_serial(batch) + 1;
    expect_and_rebuild("outside its mark");
    batch->levels[1].cursors[0]++;
    expect_and_rebuild("passed a pending message");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(names_faults_in_sizes_and_flags, build_short),
        cmocka_unit_test_setup(names_faults_in_messages, build_short),
        cmocka_unit_test_setup(names_faults_in_the_table, build_long),
        cmocka_unit_test_setup(names_faults_in_marks, build_short),
    };

    return cmocka_run_group_tests(tests, NULL, discard);
}
