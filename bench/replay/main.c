/* main.c - the command line of invalcore-replay. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "play.h"
#include "trace.h"

#define PROGRAM "invalcore-replay"
#define USAGE "Usage: " PROGRAM " [--limit BYTES] [--log] TRACE\n"
#define EXIT_USAGE 2

typedef struct command {
    play_options options;
    const char *path;
    bool help;
} command;

static void print_help(void)
{
    printf(
        USAGE
        "\n"
        "Run a trace through libinvalcore, and print its result. TRACE is a\n"
        "text file, plain or compressed with zstd; - is standard input.\n"
        "\n"
        "  --limit BYTES  evict while a reorder trace's total is at least\n"
        "                 this (default %d)\n"
        "  --log          first print 'evict XID BYTES' for each eviction\n"
        "  --help         show this help\n"
        "\n"
        "A trace has one event a line, all of one kind; # starts a comment.\n"
        "\n"
        "  reorder  change XID BYTES\n"
        "           end XID\n"
        "  inval    lookup TABLESPACE RELFILENUMBER RELID\n"
        "           relcache RELID\n"
        "           catcache CACHEID HASHVALUE\n"
        "           commit\n"
        "  buffers  pool NBUFFERS\n"
        "           buffer BUFID TABLESPACE DATABASE RELFILENUMBER FORK BLOCK\n"
        "           drop TABLESPACE DATABASE RELFILENUMBER\n"
        "           truncate TABLESPACE DATABASE RELFILENUMBER FORK "
        "FIRSTBLOCK\n"
        "           commit\n"
        "\n"
        "A line may have %d bytes, and a pool %d buffers.\n"
        "See docs/traces.md for what the events mean.\n",
        TRACE_DEFAULT_LIMIT, TRACE_MAX_LINE, TRACE_MAX_POOL);
}

/* Explain a bad command line, and return false. `argument` may be NULL. */
static bool refuse(const char *cause, const char *argument)
{
    if (argument != NULL)
        fprintf(stderr, PROGRAM ": %s '%s'\n" USAGE, cause, argument);
    else
        fprintf(stderr, PROGRAM ": %s\n" USAGE, cause);
    return false;
}

static bool parse_limit(const char *text, uint64_t *limit)
{
    if (text == NULL)
        return refuse("--limit needs a number of bytes", NULL);
    if (!trace_parse_number(text, strlen(text), limit) || *limit == 0)
        return refuse("--limit must be a number of bytes from 1 to "
                      "18446744073709551615, not",
                      text);
    return true;
}

static bool parse_command(char **arguments, command *parsed)
{
    static const char limit_equals[] = "--limit=";
    bool options_ended = false;
    bool valid = true;

    while (valid && !parsed->help && *arguments != NULL) {
        const char *argument = *arguments++;

        if (options_ended || argument[0] != '-' || argument[1] == '\0') {
            if (parsed->path != NULL)
                return refuse("one TRACE at a time; unexpected", argument);
            parsed->path = argument;
        } else if (strcmp(argument, "--") == 0) {
            options_ended = true;
        } else if (strcmp(argument, "--help") == 0 ||
                   strcmp(argument, "-h") == 0) {
            parsed->help = true;
        } else if (strcmp(argument, "--log") == 0) {
            parsed->options.log = true;
        } else if (strcmp(argument, "--limit") == 0) {
            valid = parse_limit(*arguments++, &parsed->options.limit);
        } else if (strncmp(argument, limit_equals, strlen(limit_equals)) == 0) {
            valid = parse_limit(argument + strlen(limit_equals),
                                &parsed->options.limit);
        } else {
            return refuse("unknown option", argument);
        }
    }
    if (valid && !parsed->help && parsed->path == NULL)
        return refuse("no TRACE given; - reads standard input", NULL);
    return valid;
}

static bool replay(const char *path, const play_options *options)
{
    bool standard_input = strcmp(path, "-") == 0;
    FILE *trace = standard_input ? stdin : fopen(path, "rb");
    play_failure failure;
    bool played;

    if (trace == NULL) {
        fprintf(stderr, PROGRAM ": %s: %s\n", path, strerror(errno));
        return false;
    }
    played = play_trace(trace, options, &failure);
    if (!played) {
        fflush(options->output); /* so that the log precedes the message */
        fprintf(stderr, PROGRAM ": %s:%" PRIu64 ": %s\n",
                standard_input ? "<stdin>" : path, failure.line, failure.cause);
    }
    if (!standard_input)
        fclose(trace);
    return played;
}

static bool finish_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    fprintf(stderr, PROGRAM ": cannot write the output: %s\n", strerror(errno));
    return false;
}

int main(int argc, char **argv)
{
    command parsed = {{TRACE_DEFAULT_LIMIT, false, stdout}, NULL, false};

    if (argc < 1 || !parse_command(argv + 1, &parsed))
        return EXIT_USAGE;
    if (parsed.help)
        print_help();
    else if (!replay(parsed.path, &parsed.options))
        return EXIT_FAILURE;
    return finish_output() ? EXIT_SUCCESS : EXIT_FAILURE;
}
