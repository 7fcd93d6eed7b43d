#ifndef TESTS_REGISTRY_MODEL_H
#define TESTS_REGISTRY_MODEL_H

#include "support/choices.h"

/* Drive a registry against a plain list, and abort if they ever disagree. */
void registry_model_run(choices *source);

#endif
