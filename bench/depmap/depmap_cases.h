/*
 * depmap_cases.h - the depmap's cells, as templates so that every contender is
 * inlined into its loops. A contender has:
 *
 *     void replace(uint64_t owner, const dependencies &values);
 *     template <class Drop> void invalidate(uint64_t value, Drop drop);
 *
 * The second forgets each owner of the value, and passes it to `drop`.
 */
#ifndef BENCH_DEPMAP_CASES_H
#define BENCH_DEPMAP_CASES_H

#include <algorithm>
#include <array>
#include <vector>

#include "harness/bench.h"
#include "support/random.h"

namespace depmap_bench
{

constexpr size_t owners_per_value = 20;
constexpr size_t values_per_owner = 6;
/* Too many for a branch predictor to learn. */
constexpr size_t stream_length = 32768;

using dependencies = std::array<uint64_t, values_per_owner>;

/* Owners look like pointers, and values like the numbers of tables. */
class population
{
    size_t owners;
    uint64_t seed = 1;

  public:
    const size_t values;
    std::vector<dependencies> lists;

    explicit population(size_t n)
        : owners(n), values(n * values_per_owner / owners_per_value), lists(n)
    {
        for (dependencies &list : lists)
            list = any_list();
    }
    static uint64_t owner(size_t index)
    {
        return UINT64_C(0x55d000000000) + 1040 * index;
    }
    static size_t index_of(uint64_t of)
    {
        return (of - owner(0)) / 1040;
    }
    static uint64_t value(size_t index)
    {
        return 16384 + 3 * index;
    }
    uint64_t any_owner()
    {
        return owner(random_below(&seed, owners));
    }
    uint64_t any_value()
    {
        return value(random_below(&seed, values));
    }
    uint64_t any_unused_value()
    {
        return value(values + random_below(&seed, 1 << 24));
    }
    dependencies any_list()
    {
        dependencies list;

        for (uint64_t &each : list)
            each = any_value();
        return list;
    }
    template <class Index>
    void fill(Index &index, bench_watcher *watcher = nullptr) const
    {
        bench_lap(watcher);
        for (size_t i = 0; i < owners; i++) {
            index.replace(owner(i), lists[i]);
            bench_lap(watcher);
        }
    }
};

template <class Index>
void watch_growth(bench_watcher *watcher, const void *people)
{
    Index index;

    static_cast<const population *>(people)->fill(index, watcher);
}

/* Destructive: sums the owners of the first few values. */
template <class Index> uint64_t digest_of(Index &index)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < 20; i++)
        index.invalidate(population::value(i),
                         [&](uint64_t owner) { sum += owner * (i + 1); });
    return sum;
}

template <class Index> void run_miss(bench_state *state, const void *argument)
{
    size_t n = *static_cast<const size_t *>(argument);
    population people(n);
    std::vector<uint64_t> stream(Index::scans ? 16 : stream_length);
    uint64_t dropped = 0;
    Index index;

    people.fill(index);
    for (uint64_t &value : stream)
        value = people.any_unused_value();
    while (bench_next(state)) {
        for (uint64_t value : stream)
            index.invalidate(value, [&](uint64_t) { dropped++; });
        bench_keep(reinterpret_cast<uintptr_t>(&index));
    }
    bench_watch(state, watch_growth<Index>, &people);
    bench_operations(state, stream.size());
    bench_expect(state, "owners dropped", dropped, 0);
    bench_answer(state, digest_of(index));
}

/* A round drops up to a sixth of the owners, which come back untimed. */
template <class Index> void run_match(bench_state *state, const void *argument)
{
    size_t n = *static_cast<const size_t *>(argument);
    population people(n);
    std::vector<uint64_t> round(n / 100);
    std::vector<uint64_t> dropped;
    Index index;

    people.fill(index);
    dropped.reserve(n);
    for (uint64_t &value : round)
        value = people.any_value();
    while (bench_next(state)) {
        for (uint64_t value : round)
            index.invalidate(value,
                             [&](uint64_t owner) { dropped.push_back(owner); });
        bench_pause(state);
        for (uint64_t owner : dropped)
            index.replace(owner, people.lists[population::index_of(owner)]);
        dropped.clear();
        for (uint64_t &value : round)
            value = people.any_value();
        bench_resume(state);
    }
    bench_watch(state, watch_growth<Index>, &people);
    bench_operations(state, round.size());
    bench_answer(state, digest_of(index));
}

template <class Index>
void run_replace(bench_state *state, const void *argument)
{
    size_t n = *static_cast<const size_t *>(argument);
    population people(n);
    std::vector<std::pair<uint64_t, dependencies>> stream(stream_length);
    Index index;

    people.fill(index);
    for (auto &[owner, list] : stream) {
        owner = people.any_owner();
        list = people.any_list();
    }
    while (bench_next(state))
        for (const auto &[owner, list] : stream)
            index.replace(owner, list);
    bench_watch(state, watch_growth<Index>, &people);
    bench_operations(state, stream.size());
    bench_answer(state, digest_of(index));
}

/* What a contender need not say. */
struct contender {
    static constexpr bool scans = false;
};

template <class Index> void add_cases(const char *name)
{
    const size_t n = 5000;

    bench_add(run_miss<Index>, &n, sizeof n, "depmap/invalidate-miss/n:%zu/%s",
              n, name);
    bench_add(run_match<Index>, &n, sizeof n,
              "depmap/invalidate-match/n:%zu/%s", n, name);
    if (!Index::scans)
        bench_add(run_replace<Index>, &n, sizeof n, "depmap/replace/n:%zu/%s",
                  n, name);
}

} // namespace depmap_bench

#endif
