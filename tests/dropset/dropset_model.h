/* dropset_model.h - random operations, checked against a naive pool. */
#ifndef TESTS_DROPSET_MODEL_H
#define TESTS_DROPSET_MODEL_H

#include "support/choices.h"

void dropset_model_run(choices *source);

#endif
