/*
 * choices.h - the decisions that drive a model.
 *
 * A model reads its operations from a string of bytes. A unit test draws the
 * bytes from a seed and a fuzzer supplies its own, so one model serves both.
 */
#ifndef TESTS_CHOICES_H
#define TESTS_CHOICES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct choices {
    const uint8_t *bytes;
    size_t left;
} choices;

/* Once nothing is left, every choice is 0. */
bool choices_left(const choices *source);

/* A number below `bound`, from as few bytes as will span it. */
uint64_t choose_below(choices *source, uint64_t bound);

bool choose_bool(choices *source);

/* Any 64-bit number, with 0, all-ones and powers of two made likely. */
uint64_t choose_u64(choices *source);

/* Run `model` once for each seed below `seeds`, on `size` bytes. */
void run_seeded(void (*model)(choices *), unsigned seeds, size_t size);

#endif
