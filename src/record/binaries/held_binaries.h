/* The files behind one recording's mappings: held as they appear, and cached once they are hit. */
#pragma once

#include "process/stack.h"
#include "record/binaries/cache_writer.h"
#include "record/binaries/containers.h"
#include "symbols/cache/file_version.h"
#include "symbols/catalog.h"

typedef struct {
    KeepingOptions keeping;
    bool has_late_samples;   /* which may come long after their process has gone */
    bool is_live;            /* names are wanted as it goes on, and nothing is kept for later */
    bool has_unseen_samples; /* so that any code may have been hit */
    Containers *containers;  /* or NULL */
    _Atomic u64
        *fresh_file_at; /* or NULL. Set to when one was mapped that may soon be written over */
} HoldingOptions;

typedef struct Holdings Holdings;

Holdings *holdings_new(const Catalog *catalog, const HoldingOptions *options);
void holdings_free(Holdings *holdings);

/* For the next file of a series, before anything is seen. */
void holdings_succeed(Holdings *holdings, Holdings *earlier);

typedef struct {
    u32 mark;
    ElfFile *file; /* NULL if it is held already, or is not to be had */
} MappedVersion;

/* For a binary that has versions: which of them was mapped. `is_new` is as below. */
MappedVersion holdings_find_version(Holdings *holdings, const Binary *binary,
                                    const MmapRecord *mapping, MappingTimes times, bool is_new);

/* `is_new` unless it was there before the file began. It takes over `version`, which is for a
 * binary that has versions. True if a binary that had been looked for in vain is now at hand. */
bool holdings_see_mapping(Holdings *holdings, const Binary *binary, const MmapRecord *mapping,
                          ElfFile *version, bool is_new);
/* For a mapping that has been seen: whether it is of a file that a JIT runs its code from. */
bool holdings_is_jit_code(const Holdings *holdings, const Binary *binary,
                          const MmapRecord *mapping);
/* How many earlier processes with this number have had JIT code. */
u32 holdings_jit_predecessors(const Holdings *holdings, pid_t pid);
void holdings_see_fork(Holdings *holdings, pid_t pid, pid_t parent);
void holdings_see_exit(Holdings *holdings, pid_t pid);
void holdings_end_round(Holdings *holdings);
void holdings_see_places(Holdings *holdings, const Stack *places);

/* Has what was hit or left behind since the last time cached. */
void holdings_catch_up(Holdings *holdings);

/* Appends records of the stand-ins that files have been cached under since the last time, so that
 * a recording that is killed or piped has them too. */
void holdings_take_records(Holdings *holdings, bool is_end, GByteArray *out);

/* For a live session, in place of that: reads again the JIT files of the code that `is_hit`, by
 * binary, which may be NULL. It then lets go of those of processes that have exited. */
void holdings_offer_jit_files(Holdings *holdings, const bool *is_hit);
/* Sets `is_used` for the binaries that it points to. */
void holdings_mark_binaries(const Holdings *holdings, bool *is_used);
/* For when others have been freed, and their numbers may come to stand for new ones. */
void holdings_see_retirement(Holdings *holdings);

/* Caches the rest, and returns the recording's list of build ids, or NULL. */
GBytes *holdings_finish(Holdings *holdings);

/* What the user must know of the cache; or NULL. */
const GError *holdings_trouble(const Holdings *holdings);
