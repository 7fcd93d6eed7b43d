/*
 * revmap_peer.hpp - what makes a contender of another library's tables, in C++.
 *
 * Like the revmap, each looks for negative entries at every invalidation and
 * counts invalidations for the sake of fills.
 */
#ifndef BENCH_REVMAP_PEER_HPP
#define BENCH_REVMAP_PEER_HPP

#include "revmap/revmap_contender.h"

#include <memory>
#include <utility>

namespace revmap_peer
{

/* The peers' interface, with negative entries kept as those of value 0. */
template <class Cache> struct contender {
    Cache cache;
    bool has_negatives = false;
    uint64_t invalidations = 0;

    __attribute__((noinline)) size_t evict_negatives()
    {
        has_negatives = false;
        return cache.evict(0);
    }
    size_t evict(uint64_t value)
    {
        invalidations++;
        return (has_negatives ? evict_negatives() : 0) + cache.evict(value);
    }

    static void *create()
    {
        return new contender;
    }
    static void destroy(void *self)
    {
        delete static_cast<contender *>(self);
    }
    __attribute__((flatten)) static uint64_t insert(void *self,
                                                    const uint64_t *keys,
                                                    const uint64_t *values,
                                                    size_t count)
    {
        Cache &cache = static_cast<contender *>(self)->cache;
        uint64_t added = 0;

        for (size_t i = 0; i < count; i++)
            added += cache.insert(keys[i], values[i]);
        return added;
    }
    __attribute__((flatten)) static uint64_t
    look_up(const void *self, const uint64_t *keys, size_t count)
    {
        const Cache &cache = static_cast<const contender *>(self)->cache;
        uint64_t sum = 0;

        for (size_t i = 0; i < count; i++) {
            if (const uint64_t *value = cache.find(keys[i]))
                sum += *value;
        }
        return sum;
    }
    __attribute__((flatten)) static uint64_t
    invalidate(void *self, const uint64_t *values, size_t count)
    {
        uint64_t removed = 0;

        for (size_t i = 0; i < count; i++)
            removed += static_cast<contender *>(self)->evict(values[i]);
        return removed;
    }
    static inval_answer replay_events(const inval_trace *trace,
                                      ic_registry *listeners,
                                      bench_watcher *watcher)
    {
        const inval_event *end = trace->events + trace->count;
        auto self = std::make_unique<contender>();
        inval_answer answer = {};

        for (const inval_event *event = trace->events; event < end; event++) {
            bench_lap(watcher);
            if (event->verb == TRACE_CATCACHE) {
                revmap_dispatch(listeners, event);
            } else if (event->verb == TRACE_LOOKUP) {
                if (self->cache.find(revmap_key_of(event)) != nullptr) {
                    answer.hits++;
                } else {
                    answer.misses +=
                        self->cache.insert(revmap_key_of(event), event->value);
                    self->has_negatives |= event->value == 0;
                }
            } else if (event->verb == TRACE_RELCACHE && event->value != 0) {
                answer.removed += self->evict(event->value);
            } else if (event->verb == TRACE_RELCACHE) {
                answer.removed = answer.misses;
                self = std::make_unique<contender>();
            }
        }
        bench_lap(watcher);
        answer.live = answer.misses - answer.removed;
        return answer;
    }
    __attribute__((flatten)) static inval_answer
    replay(const inval_trace *trace, ic_registry *listeners,
           bench_watcher *watcher)
    {
        return watcher != nullptr ? replay_events(trace, listeners, watcher)
                                  : replay_events(trace, listeners, nullptr);
    }

    static void add(const char *name)
    {
        static const revmap_contender functions = {
            name, create, destroy, insert, look_up, invalidate, replay};

        revmap_add_cases(&functions);
        revmap_add_replays(&functions);
    }
};

} // namespace revmap_peer

#endif
