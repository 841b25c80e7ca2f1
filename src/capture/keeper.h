/* A thread that fills the cache for one recording, since a copy may take longer than a process
 * lives. */
#pragma once

#include "capture/jit_files.h"

typedef struct {
    bool lists_build_ids; /* after the records. Without that, a file that has none is not found
                             again */
    bool caches;
    u64 cache_limit;
} KeepingOptions;

typedef struct Keeper Keeper;

Keeper *keeper_new(const KeepingOptions *options);
void keeper_free(Keeper *keeper);

void keeper_add_binary(Keeper *keeper, const Binary *binary);

/* Takes them over. One that is larger than `most` is left out. */
void keeper_add_jit_files(Keeper *keeper, JitFiles *files, u64 most);

/* Whether the cache can take more now, with no risk to a recording on the same disk. */
bool keeper_has_ample_room(const Keeper *keeper);

/* Waits for all that was added, and trims the cache. Returns the BuildIdRecords of its stand-ins.
 */
const GArray *keeper_finish(Keeper *keeper);

/* After that, why the cache could not be written; or NULL. */
const GError *keeper_trouble(const Keeper *keeper);
