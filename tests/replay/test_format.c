/* test_format.c - what the reader accepts, and how it refuses the rest. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"
#include "support/random.h"
#include "support/testing.h"
#include "trace.h"

#define MARK "\xef\xbb\xbf"
#define TIDY "change 1 1048570\nchange 2 6\nend 2\n"
#define TIDY_OUTCOME "evict 1 1048570\nchanges=2 evictions=1\n"
#define EMPTY "the trace is empty: no event tells its kind"
#define TOO_LONG "the line is too long: the limit is 65536 bytes"
#define CUT_OFF "the zstd data is cut off"

static const char *outcome_of_file(const void *bytes, size_t size)
{
    return outcome_of_bytes(bytes, size, TRACE_DEFAULT_LIMIT);
}

static void spelling_changes_nothing(void **state)
{
    static const char *const spellings[] = {
        TIDY,
        "change 1 1048570\r\nchange 2 6\r\nend 2\r\n",
        "change 1 1048570 # old Mac\rchange 2 6\rend 2\r",
        "change\t1\t1048570\n\tchange  2 \t6 \nend 2\t\n",
        (MARK TIDY),
        (MARK "# joined\nchange 1 1048570\n" MARK "change 2 6\nend 2\n"),
        "\n\nchange 1 1048570\n \t\n\r\nchange 2 6\nend 2\n\n",
        "CHANGE 1 1048570\nChange 2 6\neND 2\n",
        "change 1 1048570\nchange 2 6",
        "#\nchange 1 1048570#end 1\n# \xc3\xa9\xff\nchange 2 6 # 7\n#",
        "change 01 0000000000000000000000001048570\nchange 2 06\n",
        ("commit\nCOMMIT\n" TIDY),
    };

    (void)state;
    for (size_t i = 0; i < sizeof spellings / sizeof spellings[0]; i++)
        assert_outcome(spellings[i], TIDY_OUTCOME);
}

static void lines_are_counted_whatever_ends_them(void **state)
{
    (void)state;
    assert_outcome("# a\n\nend 1\r\n\r\n\rend 2\nx", "7: unknown verb 'x'");
}

static void unknown_verbs_are_quoted_safely(void **state)
{
    (void)state;
    assert_outcome("chang 1 2", "1: unknown verb 'chang'");
    assert_outcome("changes 1 2", "1: unknown verb 'changes'");
    assert_outcome("change,1,2", "1: unknown verb 'change,1,2'");
    assert_outcome("\x1b[2J\xff", "1: unknown verb '\\x1b[2J\\xff'");
    assert_outcome("abcdefghijklmnopqrstuvwxyz0123456789",
                   "1: unknown verb 'abcdefghijklmnopqrstuvwxyz012345...'");
    assert_string_equal(outcome_of_file("end\0 1", 6),
                        "1: unknown verb 'end\\x00'");
}

/* Each verb, with `before` making it legal. */
static const struct {
    const char *before;
    const char *verb;
    size_t fields;
} verbs[] = {
    {"end 1", "change", 2},    {"end 1", "end", 1},
    {"commit", "lookup", 3},   {"commit", "relcache", 1},
    {"commit", "catcache", 2}, {"commit", "pool", 1},
    {"pool 2", "buffer", 6},   {"pool 2", "drop", 3},
    {"pool 2", "truncate", 5}, {"pool 2", "commit", 0},
};
#define VERB_COUNT (sizeof verbs / sizeof verbs[0])

/* All fields are 1, but for field `odd_one`, which is `odd_text`. */
static const char *outcome_of_verb(size_t verb, size_t fields, size_t odd_one,
                                   const char *odd_text)
{
    char trace[128];
    int used = sprintf(trace, "%s\n%s", verbs[verb].before, verbs[verb].verb);

    for (size_t i = 0; i < fields; i++)
        used += sprintf(trace + used, " %s", i == odd_one ? odd_text : "1");
    return outcome_of(trace);
}

static void each_verb_takes_one_field_count(void **state)
{
    (void)state;
    for (size_t verb = 0; verb < VERB_COUNT; verb++)
        for (size_t fields = 0; fields <= 9; fields++)
            assert_mentions(
                outcome_of_verb(verb, fields, 0, "1"),
                fields == verbs[verb].fields ? "=" : "2: wrong field count");
    assert_outcome("change 1", "1: wrong field count: expected 'change XID "
                               "BYTES', found 1 field");
}

static void every_field_but_bytes_has_32_bits(void **state)
{
    (void)state;
    for (size_t verb = 0; verb < VERB_COUNT; verb++)
        for (size_t field = 0; field < verbs[verb].fields; field++)
            assert_mentions(
                outcome_of_verb(verb, verbs[verb].fields, field, "4294967296"),
                verb == 0 && field == 1 ? "evict 1 4294967296\n"
                                        : " 4294967296 is out of range");
}

static void numbers_are_bounded(void **state)
{
    (void)state;
    assert_outcome("change 4294967295 18446744073709551615",
                   "evict 4294967295 18446744073709551615\n"
                   "changes=1 evictions=1\n");
    assert_outcome("change 1 18446744073709551616",
                   "1: BYTES 18446744073709551616 is out of range: the limits "
                   "are 0 and 18446744073709551615");
    assert_mentions(outcome_of("change 1 36893488147419103233"), "of range");
    assert_mentions(outcome_of("catcache 255 0"), "callbacks=0");
    assert_outcome("catcache 256 0",
                   "1: CACHEID 256 is out of range: the limits are 0 and 255");
    assert_mentions(outcome_of("pool 0"), "1: NBUFFERS 0 is out of range");
    assert_outcome("pool 1073741825", "1: NBUFFERS 1073741825 is out of range: "
                                      "the limits are 1 and 1073741824");
    assert_outcome("pool 4\nbuffer 4 1 1 1 0 0",
                   "2: BUFID 4 is out of range: the pool's ids are 0 to 3");
}

static void numbers_are_plain_digits(void **state)
{
    static const char *const words[] = {"-1",    "+1", "0x10", "1e3", "1.0",
                                        "1,000", "1k", ":",    "/"};

    (void)state;
    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++)
        assert_mentions(outcome_of_verb(0, 2, 1, words[i]),
                        "is not an unsigned decimal number");
}

static void kinds_do_not_mix(void **state)
{
    (void)state;
    assert_outcome("end 1\ncommit", "2: mixed kinds: 'commit' does not belong "
                                    "in a reorder trace");
    assert_outcome("relcache 1\npool 1", "2: mixed kinds: 'pool' does not "
                                         "belong in an inval trace");
    assert_outcome("pool 1\ncommit\nend 1", "3: mixed kinds: 'end' does not "
                                            "belong in a buffers trace");
}

static void the_pool_comes_first_and_once(void **state)
{
    (void)state;
    assert_outcome("commit\npool 1", "dropped=0 id_sum=0 resident=0\n");
    assert_outcome("drop 1 1 1\npool 1",
                   "1: 'drop' comes before 'pool', which must be first");
    assert_outcome("pool 1\npool 1",
                   "2: a second 'pool': a trace has only one");
}

static void a_trace_needs_an_event(void **state)
{
    (void)state;
    assert_outcome("", "1: " EMPTY);
    assert_outcome(MARK "# nothing\n\ncommit\n", "3: " EMPTY);
}

static const char *outcome_of_line(const char *start, int size, const char *end)
{
    static char trace[2 * TRACE_MAX_LINE];

    sprintf(trace, "%s%*s%s", start, size, "end 1", end);
    return outcome_of(trace);
}

static void marks_and_endings_do_not_count_towards_a_line(void **state)
{
    static const char *const starts[] = {"", MARK};
    static const char *const ends[] = {"", "\n", "\r\n"};

    (void)state;
    for (size_t start = 0; start < 2; start++)
        for (size_t end = 0; end < 3; end++)
            for (int excess = 0; excess <= 5; excess++)
                assert_string_equal(
                    outcome_of_line(starts[start], TRACE_MAX_LINE + excess,
                                    ends[end]),
                    excess > 0 ? "1: " TOO_LONG : "changes=0 evictions=0\n");
}

static void an_ending_may_straddle_two_reads(void **state)
{
    (void)state;
    for (int size = TRACE_MAX_LINE - 3; size <= TRACE_MAX_LINE; size++)
        assert_string_equal(outcome_of_line("", size, "\r\nx"),
                            "2: unknown verb 'x'");
}

static void other_formats_are_named(void **state)
{
    (void)state;
    assert_outcome("\x1f\x8b\x08",
                   "1: a trace is UTF-8 text, plain or zstd, but this is gzip");
    assert_mentions(outcome_of_file("\xff\xfe#\0", 4), "this is UTF-16");
}

static void frames_may_split_the_text_anywhere(void **state)
{
    static const char skippable[] = "\x5a\x2a\x4d\x18\x02\0\0\0ab";
    const size_t size = strlen(TIDY);
    char file[256];

    (void)state;
    for (size_t split = 0; split <= size; split++) {
        size_t used = split % 2 * (sizeof skippable - 1);

        memcpy(file, skippable, used);
        used += compress_frame(file + used, 100, TIDY, split);
        used += compress_frame(file + used, 100, &TIDY[split], size - split);
        assert_string_equal(outcome_of_file(file, used), TIDY_OUTCOME);
    }
}

static void every_cut_inside_a_frame_is_refused(void **state)
{
    char file[256];
    size_t first = compress_frame(file, 100, "end 1\n", 6);
    size_t size = first + compress_frame(file + first, 100, "end 22\n", 7);

    (void)state;
    for (size_t kept = 1; kept < size; kept++)
        assert_mentions(outcome_of_file(file, kept),
                        kept == first ? "changes=0" : CUT_OFF);
    assert_string_equal(outcome_of_file(file, first + 1), "2: " CUT_OFF);
}

static void damaged_zstd_is_refused(void **state)
{
    static const char huge_window[] = "\x28\xb5\x2f\xfd\x00\x90\x01\0\0";
    char file[256] = "";
    size_t size = compress_frame(file, 100, TIDY, strlen(TIDY));

    (void)state;
    assert_mentions(outcome_of_file(file, size + 20), "damaged zstd data");
    file[size - 1] ^= 1;
    assert_mentions(outcome_of_file(file, size), "damaged zstd data");
    assert_string_equal(outcome_of_file(huge_window, sizeof huge_window - 1),
                        "1: the zstd window is beyond the limit of 128 MiB");
}

/* Random text spans several reads; regular text fills many from one. */
static void long_frames_are_read_to_their_end(void **state)
{
    enum {
        LINES = 32768,
        LINE_SIZE = 16,
        SIZE = LINES * LINE_SIZE
    };
    static char text[SIZE + 1], file[SIZE];
    uint64_t seed = 1;

    (void)state;
    for (unsigned xids = 1; xids <= 1000000; xids *= 1000000) {
        size_t size;

        for (size_t i = 0; i < LINES; i++)
            sprintf(text + i * LINE_SIZE, "change %06u 1\n",
                    (unsigned)random_below(&seed, xids));
        size = compress_frame(file, sizeof file, text, SIZE);
        assert_string_equal(outcome_of_file(file, size),
                            "changes=32768 evictions=0\n");
        assert_string_equal(outcome_of_file(file, size - 1), "32769: " CUT_OFF);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spelling_changes_nothing),
        cmocka_unit_test(lines_are_counted_whatever_ends_them),
        cmocka_unit_test(unknown_verbs_are_quoted_safely),
        cmocka_unit_test(each_verb_takes_one_field_count),
        cmocka_unit_test(every_field_but_bytes_has_32_bits),
        cmocka_unit_test(numbers_are_bounded),
        cmocka_unit_test(numbers_are_plain_digits),
        cmocka_unit_test(kinds_do_not_mix),
        cmocka_unit_test(the_pool_comes_first_and_once),
        cmocka_unit_test(a_trace_needs_an_event),
        cmocka_unit_test(marks_and_endings_do_not_count_towards_a_line),
        cmocka_unit_test(an_ending_may_straddle_two_reads),
        cmocka_unit_test(other_formats_are_named),
        cmocka_unit_test(frames_may_split_the_text_anywhere),
        cmocka_unit_test(every_cut_inside_a_frame_is_refused),
        cmocka_unit_test(damaged_zstd_is_refused),
        cmocka_unit_test(long_frames_are_read_to_their_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
