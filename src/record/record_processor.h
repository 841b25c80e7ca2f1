/* From the kernel's records to those of one file: stacks are unwound, switches become waits, and
 * what is hit is kept. It runs behind the spool's queue. */
#pragma once

#include "perfdata/io/writer.h"
#include "record/off_cpu/wait_tracker.h"
#include "record/side_band/live_processes.h"
#include "record/stack_tops.h"

typedef struct {
    const Header *raw;       /* the events as the kernel has them */
    const GPtrArray *stored; /* and as the file does */
    StackTops *tops;
    Waits *waits; /* NULL unless they are measured; they outlast the file */
    HoldingOptions holding;
} RefineryOptions;

typedef struct Refinery Refinery;

/* `present` are the records that the file starts with. Takes over `earlier`, if any. */
Refinery *refinery_new(const RefineryOptions *options, Bytes present, Refinery *earlier);
void refinery_free(Refinery *refinery);

Scene *refinery_scene(Refinery *refinery);

/* Whether what comes out is much smaller than what goes in. */
bool refinery_rewrites(const Refinery *refinery);

/* Takes records whose samples have all their mappings among them or before them. Returns those for
 * the file, which last until the next call. */
Bytes refinery_run(Refinery *refinery, GByteArray *records);

/* Whether the file may say that a round has ended. A wait is written only some time after it. */
bool refinery_end_round(Refinery *refinery);

/* Returns the last records of a file that ends at `time`. */
Bytes refinery_flush(Refinery *refinery, u64 time);

/* Finishes the file, and caches what is left to cache. */
bool refinery_finish(Refinery *refinery, Writer *writer, GError **error);

/* What kept something from the cache, which does the recording no harm; or NULL. */
const GError *refinery_cache_trouble(const Refinery *refinery);
