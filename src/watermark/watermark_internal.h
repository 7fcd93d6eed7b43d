/* watermark_internal.h - the layout of a watermark in shared memory. */
#ifndef INVALCORE_SRC_WATERMARK_INTERNAL_H
#define INVALCORE_SRC_WATERMARK_INTERNAL_H

#include "invalcore/watermark.h"

#include "../base/shared_storage.h"

#define IC_WATERMARK_MAGIC IC_SHARED_MAGIC('w', 3)

typedef struct ic_watermark_side {
    ic_atomic64 epoch;
    ic_atomic64 position;
} ic_watermark_side;

struct ic_watermark {
    ic_shared_header header;
    uint32_t announced; /* the switches begun, which every query reads */
    char to_the_next_cache_line[60];
    ic_atomic64 switches; /* its lowest bit selects the side in use */
    ic_watermark_side sides[2];
};

#endif
