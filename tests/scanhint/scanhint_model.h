/* scanhint_model.h - random operations on scan hints, against a model. */
#ifndef TESTS_SCANHINT_MODEL_H
#define TESTS_SCANHINT_MODEL_H

#include "support/choices.h"

void scanhint_model_run(choices *source);

#endif
