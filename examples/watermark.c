/* A sender follows a log's flush position, through a change of timeline. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "invalcore/watermark.h"

enum {
    RECORD_BYTES = 100
};

/* Send every whole record that has been flushed, and return where that ends. */
static uint64_t send_flushed(ic_watermark_reader *reader, uint64_t timeline,
                             uint64_t sent)
{
    ic_watermark_answer answer;

    for (;;) {
        answer = ic_watermark_available(reader, timeline, sent + RECORD_BYTES);
        if (answer != IC_WATERMARK_YES)
            break;
        sent += RECORD_BYTES;
    }
    printf("timeline %" PRIu64 ": sent %" PRIu64 ", %s\n", timeline, sent,
           answer == IC_WATERMARK_ENDED ? "ended" : "waiting");
    return sent;
}

int main(void)
{
    ic_watermark_options options = {.epoch = 1};
    size_t size = ic_watermark_size(&options);
    void *shared = malloc(size); /* a server would use shared memory */
    ic_watermark *flushed;
    ic_watermark_reader reader;
    ic_status status = ic_watermark_init(shared, size, &options, &flushed);

    if (status == IC_OK) {
        ic_watermark_follow(flushed, &reader);
        status = ic_watermark_advance(flushed, 1, 1000);
    }
    if (status == IC_OK) {
        send_flushed(&reader, 1, 0);
        /* Timeline 2 forks at 800 and has been flushed to 950. */
        status = ic_watermark_switch(flushed, 2, 950);
    }
    if (status == IC_OK) {
        uint64_t sent;

        send_flushed(&reader, 1, 800);
        sent = send_flushed(&reader, 2, 800);
        if (ic_watermark_caught_up(&reader, 2, sent) == IC_WATERMARK_NO)
            puts("part of a record is still to come");
    } else {
        fprintf(stderr, "watermark: %s\n", ic_status_text(status));
    }
    free(shared);
    return status == IC_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
