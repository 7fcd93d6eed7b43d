/* residency_model.h - random operations, checked against a naive pool. */
#ifndef TESTS_RESIDENCY_MODEL_H
#define TESTS_RESIDENCY_MODEL_H

#include "support/choices.h"

void residency_model_run(choices *source);

#endif
