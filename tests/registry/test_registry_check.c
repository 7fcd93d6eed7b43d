/* test_registry_check.c - the audit names each kind of damage. */
#include "support/testing.h"

#include "registry/registry_internal.h"
#include "support/faulty_allocator.h"

static faulty_allocator arena;
static ic_registry *registry;
static ic_registry_entry *entries;

static void ignore(void *context, uint32_t bucket, const ic_message *message)
{
    (void)context;
    (void)bucket;
    (void)message;
}

/* Bucket 1 has entries 0, 2 and 3; bucket 2 has entry 1; 4 is a hole. */
static void build(void)
{
    static const uint32_t buckets[] = {1, 2, 1, 1, 3};
    ic_registry_options options = {.allocator = faulty_interface(&arena)};
    ic_registry_token token = 0;

    assert_ok(ic_registry_create(&options, &registry));
    for (size_t i = 0; i < 5; i++)
        assert_ok(
            ic_registry_register(registry, buckets[i], ignore, NULL, &token));
    assert_ok(ic_registry_unregister(registry, token));
    assert_sound(ic_registry_check(registry));
    entries = registry->entries;
}

static void expect_and_rebuild(const char *words)
{
    assert_fault(ic_registry_check(registry), words);
    faulty_discard_all(&arena);
    build();
}

static void names_each_fault(void **state)
{
    (void)state;
    build();
    registry->capacity = 4;
    expect_and_rebuild("more entries than room");
    registry->head.depth = IC_REGISTRY_KEPT_PASSES + 1;
    expect_and_rebuild("more passes");
    registry->count = 2;
    expect_and_rebuild("more holes");
    registry->count = 5;
    expect_and_rebuild("count is wrong");
    registry->version = entries[4].token - 1;
    expect_and_rebuild("issued again");
    registry->oldest = NULL;
    expect_and_rebuild("inline");
    entries[1].token = entries[0].token;
    expect_and_rebuild("out of order");
    entries[4].bucket = 256;
    expect_and_rebuild("no such bucket");
    entries[3].next = &entries[4];
    expect_and_rebuild("leads to no callback");
    entries[3].next = &entries[5];
    expect_and_rebuild("leads to no callback");
    entries[3].next = (void *)&entries[0].next;
    expect_and_rebuild("leads to no callback");
    entries[3].next = &entries[1];
    expect_and_rebuild("wrong bucket");
    entries[3].next = &entries[3];
    expect_and_rebuild("oldest first");
    entries[3].previous = &entries[0];
    expect_and_rebuild("backward link");
    entries[0].previous = &entries[2];
    expect_and_rebuild("lost its newest");
    registry->oldest[2] = NULL;
    expect_and_rebuild("in no bucket");
    ic_registry_destroy(registry);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_each_fault)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
