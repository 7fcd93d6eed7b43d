#include "support/steps/steps.h"

#include "support/testing.h"

static uint64_t steps;

/* -fsanitize-coverage=trace-pc calls this in every basic block. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void __sanitizer_cov_trace_pc(void);

void __sanitizer_cov_trace_pc(void)
{
    steps++;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void steps_restart(void)
{
    steps = 0;
}

uint64_t steps_taken(void)
{
    return steps;
}

void steps_compare(const char *name, steps_scenario scenario, size_t n,
                   unsigned percent)
{
    uint64_t small;
    uint64_t large;

    steps_restart();
    small = scenario(n);
    steps_restart();
    large = scenario(10 * n);
    if (100 * large >= small * percent)
        fail_msg("%s: %.0f steps at n, %.0f at 10n", name, (double)small,
                 (double)large);
}
