// replay_buffers.cpp - buffers traces, and their right answers.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "harness/traces.h"

namespace
{

class Model
{
  public:
    buffers_answer answer{};

    size_t pending() const
    {
        return batch.size();
    }

    void apply(const trace_event &event)
    {
        if (event.verb == TRACE_BUFFER) {
            empty(event.buffer);
            pages[event.buffer] = event;
            buffers_of[relation_of(event)].insert(event.buffer);
        } else if (event.verb == TRACE_COMMIT) {
            for (const trace_event &removal : batch)
                remove_pages(removal);
            batch.clear();
        } else {
            batch.push_back(event);
        }
        answer.resident = pages.size();
    }

  private:
    using Relation = std::tuple<uint32_t, uint32_t, uint32_t>;

    static Relation relation_of(const trace_event &event)
    {
        return {event.tablespace, event.database, event.relfilenumber};
    }

    void empty(uint32_t buffer)
    {
        if (const auto page = pages.extract(buffer))
            buffers_of[relation_of(page.mapped())].erase(buffer);
    }

    void remove_pages(const trace_event &removal)
    {
        const std::set<uint32_t> buffers = buffers_of[relation_of(removal)];

        for (const uint32_t buffer : buffers) {
            const trace_event &page = pages.at(buffer);

            if (removal.verb == TRACE_DROP ||
                (page.fork == removal.fork && page.block >= removal.block)) {
                answer.dropped++;
                answer.id_sum += buffer;
                empty(buffer);
            }
        }
    }

    std::unordered_map<uint32_t, trace_event> pages;
    std::map<Relation, std::set<uint32_t>> buffers_of;
    std::vector<trace_event> batch;
};

class BuffersTrace : public buffers_trace
{
  public:
    buffers_answer right{};
    size_t commits = 0;

    explicit BuffersTrace(const replay::TraceFile &file) : buffers_trace{}
    {
        Model model;

        replay::read_events(file, [&](const auto &e) { return add(e, model); });
        events = stored.data();
        count = stored.size();
        while (preload < count && events[preload].verb == TRACE_BUFFER)
            preload++;
        right = model.answer;
    }

  private:
    const char *add(const trace_event &event, Model &model)
    {
        if (event.verb == TRACE_POOL) {
            pool_size = event.pool_size;
            return nullptr;
        }
        if (event.verb != TRACE_COMMIT && event.relfilenumber == 0)
            return "the contenders reserve RELFILENUMBER 0 for empty buffers";
        if (event.fork >= BUFFERS_FORKS)
            return "the contenders know only PostgreSQL's forks, 0 to 3";
        stored.push_back(event);
        model.apply(event);
        commits += event.verb == TRACE_COMMIT;
        largest_batch = std::max(largest_batch, model.pending());
        return nullptr;
    }

    std::vector<trace_event> stored;
};

} // namespace

void replay_add_buffers(buffers_contender run, const void *argument,
                        const char *contender)
{
    replay::add_cases<BuffersTrace>(TRACE_BUFFERS, run, argument, contender);
}

void replay_check_buffers(bench_state *state, const buffers_trace *trace,
                          const buffers_answer *answer)
{
    const auto &loaded = *static_cast<const BuffersTrace *>(trace);

    bench_operations(state, std::max<size_t>(loaded.commits, 1));
    bench_expect(state, "dropped", answer->dropped, loaded.right.dropped);
    bench_expect(state, "id_sum", answer->id_sum, loaded.right.id_sum);
    bench_expect(state, "resident", answer->resident, loaded.right.resident);
}
