/* stack.h - places on the call stack, as numbers that can be compared. */
#ifndef INVALCORE_SRC_STACK_H
#define INVALCORE_SRC_STACK_H

#include "compiler.h"
#include "poison.h" /* for AddressSanitizer's interface */

/* Where the calling function's frame lies on the stack, as a number. */
#if IC_GNU_C /* a local would not do: AddressSanitizer may move it */
#define IC_FRAME() ((uintptr_t)__builtin_frame_address(0))
#else
#define IC_FRAME() ((uintptr_t)(&(char){0}))
#endif

/* Whether `object` is a local of a function with its frame in this range. */
static inline bool ic_is_local(void *object, uintptr_t low, uintptr_t high)
{
#ifdef IC_ASAN /* which may keep locals off the stack */
    void *on_stack = __asan_addr_is_in_fake_stack(
        __asan_get_current_fake_stack(), object, NULL, NULL);

    if (on_stack != NULL)
        object = on_stack;
#endif
    return (uintptr_t)object >= low && (uintptr_t)object < high;
}

#endif
