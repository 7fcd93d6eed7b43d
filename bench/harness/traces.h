// traces.h - what the three kinds of replay share: finding and reading files.
#ifndef BENCH_REPLAY_TRACES_H
#define BENCH_REPLAY_TRACES_H

#include <functional>
#include <string>
#include <vector>

#include "harness/replay.h"

namespace replay
{

struct TraceFile {
    std::string path;
    std::string name; // without folder or extensions
    trace_kind kind;
};

// Dies if one is unreadable or empty, or if two have the same name.
const std::vector<TraceFile> &trace_files();

// Returns why the benchmarks cannot take the event, or nullptr.
using EventSink = std::function<const char *(const trace_event &)>;

// Dies, naming file and line, if the trace is bad or `sink` refuses an event.
void read_events(const TraceFile &file, const EventSink &sink);

// `Loaded` is built from a TraceFile and extends the struct that `run` takes.
template <typename Loaded, typename Contender>
void add_cases(trace_kind kind, Contender run, const void *argument,
               const char *contender)
{
    struct Case {
        const TraceFile *file;
        Contender run;
        const void *argument;
    };
    const auto load_and_run = [](bench_state *state, const void *copy) {
        const Case &chosen = *static_cast<const Case *>(copy);
        const void *loaded = bench_fixture(
            [](const void *file) -> void * {
                return new Loaded(*static_cast<const TraceFile *>(file));
            },
            [](void *fixture) { delete static_cast<Loaded *>(fixture); },
            chosen.file, "trace file %s", chosen.file->name.c_str());

        chosen.run(state, static_cast<const Loaded *>(loaded), chosen.argument);
    };

    for (const TraceFile &file : trace_files()) {
        const Case added{&file, run, argument};

        if (file.kind == kind)
            bench_add(load_and_run, &added, sizeof added, "replay/%s/%s",
                      file.name.c_str(), contender);
    }
}

} // namespace replay

#endif
