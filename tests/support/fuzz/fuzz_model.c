/* fuzz_model.c - libFuzzer's entry point for the model named by RUN_MODEL. */
#include "support/choices.h"

void RUN_MODEL(choices *source);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    choices source = {bytes, size};

    RUN_MODEL(&source);
    return 0;
}
