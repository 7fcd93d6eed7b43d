/* heap_priority.c - signed and floating-point values as priorities. */
#include "invalcore/heap.h"

#include <string.h>

#define IC_HEAP_SIGN_BIT (UINT64_C(1) << 63)

uint64_t ic_heap_priority_from_int64(int64_t value)
{
    return (uint64_t)value ^ IC_HEAP_SIGN_BIT;
}

int64_t ic_heap_priority_to_int64(uint64_t priority)
{
    uint64_t bits = priority ^ IC_HEAP_SIGN_BIT;
    int64_t value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

/* IEEE 754 stores a magnitude, so negative values count the other way. */
uint64_t ic_heap_priority_from_double(double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    return (bits & IC_HEAP_SIGN_BIT) != 0 ? ~bits : bits ^ IC_HEAP_SIGN_BIT;
}

double ic_heap_priority_to_double(uint64_t priority)
{
    uint64_t bits = (priority & IC_HEAP_SIGN_BIT) != 0
                        ? priority ^ IC_HEAP_SIGN_BIT
                        : ~priority;
    double value;

    memcpy(&value, &bits, sizeof value);
    return value;
}
