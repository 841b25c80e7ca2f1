/* From the kernel's records to those of one file: stacks are unwound, switches become waits, and
 * what is hit is kept. It runs behind the spool's queue. */
#pragma once

#include "capture/holdings.h"
#include "capture/stack_tops.h"
#include "capture/waits.h"

typedef struct {
    const Header *raw;       /* the events as the kernel has them */
    const GPtrArray *stored; /* and as the file does */
    StackTops *tops;
    Waits *waits; /* NULL unless they are measured; they outlast the file */
    HoldingOptions holding;
} RefineryOptions;

typedef struct Refinery Refinery;

/* `present` are the records that the file starts with. */
Refinery *refinery_new(const RefineryOptions *options, Bytes present);
void refinery_free(Refinery *refinery);

/* Whether what comes out is much smaller than what goes in. */
bool refinery_rewrites(const Refinery *refinery);

/* Takes records whose samples have all their mappings among them or before them. Returns those for
 * the file, which last until the next call. */
Bytes refinery_run(Refinery *refinery, GByteArray *records);

/* Returns the last records of a file that ends at `time`. */
Bytes refinery_flush(Refinery *refinery, u64 time);

/* Gives the writer the features that come at the end. See holdings_finish. */
bool refinery_finish(Refinery *refinery, bool is_hurried, Writer *writer, GError **error);
