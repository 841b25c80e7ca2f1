/* The files behind one recording's mappings: held open as they appear, and cached once a sample
 * hits them. */
#pragma once

#include "process/model.h"
#include "process/stack.h"
#include "record/binaries/cache_writer.h"
#include "record/binaries/root_dirs.h"
#include "symbols/cache/file_version.h"
#include "symbols/catalog.h"

typedef struct {
    CacheOptions cache;
    bool has_late_samples;   /* samples may arrive long after their process has exited */
    bool is_live;            /* for top: symbols are needed at once, and nothing is cached */
    bool has_unseen_samples; /* as with a hardware trace, so any code may have been hit */
    Containers *containers;  /* or NULL */
    /* May be NULL; set to the time at which a newly written file was mapped, as it may soon be
     * overwritten. */
    _Atomic u64 *fresh_file_at;
} HeldBinariesOptions;

typedef struct HeldBinaries HeldBinaries;

HeldBinaries *held_binaries_new(const Catalog *catalog, const HeldBinariesOptions *options);
void held_binaries_free(HeldBinaries *binaries);

/* For the next file of --switch-output. Call it before any record is handled. */
void held_binaries_continue(HeldBinaries *binaries, HeldBinaries *earlier);

/* Opens the file behind a mapping of code, and amends the record with what readers cannot find out
 * later. `is_new` unless the mapping existed before the file began. True if a binary that an
 * earlier search missed is now available. */
bool held_binaries_handle_mmap(HeldBinaries *binaries, Model *model, const Record *record,
                               MmapRecord *mapping, MappingTimes times, bool is_new);
/* Ignores all but the FORK and EXIT records of processes. */
void held_binaries_handle_task(HeldBinaries *binaries, const Record *record);
void held_binaries_end_round(HeldBinaries *binaries);
void held_binaries_mark_hit(HeldBinaries *binaries, const Stack *stack);
/* Appends those of the stack's Frames that would be news to held_binaries_mark_hit. It changes
 * nothing, so several threads may call it at once. */
void held_binaries_find_hits(const HeldBinaries *binaries, const Stack *stack, GArray *hits);

/* Caches the binaries that were hit, and the JIT files of processes that exited, since the last
 * call. */
void held_binaries_cache_hit(HeldBinaries *binaries, bool is_end);

/* Appends build id records for the stand-in ids that are new since the last call, so that a
 * recording that is killed or piped has them too. */
void held_binaries_take_records(HeldBinaries *binaries, bool is_end, GByteArray *out);

/* For top, which caches nothing: rereads the JIT files of the binaries marked in `is_hit`, which
 * may be NULL, and closes those of exited processes. */
void held_binaries_reload_jit_files(HeldBinaries *binaries, const bool *is_hit);
/* Sets `is_used` for the binaries that this refers to. */
void held_binaries_mark_used(const HeldBinaries *binaries, bool *is_used);
/* Call it after the catalog has freed binaries, whose indexes may be reused. */
void held_binaries_handle_retired(HeldBinaries *binaries);

/* Adds a copy of the path and the BuildId of each binary that was hit, and has one. */
void held_binaries_list_hit(const HeldBinaries *binaries, GHashTable *build_ids);

/* Caches what is left, and returns the recording's list of build ids, or NULL. `warning` is about
 * the cache. */
GBytes *held_binaries_finish(HeldBinaries *binaries, GError **warning);
