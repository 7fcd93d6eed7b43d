// replay_reorder.cpp - reorder traces: slots for xids, and the audit of
// evictions.
#include <set>
#include <unordered_map>

#include "harness/traces.h"

namespace
{

// A replay's evictions, and how they are named.
using Evictions = std::pair<reorder_naming, std::vector<uint32_t>>;

class ReorderTrace : public reorder_trace
{
  public:
    explicit ReorderTrace(const replay::TraceFile &file) : reorder_trace{}
    {
        limit = bench_reorder_limit();
        slots = 1;
        replay::read_events(file, [this](const auto &e) { return add(e); });
        events = stored.data();
        count = stored.size();
    }

    // Repeats give the same evictions, and an audit costs more than a replay.
    mutable std::set<Evictions> audited;

  private:
    const char *add(const trace_event &event)
    {
        const bool ends = event.verb == TRACE_END;

        if (event.bytes > UINT64_MAX - limit)
            return "BYTES would overflow the contenders' 64-bit total";
        stored.push_back({event.bytes, event.xid,
                          ends ? release_slot(event.xid) : take_slot(event.xid),
                          ends});
        changes += !ends;
        return nullptr;
    }

    uint32_t take_slot(uint32_t xid)
    {
        uint32_t &slot = slot_of_xid[xid];

        if (slot == 0) {
            if (free_slots.empty())
                free_slots.push_back(slots++);
            slot = free_slots.back();
            free_slots.pop_back();
        }
        return slot;
    }

    uint32_t release_slot(uint32_t xid)
    {
        const auto held = slot_of_xid.extract(xid);

        if (held.empty())
            return 0;
        free_slots.push_back(held.mapped());
        return held.mapped();
    }

    std::vector<reorder_event> stored;
    std::unordered_map<uint32_t, uint32_t> slot_of_xid;
    std::vector<uint32_t> free_slots;
};

// The transactions' sizes, by whichever name the contender uses.
class Model
{
  public:
    uint64_t total() const
    {
        return sum;
    }

    uint64_t largest() const
    {
        return *sizes.rbegin();
    }

    void insert(uint32_t name, uint64_t size)
    {
        entries[name] = sizes.insert(size);
        sum += size;
    }

    // Returns the size that it had.
    uint64_t remove(uint32_t name)
    {
        const auto entry = entries.extract(name);
        const uint64_t size =
            entry.empty() ? 0 : sizes.extract(entry.mapped()).value();

        sum -= size;
        return size;
    }

  private:
    std::multiset<uint64_t> sizes;
    std::unordered_map<uint32_t, std::multiset<uint64_t>::iterator> entries;
    uint64_t sum = 0;
};

// Follows the contender's choice among ties. False after reporting a fault.
bool audit(bench_state *state, const reorder_trace &trace,
           const Evictions &evictions)
{
    const auto &[naming, evicted] = evictions;
    Model model;
    size_t due = 0;

    for (size_t i = 0; i < trace.count; i++) {
        const reorder_event &event = trace.events[i];
        const uint32_t name = naming == REORDER_BY_XID ? event.xid : event.slot;
        const uint64_t old_size = model.remove(name);

        if (!event.ends)
            model.insert(name, old_size + event.bytes);
        while (model.total() >= trace.limit) {
            const uint64_t largest = model.largest();
            const uint64_t taken =
                due < evicted.size() ? model.remove(evicted[due]) : 0;

            due++;
            if (taken != largest) {
                const std::string what =
                    "the size of eviction " + std::to_string(due);

                bench_expect(state, what.c_str(), taken, largest);
                return false;
            }
        }
    }
    bench_expect(state, "the number of evictions", evicted.size(), due);
    return evicted.size() == due;
}

} // namespace

void replay_add_reorder(reorder_contender run, const void *argument,
                        const char *contender)
{
    replay::add_cases<ReorderTrace>(TRACE_REORDER, run, argument, contender);
}

void replay_check_reorder(bench_state *state, const reorder_trace *trace,
                          reorder_naming naming, const uint32_t *evicted,
                          size_t count)
{
    auto &audited = static_cast<const ReorderTrace *>(trace)->audited;
    const Evictions evictions{naming, {evicted, evicted + count}};

    bench_operations(state, trace->count);
    bench_counter(state, "evictions", static_cast<double>(count));
    if (audited.count(evictions) > 0 || audit(state, *trace, evictions)) {
        audited.insert(evictions);
        // Ties may change the evictions, so contenders agree only on this.
        bench_answer(state, trace->changes);
    }
}
