/* heap_model.h - a heap, checked against an unsorted array. */
#ifndef TESTS_HEAP_MODEL_H
#define TESTS_HEAP_MODEL_H

#include "support/choices.h"

void heap_model_run(choices *source);

#endif
