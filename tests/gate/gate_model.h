/* gate_model.h - random operations on a gate, against a naive model. */
#ifndef TESTS_GATE_MODEL_H
#define TESTS_GATE_MODEL_H

#include "support/choices.h"

void gate_model_run(choices *source);

#endif
