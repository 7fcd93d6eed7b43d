#include "support/choices.h"

#include <stdlib.h>

#include "support/random.h"
#include "support/require.h"

static uint64_t next_byte(choices *source)
{
    if (source->left == 0)
        return 0;
    source->left--;
    return *source->bytes++;
}

bool choices_left(const choices *source)
{
    return source->left > 0;
}

uint64_t choose_below(choices *source, uint64_t bound)
{
    uint64_t bits = 0;

    REQUIRE(bound > 0);
    for (uint64_t span = bound - 1; span != 0; span >>= 8)
        bits = bits << 8 | next_byte(source);
    return bits % bound;
}

bool choose_bool(choices *source)
{
    return choose_below(source, 2) != 0;
}

uint64_t choose_u64(choices *source)
{
    switch (choose_below(source, 5)) {
    case 0:
        return choose_below(source, 4);
    case 1:
        return UINT64_MAX - choose_below(source, 4);
    case 2:
        return UINT64_C(1) << choose_below(source, 64);
    case 3:
        return choose_below(source, 256);
    default:
        return choose_below(source, UINT64_MAX);
    }
}

void run_seeded(void (*model)(choices *), unsigned seeds, size_t size)
{
    uint8_t *bytes = malloc(size);

    REQUIRE(bytes != NULL);
    for (unsigned seed = 0; seed < seeds; seed++) {
        uint64_t state = seed;
        choices source = {bytes, size};

        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)random_next(&state);
        model(&source);
    }
    free(bytes);
}
