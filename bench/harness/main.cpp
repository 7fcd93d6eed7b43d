// main.cpp - the command line of invalcore-bench.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "harness/shim.h"

namespace
{

void print_help()
{
    std::puts(
        "Usage: invalcore-bench [--smoke | --full] [--trace FILE]...\n"
        "                       [--limit BYTES] [FLAGS]\n"
        "\n"
        "  --smoke        small sizes only, for checking answers\n"
        "  --full         the long sweeps too\n"
        "  --trace FILE   add replay/NAME/* cases for a trace of your own\n"
        "  --limit BYTES  the memory limit of reorder traces (default 1 MiB)\n"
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

uint64_t parse_limit(const std::string &text)
{
    uint64_t limit = 0;

    if (!trace_parse_number(text.data(), text.size(), &limit) || limit == 0)
        bench_die("--limit must be a number of bytes from 1, not '%s'",
                  text.c_str());
    return limit;
}

// Reads the flags that Google Benchmark has left.
shim::Settings read_flags(int argc, char **argv)
{
    shim::Settings settings{BENCH_DEFAULT, bundled_traces()};

    for (int i = 1; i < argc; i++) {
        const std::string argument = argv[i];
        const std::string flag = argument.substr(0, argument.find('='));
        const auto value = [&]() -> std::string {
            if (flag != argument)
                return argument.substr(flag.size() + 1);
            if (++i == argc)
                bench_die("%s needs a value", flag.c_str());
            return argv[i];
        };

        if (argument == "--smoke")
            settings.tier = BENCH_SMOKE;
        else if (argument == "--full")
            settings.tier = BENCH_FULL;
        else if (flag == "--trace")
            settings.traces.push_back(value());
        else if (flag == "--limit")
            settings.limit = parse_limit(value());
        else
            bench_die("unknown argument '%s'; try --help", argument.c_str());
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
