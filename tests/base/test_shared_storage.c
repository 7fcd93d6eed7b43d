/* The storage that gate, scanhint and watermark accept. */
#include "support/testing.h"

#include "base/atomics.h"
#include "invalcore/gate.h"
#include "invalcore/scanhint.h"
#include "invalcore/watermark.h"

typedef enum part {
    GATE,
    SCANHINT,
    WATERMARK
} part;

typedef enum action {
    INIT,
    ATTACH
} action;

static uint64_t storage[256];

/* Under default options. Only a call that succeeds may set its result. */
static void expect(part kind, action call, void *at, size_t size,
                   ic_status expected)
{
    ic_gate *gate = NULL;
    ic_scanhint *table = NULL;
    ic_watermark *mark = NULL;
    ic_status status;

    if (kind == GATE)
        status = call == INIT ? ic_gate_init(at, size, NULL, &gate)
                              : ic_gate_attach(at, size, &gate);
    else if (kind == SCANHINT)
        status = call == INIT ? ic_scanhint_init(at, size, NULL, &table)
                              : ic_scanhint_attach(at, size, &table);
    else
        status = call == INIT ? ic_watermark_init(at, size, NULL, &mark)
                              : ic_watermark_attach(at, size, &mark);
    assert_int_equal(status, expected);
    assert_int_equal(gate != NULL || table != NULL || mark != NULL,
                     status == IC_OK);
}

static void bad_storage_is_refused_untouched(void **state)
{
    const size_t sizes[] = {ic_gate_size(NULL), ic_scanhint_size(NULL),
                            ic_watermark_size(NULL)};
    uint64_t before[256];

    (void)state;
    if (!IC_HAVE_ATOMICS)
        skip();
    for (part kind = GATE; kind <= WATERMARK; kind++) {
        size_t size = sizes[kind];

        /* It holds zeros at first, and then the part before. */
        expect(kind, ATTACH, storage, sizeof storage, IC_INVALID);
        expect(kind, INIT, storage, size, IC_OK);
        memcpy(before, storage, sizeof storage);
        for (action call = INIT; call <= ATTACH; call++) {
            expect(kind, call, NULL, size, IC_INVALID);
            expect(kind, call, (char *)storage + 4, size, IC_INVALID);
            expect(kind, call, storage, 8, IC_INVALID);
            expect(kind, call, storage, size - 1, IC_INVALID);
        }
        expect(kind, ATTACH, storage, size, IC_OK);
        assert_memory_equal(storage, before, sizeof storage);
    }
}

static void a_capacity_above_the_maximum_is_refused(void **state)
{
    ic_gate_options keys = {.capacity = IC_GATE_MAX_CAPACITY};
    ic_scanhint_options hints = {.capacity = IC_SCANHINT_MAX_CAPACITY};
    ic_gate *gate;
    ic_scanhint *table;

    (void)state;
    assert_int_not_equal(ic_gate_size(&keys), 0);
    assert_int_not_equal(ic_scanhint_size(&hints), 0);
    keys.capacity++;
    hints.capacity++;
    assert_int_equal(ic_gate_size(&keys), 0);
    assert_int_equal(ic_scanhint_size(&hints), 0);
    hints.capacity = SIZE_MAX;
    assert_int_equal(ic_gate_init(storage, SIZE_MAX, &keys, &gate),
                     IC_TOO_LARGE);
    assert_int_equal(ic_scanhint_init(storage, SIZE_MAX, &hints, &table),
                     IC_TOO_LARGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_storage_is_refused_untouched),
        cmocka_unit_test(a_capacity_above_the_maximum_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
