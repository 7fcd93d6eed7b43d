/*
 * summary_rules.h - what reporters, tidiers and scanners may see of each other.
 *
 * The pool has a region of two buffers and one of one, and the summary four
 * slices. Buffer 2 holds a page of the relation that scans want, throughout.
 * Buffer 0 has held one, so its region's bits are stale.
 */
#ifndef TESTS_SUMMARY_RULES_H
#define TESTS_SUMMARY_RULES_H

#include "explorer.h"

enum {
    LOAD_WANTED = 1, /* `first` is the buffer */
    LOAD_OTHER,      /* a relation that shares one slice with that one */
    TIDY,
    MORTAL_TIDY, /* it may die at any step, for the next to succeed it */
    SCAN
};

/*
 * With store buffering, every scan must find each wanted page whose report had
 * returned before it began. Calls of `unfenced_kind` lose their fence.
 */
exploration explore_summary(const call calls[PARTICIPANTS][MAX_CALLS],
                            unsigned unfenced_kind);

#endif
