/* inline_symbols.c - a linked copy of each IC_INLINE function. */
#define IC_INTERNAL_EMIT_INLINE
#include "invalcore/invalcore.h"
