/*
 * steps.h - counting work, for the tests of stated costs.
 *
 * A step is a basic block. A test_*_costs.c and its part are compiled to count
 * them, so no loop can hide. What libc does, such as a memcpy, is not counted.
 */
#ifndef TESTS_STEPS_H
#define TESTS_STEPS_H

#include <stddef.h>
#include <stdint.h>

/* Count from zero again, to leave out a scenario's set-up. */
void steps_restart(void);

uint64_t steps_taken(void);

/* Works at size `n`, and returns steps_taken(). */
typedef uint64_t (*steps_scenario)(size_t n);

/*
 * The steps allowed at 10n, in percent of those at n. From 1,000 to 10,000 a
 * logarithm grows by a third. Where arrays double, each item's work varies.
 */
enum {
    STEPS_CONSTANT = 105,
    STEPS_LOGARITHMIC = 200,
    STEPS_LINEAR = 2000
};

#define assert_constant_steps(scenario, n) \
    steps_compare(#scenario, (scenario), (n), STEPS_CONSTANT)
#define assert_linear_steps(scenario, n) \
    steps_compare(#scenario, (scenario), (n), STEPS_LINEAR)

void steps_compare(const char *name, steps_scenario scenario, size_t n,
                   unsigned percent);

#endif
