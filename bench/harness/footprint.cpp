// footprint.cpp - the memory that some work holds, and its longest pause.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "harness/shim.h"

#ifdef BENCH_HAVE_MALLINFO2
#include <malloc.h>
#endif

struct bench_watcher {
    std::vector<uint64_t> quickest; // of each lap, over all passes so far
    size_t laps = 0;
    uint64_t lap_start = 0;
    bool weighing = false;
    size_t most_bytes = 0;
};

namespace
{

// A stall of the work recurs at the same operation. An interrupt does not.
constexpr int timed_passes = 3;
constexpr size_t weighings = 256;

size_t allocated_bytes()
{
#ifdef BENCH_HAVE_MALLINFO2
    const struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
#else
    return 0;
#endif
}

// glibc counts the blocks in a thread's cache as used, so one that came from
// there would weigh nothing. A new thread has none, but having had one slows
// malloc for good, so it runs in a child process.
size_t weigh(bench_watcher &watcher, bench_watched work, const void *argument)
{
    void *shared = mmap(nullptr, sizeof(size_t), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t child = shared != MAP_FAILED ? fork() : -1;
    int status = 0;

    if (child == 0) {
        std::thread([&] {
            const std::vector<char> makes_the_cache(1);
            bench_keep(reinterpret_cast<uintptr_t>(makes_the_cache.data()));
            const size_t before = watcher.most_bytes = allocated_bytes();

            watcher.weighing = true;
            work(&watcher, argument);
            *static_cast<size_t *>(shared) = watcher.most_bytes - before;
        }).join();
        _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        bench_die("the process that measures memory failed");
    const size_t bytes = *static_cast<size_t *>(shared);
    munmap(shared, sizeof(size_t));
    return bytes;
}

} // namespace

void bench_record_lap(bench_watcher *watcher)
{
    const uint64_t took = bench_nanoseconds() - watcher->lap_start;
    std::vector<uint64_t> &quickest = watcher->quickest;
    const size_t lap = watcher->laps++;

    if (watcher->weighing) {
        const size_t laps_left = quickest.size() - watcher->laps;

        if (laps_left % (quickest.size() / weighings + 1) == 0)
            watcher->most_bytes =
                std::max(watcher->most_bytes, allocated_bytes());
    } else if (lap < quickest.size()) {
        quickest[lap] = std::min(quickest[lap], took);
    } else {
        quickest.push_back(lap == 0 ? 0 : took);
    }
    watcher->lap_start = bench_nanoseconds();
}

shim::Footprint shim::measure_footprint(bench_watched work,
                                        const void *argument)
{
    bench_watcher watcher;

    for (int pass = 0; pass < timed_passes; pass++) {
        work(&watcher, argument);
        watcher.laps = 0;
    }

    Footprint found{weigh(watcher, work, argument), 0};
    for (uint64_t took : watcher.quickest)
        found.longest_ns = std::max(found.longest_ns, took);
    return found;
}
