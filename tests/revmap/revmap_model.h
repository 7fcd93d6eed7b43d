/* revmap_model.h - a revmap beside an array that is searched in full. */
#ifndef TESTS_REVMAP_MODEL_H
#define TESTS_REVMAP_MODEL_H

#include "support/choices.h"

/* Any operations, with faulty allocators and hooks that re-enter or throw. */
void revmap_model_run(choices *source);

/* The number of different steps that a script can take. */
#define REVMAP_SCRIPT_STEPS 18

/*
 * Run `length` steps on three keys and two values, in a map that starts with
 * `ballast` other entries. All keys collide, and so do all values.
 */
void revmap_model_run_script(const uint8_t *steps, size_t length,
                             size_t ballast);

#endif
