/* scanhint_model.h - random operations on a table of scan hints, against a
 * naive model. */
#ifndef TESTS_SCANHINT_MODEL_H
#define TESTS_SCANHINT_MODEL_H

#include "support/choices.h"

void scanhint_model_run(choices *source);

#endif
