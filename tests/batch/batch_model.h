#ifndef TESTS_BATCH_MODEL_H
#define TESTS_BATCH_MODEL_H

#include "support/choices.h"

/* Drive a batch against a plain list, and abort if they ever disagree. */
void batch_model_run(choices *source);

#endif
