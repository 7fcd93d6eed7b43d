/* watermark_model.h - random operations on a watermark, against a model. */
#ifndef TESTS_WATERMARK_MODEL_H
#define TESTS_WATERMARK_MODEL_H

#include "support/choices.h"

void watermark_model_run(choices *source);

#endif
