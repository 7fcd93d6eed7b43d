#ifndef TESTS_DEPMAP_MODEL_H
#define TESTS_DEPMAP_MODEL_H

#include "support/choices.h"

/* Drive a depmap against a bit matrix, and abort if they ever disagree. */
void depmap_model_run(choices *source);

#endif
