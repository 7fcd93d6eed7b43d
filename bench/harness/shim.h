// shim.h - what the shim's main program shares with its C interface.
#ifndef BENCH_SHIM_H
#define BENCH_SHIM_H

#include <string>
#include <vector>

#include "harness/bench.h"
#include "trace.h"

namespace shim
{

struct Settings {
    bench_tier tier = BENCH_DEFAULT;
    std::vector<std::string> traces;
    uint64_t limit = TRACE_DEFAULT_LIMIT;
};

// Run every BENCH_SUITE, which registers its cases with Google Benchmark.
void add_cases(const Settings &chosen);

// Whether any case that ran gave a wrong answer.
bool any_case_failed();

struct Footprint {
    size_t bytes; // 0 if malloc cannot tell
    uint64_t longest_ns;
};

Footprint measure_footprint(bench_watched work, const void *argument);

} // namespace shim

#endif
