// shim.cpp - bench.h on top of Google Benchmark.
#include "harness/shim.h"

#include <benchmark/benchmark.h>

#include <chrono>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <set>

struct bench_state {
    benchmark::State &google;
    const std::string &name;
    bool checked = false;
    bool started = false;
    uint64_t steps = 0; // up to the last pause, or the end of the loop
};

namespace
{

// One case may hold this many fixtures at once.
constexpr size_t kept_fixtures = 8;
constexpr size_t cache_line = 64;

struct Answer {
    std::string given_by;
    uint64_t digest;
};

struct Fixture {
    std::string key;
    std::unique_ptr<void, void (*)(void *)> data;
};

shim::Settings settings;
std::set<std::string> case_names;
std::map<std::string, Answer> answer_of_cell;
std::map<std::string, shim::Footprint> footprint_of_case;
std::list<Fixture> fixtures; // most recently used first
bool failed = false;
thread_local uint64_t steps;

// Suites announce themselves before main, so this cannot be a plain global.
std::vector<void (*)()> &suites()
{
    static std::vector<void (*)()> all;
    return all;
}

std::string formatted(const char *format, va_list arguments)
{
    char text[4096];

    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): callers start it
    std::vsnprintf(text, sizeof text, format, arguments);
    return text;
}

void fail(bench_state *state, const std::string &cause)
{
    std::fprintf(stderr, "invalcore-bench: %s: %s\n", state->name.c_str(),
                 cause.c_str());
    state->google.SkipWithError(cause.c_str());
    failed = true;
}

void report_steps(bench_state *state)
{
    const auto &counters = state->google.counters;
    const auto operations = counters.find("operations");
    double share = static_cast<double>(state->steps) /
                   static_cast<double>(state->google.iterations());

    if (operations != counters.end() && operations->second > 0)
        share /= operations->second;
    bench_counter(state, "steps", share);
}

} // namespace

// Called from every basic block of invalcore-bench-steps, and from nowhere in
// the program that is timed.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the compiler names it
extern "C" void __sanitizer_cov_trace_pc()
{
    steps++;
}

void shim::add_cases(const Settings &chosen)
{
    settings = chosen;
    for (auto suite : suites())
        suite();
}

bool shim::any_case_failed()
{
    return failed;
}

void bench_add_suite(void (*suite)())
{
    suites().push_back(suite);
}

bench_tier bench_chosen_tier()
{
    return settings.tier;
}

size_t bench_trace_count()
{
    return settings.traces.size();
}

const char *bench_trace_path(size_t index)
{
    return settings.traces.at(index).c_str();
}

uint64_t bench_reorder_limit()
{
    return settings.limit;
}

void bench_add(bench_case run, const void *argument, size_t argument_size,
               const char *name_format, ...)
{
    va_list arguments;
    va_start(arguments, name_format);
    const std::string name = formatted(name_format, arguments);
    va_end(arguments);
    if (!case_names.insert(name).second)
        bench_die("two cases are named %s", name.c_str());

    const auto *bytes = static_cast<const char *>(argument);
    const std::vector<char> copy(bytes, bytes + argument_size);
    auto body = [run, name, copy](benchmark::State &google) {
        bench_state state{google, name};

        run(&state, copy.data());
        if (!state.checked)
            fail(&state, "gave no answer to check");
        if (state.steps > 0)
            report_steps(&state);
    };
#ifndef __clang_analyzer__ // it cannot see Google Benchmark take ownership
    benchmark::RegisterBenchmark(name.c_str(), body)
        ->Unit(benchmark::kMicrosecond);
#else
    (void)body;
#endif
}

bool bench_next(bench_state *state)
{
    if (!state->started) {
        state->started = true;
        steps = 0;
    }
    state->steps = steps;
    return state->google.KeepRunning();
}

void bench_pause(bench_state *state)
{
    state->google.PauseTiming();
    state->steps = steps;
}

void bench_resume(bench_state *state)
{
    steps = state->steps;
    state->google.ResumeTiming();
}

void bench_operations(bench_state *state, uint64_t count)
{
    bench_counter(state, "operations", static_cast<double>(count));
}

void bench_counter(bench_state *state, const char *name, double value)
{
    state->google.counters[name] = value;
}

void bench_watch(bench_state *state, bench_watched work, const void *argument)
{
    const auto [known, is_new] = footprint_of_case.try_emplace(state->name);
    shim::Footprint &footprint = known->second;

    if (is_new)
        footprint = shim::measure_footprint(work, argument);
    if (footprint.bytes > 0)
        bench_counter(state, "bytes", static_cast<double>(footprint.bytes));
    bench_counter(state, "worst_ns", static_cast<double>(footprint.longest_ns));
}

void bench_answer(bench_state *state, uint64_t digest)
{
    const std::string cell = state->name.substr(0, state->name.rfind('/'));
    const Answer &first =
        answer_of_cell.emplace(cell, Answer{state->name, digest}).first->second;

    state->checked = true;
    if (digest != first.digest)
        fail(state, "answered " + std::to_string(digest) + ", but " +
                        first.given_by + " answered " +
                        std::to_string(first.digest));
}

void bench_expect(bench_state *state, const char *what, uint64_t actual,
                  uint64_t expected)
{
    state->checked = true;
    if (actual != expected)
        fail(state, std::string(what) + " is " + std::to_string(actual) +
                        ", not " + std::to_string(expected));
}

void bench_die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const std::string cause = formatted(format, arguments);
    va_end(arguments);
    std::fprintf(stderr, "invalcore-bench: %s\n", cause.c_str());
    std::exit(EXIT_FAILURE);
}

void *bench_allocate(size_t count, size_t item_size)
{
    void *block = nullptr;
    size_t size = 0;

    if (__builtin_mul_overflow(count, item_size, &size) ||
        posix_memalign(&block, cache_line, size > 0 ? size : 1) != 0)
        bench_die("out of memory for %zu items of %zu bytes", count, item_size);
    return std::memset(block, 0, size);
}

void *bench_fixture(void *(*build)(const void *argument),
                    void (*destroy)(void *fixture), const void *argument,
                    const char *key_format, ...)
{
    va_list arguments;
    va_start(arguments, key_format);
    const std::string key = formatted(key_format, arguments);
    va_end(arguments);

    for (auto kept = fixtures.begin(); kept != fixtures.end(); ++kept) {
        if (kept->key == key) {
            fixtures.splice(fixtures.begin(), fixtures, kept);
            return kept->data.get();
        }
    }
    if (fixtures.size() >= kept_fixtures)
        fixtures.pop_back();
    void *data = build(argument);
    fixtures.push_front({key, {data, destroy}});
    return data;
}

uint64_t bench_nanoseconds()
{
    return std::chrono::nanoseconds(
               std::chrono::steady_clock::now().time_since_epoch())
        .count();
}
