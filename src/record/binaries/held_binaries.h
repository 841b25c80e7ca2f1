/* The files behind one recording's mappings: held as they appear, and cached once they are hit. */
#pragma once

#include "process/stack.h"
#include "record/binaries/cache_writer.h"
#include "record/binaries/containers.h"
#include "symbols/cache/file_version.h"
#include "symbols/catalog.h"

typedef struct {
    CacheOptions cache;
    bool has_late_samples;   /* which may come long after their process has gone */
    bool is_live;            /* names are wanted as it goes on, and nothing is kept for later */
    bool has_unseen_samples; /* so that any code may have been hit */
    Containers *containers;  /* or NULL */
    _Atomic u64
        *fresh_file_at; /* or NULL. Set to when one was mapped that may soon be written over */
} HeldBinariesOptions;

typedef struct HeldBinaries HeldBinaries;

HeldBinaries *held_binaries_new(const Catalog *catalog, const HeldBinariesOptions *options);
void held_binaries_free(HeldBinaries *binaries);

/* For the next file of a series, before anything is seen. */
void held_binaries_continue(HeldBinaries *binaries, HeldBinaries *earlier);

typedef struct {
    u32 mark;
    ElfFile *file; /* NULL if it is held already, or is not to be had */
} MappedVersion;

/* For a binary that has versions: which of them was mapped. `is_new` is as below. */
MappedVersion held_binaries_find_version(HeldBinaries *binaries, const Binary *binary,
                                         const MmapRecord *mapping, MappingTimes times,
                                         bool is_new);

/* `is_new` unless it was there before the file began. It takes over `version`, which is for a
 * binary that has versions. True if a binary that had been looked for in vain is now at hand. */
bool held_binaries_handle_mapping(HeldBinaries *binaries, const Binary *binary,
                                  const MmapRecord *mapping, ElfFile *version, bool is_new);
/* For a mapping that has been seen: whether it is of a file that a JIT runs its code from. */
bool held_binaries_is_jit_code(const HeldBinaries *binaries, const Binary *binary,
                               const MmapRecord *mapping);
/* How many earlier processes with this number have had JIT code. */
u32 held_binaries_jit_predecessors(const HeldBinaries *binaries, pid_t pid);
void held_binaries_handle_fork(HeldBinaries *binaries, pid_t pid, pid_t parent);
void held_binaries_handle_exit(HeldBinaries *binaries, pid_t pid);
void held_binaries_end_round(HeldBinaries *binaries);
void held_binaries_mark_hit(HeldBinaries *binaries, const Stack *stack);

/* Has what was hit or left behind since the last time cached. */
void held_binaries_cache_hit(HeldBinaries *binaries);

/* Appends records of the stand-ins that files have been cached under since the last time, so that
 * a recording that is killed or piped has them too. */
void held_binaries_take_records(HeldBinaries *binaries, bool is_end, GByteArray *out);

/* For a live session, in place of that: reads again the JIT files of the code that `is_hit`, by
 * binary, which may be NULL. It then lets go of those of processes that have exited. */
void held_binaries_reload_jit_files(HeldBinaries *binaries, const bool *is_hit);
/* Sets `is_used` for the binaries that it points to. */
void held_binaries_mark_used(const HeldBinaries *binaries, bool *is_used);
/* For when others have been freed, and their numbers may come to stand for new ones. */
void held_binaries_handle_retired(HeldBinaries *binaries);

/* Caches the rest, and returns the recording's list of build ids, or NULL. */
GBytes *held_binaries_finish(HeldBinaries *binaries);

/* What the user must know of the cache; or NULL. */
const GError *held_binaries_error(const HeldBinaries *binaries);
