/**
 * @file
 * Every part of the library.
 *
 * @mainpage
 * Structures that replace a database server's "scan everything to find one
 * thing" loops. Start with base.h, which holds the conventions.
 *
 * | Header      | Answers                                                |
 * |-------------|--------------------------------------------------------|
 * | heap.h      | Which entry is largest, while priorities change?       |
 * | registry.h  | Which callbacks listen for this message?               |
 * | revmap.h    | Which cache entries hold this value?                   |
 * | depmap.h    | Which cached things depend on this, among much else?   |
 * | batch.h     | Has this invalidation been queued already?             |
 * | dropset.h   | Which buffers does this commit drop?                   |
 * | residency.h | The same, without reading every descriptor.            |
 * | watermark.h | Has the log been flushed this far?                     |
 * | scanhint.h  | Where are the other scans of this relation?            |
 * | gate.h      | Is somebody rebuilding this already?                   |
 */
#ifndef INVALCORE_INVALCORE_H
#define INVALCORE_INVALCORE_H

#include "invalcore/base.h"
#include "invalcore/batch.h"
#include "invalcore/depmap.h"
#include "invalcore/dropset.h"
#include "invalcore/gate.h"
#include "invalcore/heap.h"
#include "invalcore/registry.h"
#include "invalcore/residency.h"
#include "invalcore/revmap.h"
#include "invalcore/scanhint.h"
#include "invalcore/watermark.h"

#endif
