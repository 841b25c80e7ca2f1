/* The processes of a recording in progress: their mappings, and the files behind those. */
#pragma once

#include "perfdata/header.h"
#include "record/binaries/held_binaries.h"
#include "unwind/stack_reader.h"

typedef struct {
    const Header *header; /* the events as the kernel has them */
    const Event *first;   /* whose layout the records have */
    Catalog *catalog;
    Model *model;
    StackReader stacks;
    HeldBinaries *binaries;
    GArray *changes;           /* records that wait their turn */
    u64 applied, most_applied; /* since the model was last cut down */
    GArray *copy_candidates;   /* processes that may have copied their code */
    i64 clock_offset;          /* of perch's own time namespace */
    u64 latest, latest_before; /* times, at the ends of the last rounds */
} LiveProcesses;

void live_processes_init(LiveProcesses *processes, const Header *header, NamingOptions naming,
                         const HeldBinariesOptions *options);
void live_processes_clear(LiveProcesses *processes);

/* Hears the records that a file starts with. `earlier` is of the file before, or NULL. */
void live_processes_add_synthesized(LiveProcesses *processes, Bytes synthesized,
                                    const LiveProcesses *earlier);

/* Acts on a round of records, whose samples can then be read. One of a mapping may be amended where
 * it lies. Appends records of any copies of code that come to light. */
void live_processes_advance(LiveProcesses *processes, Bytes records, GByteArray *out);

/* For after those samples: caches what they hit, and now and then forgets the past. */
void live_processes_end_round(LiveProcesses *processes);

/* For a flight recorder, whose samples may be of any age. The first stops that forgetting. The
 * second forgets all but these records, and the files that only the rest had. None up to `settled`
 * is still to come. */
void live_processes_keep_history(LiveProcesses *processes);
void live_processes_rebuild(LiveProcesses *processes, Bytes records, u64 watermark);

/* Forgets it now. Returns the model that had it, for the caller to free. */
Model *live_processes_drop_history(LiveProcesses *processes);
/* Frees the binaries that are neither `is_used`, by index, nor in its own use. */
void live_processes_retire_binaries(LiveProcesses *processes, bool *is_used);
