/* Follows the JIT maps and dumps of the processes in a recording. A thread looks at them often, as
 * the time at which a line appears is all that tells when its code came. */
#pragma once

#include "perfdata/record.h"
#include "symbols/binary.h"

typedef struct {
    bool is_live;          /* nothing is cached, and the files are read only when asked */
    bool is_piped;         /* a reader may be waiting for each new line */
    bool has_late_samples; /* so that it is not known in time which code is hit */
} JitWatcherOptions;

/* Hears that a binary's file is in the cache under an id, or has grown there. */
typedef void CopyListener(void *context, const Binary *binary, BuildId id);

typedef struct JitWatcher JitWatcher;

JitWatcher *jit_watcher_new(JitWatcherOptions options);
void jit_watcher_free(JitWatcher *watcher);

/* For the next file of a series, which has binaries of its own. */
void jit_watcher_forget_binaries(JitWatcher *watcher);

void jit_watcher_handle_fork(JitWatcher *watcher, pid_t pid);
/* How many earlier processes with this number have had JIT code in this file. */
u32 jit_watcher_predecessors(const JitWatcher *watcher, pid_t pid);
void jit_watcher_handle_mapping(JitWatcher *watcher, const Binary *binary,
                                const MmapRecord *mapping, bool is_new);
bool jit_watcher_has_dump(const JitWatcher *watcher, pid_t pid);
void jit_watcher_handle_hit(JitWatcher *watcher, const Binary *code);
/* Has the code around an address watched, in case its map comes late. */
void jit_watcher_watch_address(JitWatcher *watcher, const Binary *code, u64 address);
void jit_watcher_handle_exit(JitWatcher *watcher, pid_t pid);

/* Caches the files of the code that has been hit, and lets go of processes that have exited. At
 * the end of a file, all that they hold by then is copied. */
void jit_watcher_cache_hit(JitWatcher *watcher, bool is_end, CopyListener *listener, void *context);

/* For a live session, in place of that: gives the code that `is_hit`, by binary, what its files
 * hold now. That frees Locations. `is_hit` may be NULL. */
void jit_watcher_reload(JitWatcher *watcher, const bool *is_hit);
void jit_watcher_mark_used(const JitWatcher *watcher, bool *is_used);
/* Lets go of the exited processes whose binaries the catalog has just freed. */
void jit_watcher_handle_retired(JitWatcher *watcher);

/* The first thing that kept a file from the cache; or NULL. */
const GError *jit_watcher_error(const JitWatcher *watcher);
