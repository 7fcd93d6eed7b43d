// main.cpp - the command line of invalcore-bench.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "shim/shim.h"

namespace
{

void print_help()
{
    std::puts(
        "Usage: invalcore-bench [--smoke | --full] [--trace FILE]... [FLAGS]\n"
        "\n"
        "  --smoke       small sizes only, for checking answers\n"
        "  --full        the long sweeps too\n"
        "  --trace FILE  add replay/NAME/* cases for a trace of your own\n"
        "\n"
        "FLAGS are Google Benchmark's:\n");
    benchmark::PrintDefaultHelp();
}

std::vector<std::string> bundled_traces()
{
    std::vector<std::string> paths;
    std::error_code error;

    for (const auto &file :
         std::filesystem::directory_iterator(BENCH_TRACE_DIR, error))
        if (file.path().extension() == ".zst")
            paths.push_back(file.path());
    if (error)
        bench_die("%s: %s", BENCH_TRACE_DIR, error.message().c_str());
    std::sort(paths.begin(), paths.end());
    return paths;
}

// Reads the flags that Google Benchmark has left.
shim::Settings read_flags(int argc, char **argv)
{
    const std::string trace_equals = "--trace=";
    shim::Settings settings{BENCH_DEFAULT, bundled_traces()};

    for (int i = 1; i < argc; i++) {
        const std::string flag = argv[i];

        if (flag == "--smoke")
            settings.tier = BENCH_SMOKE;
        else if (flag == "--full")
            settings.tier = BENCH_FULL;
        else if (flag.rfind(trace_equals, 0) == 0)
            settings.traces.push_back(flag.substr(trace_equals.size()));
        else if (flag != "--trace")
            bench_die("unknown argument '%s'; try --help", flag.c_str());
        else if (++i < argc)
            settings.traces.emplace_back(argv[i]);
        else
            bench_die("--trace needs a file");
    }
    return settings;
}

} // namespace

int main(int argc, char **argv)
{
    benchmark::Initialize(&argc, argv, print_help);
    benchmark::AddCustomContext("compiler", BENCH_COMPILER);
    benchmark::AddCustomContext("flags", BENCH_FLAGS);
    shim::add_cases(read_flags(argc, argv));

    const size_t matched = benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
    return matched == 0 || shim::any_case_failed() ? EXIT_FAILURE
                                                   : EXIT_SUCCESS;
}
