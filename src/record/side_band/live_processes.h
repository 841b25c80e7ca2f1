/* The processes of a recording in progress: their mappings, and the files behind the mappings. */
#pragma once

#include "base/os/thread_pool.h"
#include "perfdata/header.h"
#include "record/binaries/held_binaries.h"
#include "record/record_queue.h"
#include "record/side_band/command_lines.h"
#include "unwind/stack_reader.h"

typedef struct {
    const Header *header; /* the events as the kernel has them */
    const Event *first;   /* gives the layout of side-band records */
    Catalog *catalog;
    Model *model;
    Pool *pool;
    GPtrArray *stack_readers; /* one for each worker of the pool */
    HeldBinaries *binaries;
    CommandLines *command_lines; /* NULL unless the owner sets it, to have execs noted */
    GArray *changes;             /* side-band records that wait for the watermark */
    /* Records applied since the history was last dropped, and the limit. */
    u64 applied, most_applied;
    GArray *copy_candidates;   /* processes that may have copied their code */
    i64 clock_offset;          /* of perch's own time namespace */
    u64 latest, latest_before; /* the latest times at the ends of the last two rounds */
} LiveProcesses;

/* The pool gets a worker for each of the `groups` of CPUs, and at least one. */
void live_processes_init(LiveProcesses *processes, const Header *header, NamingOptions naming,
                         const HeldBinariesOptions *options, unsigned groups);
void live_processes_clear(LiveProcesses *processes);

/* Handles the records that a file starts with. `earlier` is the previous file's, or NULL. */
void live_processes_add_synthesized(LiveProcesses *processes, Bytes synthesized,
                                    const LiveProcesses *earlier);

/* Handles a round of records, after which its samples can be unwound. May amend mmap records in
 * place. Appends mmap records for any copies of code that it finds. */
void live_processes_advance(LiveProcesses *processes, const RecordBatch *batch, GByteArray *out);

/* Call it after those samples: caches what they hit, and drops the history once that is large. */
void live_processes_end_round(LiveProcesses *processes);

/*
 * For a flight recorder, whose samples may be of any age. The first turns off the dropping of
 * history. The second rebuilds the model from `records`, and frees the binaries that it no longer
 * needs. No record up to `watermark` is still to come.
 */
void live_processes_keep_history(LiveProcesses *processes);
void live_processes_rebuild(LiveProcesses *processes, Bytes records, u64 watermark);

/* Drops the history now. Returns the old model, for the caller to free. */
Model *live_processes_drop_history(LiveProcesses *processes);
/* Frees the binaries that are neither marked in `is_used`, by index, nor in use here. */
void live_processes_retire_binaries(LiveProcesses *processes, bool *is_used);
