/* depmap.cpp - the depmap, and the scan that it replaces. */
#include "depmap/depmap_cases.h"

#include "invalcore/depmap.h"

namespace
{

using namespace depmap_bench;

class ours : public contender
{
    ic_depmap *map = nullptr;

  public:
    ours()
    {
        bench_require_ok(ic_depmap_create(nullptr, &map));
    }
    ours(const ours &) = delete;
    ~ours()
    {
        ic_depmap_destroy(map);
    }
    void replace(uint64_t owner, const dependencies &values)
    {
        bench_require_ok(
            ic_depmap_replace(map, owner, values.data(), values.size()));
    }
    template <class Drop> void invalidate(uint64_t value, Drop drop)
    {
        uint64_t owner;

        if (ic_depmap_invalidate(map, value) > 0)
            while (ic_depmap_take_stale(map, &owner))
                drop(owner);
    }
};

/*
 * A plan cache's way: search the list of every valid owner. One array is kinder
 * to the scan than the server's linked plans, each in memory of its own.
 */
class scan : public contender
{
    struct plan {
        bool valid;
        dependencies values;
    };
    std::vector<plan> plans;

  public:
    static constexpr bool scans = true;

    void replace(uint64_t owner, const dependencies &values)
    {
        size_t index = population::index_of(owner);

        plans.resize(std::max(plans.size(), index + 1));
        plans[index] = {true, values};
    }
    template <class Drop> void invalidate(uint64_t value, Drop drop)
    {
        for (plan &each : plans)
            if (each.valid && std::find(each.values.begin(), each.values.end(),
                                        value) != each.values.end()) {
                each.valid = false;
                drop(population::owner(size_t(&each - plans.data())));
            }
    }
};

} // namespace

BENCH_SUITE(depmap)
{
    add_cases<ours>("invalcore");
    add_cases<scan>("postgres");
}
