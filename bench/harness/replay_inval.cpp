// replay_inval.cpp - inval traces, and their right answers.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "harness/traces.h"

namespace
{

class Model
{
  public:
    inval_answer answer{};

    void apply(const trace_event &event)
    {
        if (event.verb == TRACE_LOOKUP)
            look_up(uint64_t{event.tablespace} << 32 | event.relfilenumber,
                    event.relid);
        else if (event.verb == TRACE_RELCACHE)
            invalidate(event.relid);
        else if (event.verb == TRACE_CATCACHE)
            answer.callbacks +=
                std::count(std::begin(trace_listener_ids),
                           std::end(trace_listener_ids), event.cache_id);
        answer.live = cached.size();
        answer.removed = answer.misses - answer.live;
    }

  private:
    void look_up(uint64_t key, uint32_t relid)
    {
        if (cached.insert(key).second) {
            answer.misses++;
            keys_of_relid[relid].push_back(key);
        } else {
            answer.hits++;
        }
    }

    void invalidate(uint32_t relid)
    {
        if (relid == 0) {
            cached.clear();
            keys_of_relid.clear();
        }
        for (const uint32_t gone : {relid, uint32_t{0}}) {
            for (const uint64_t key : keys_of_relid[gone])
                cached.erase(key);
            keys_of_relid.erase(gone);
        }
    }

    std::unordered_set<uint64_t> cached;
    std::unordered_map<uint32_t, std::vector<uint64_t>> keys_of_relid;
};

struct InvalTrace : inval_trace {
    std::vector<inval_event> stored;
    inval_answer right{};

    explicit InvalTrace(const replay::TraceFile &file) : inval_trace{}
    {
        Model model;

        replay::read_events(file, [&](const trace_event &event) {
            stored.push_back(
                {static_cast<uint16_t>(event.verb),
                 static_cast<uint16_t>(event.cache_id),
                 event.verb == TRACE_CATCACHE ? event.hash_value : event.relid,
                 event.tablespace, event.relfilenumber});
            model.apply(event);
            most_live = std::max<size_t>(most_live, model.answer.live);
            return nullptr;
        });
        events = stored.data();
        count = stored.size();
        right = model.answer;
    }
};

} // namespace

void replay_add_inval(inval_contender run, const void *argument,
                      const char *contender)
{
    replay::add_cases<InvalTrace>(TRACE_INVAL, run, argument, contender);
}

void replay_check_inval(bench_state *state, const inval_trace *trace,
                        const inval_answer *answer)
{
    const inval_answer &right = static_cast<const InvalTrace *>(trace)->right;

    bench_operations(state, trace->count);
    bench_expect(state, "hits", answer->hits, right.hits);
    bench_expect(state, "misses", answer->misses, right.misses);
    bench_expect(state, "removed", answer->removed, right.removed);
    bench_expect(state, "live", answer->live, right.live);
    bench_expect(state, "callbacks", answer->callbacks, right.callbacks);
}
