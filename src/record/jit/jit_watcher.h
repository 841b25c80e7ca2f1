/* Watches the JIT maps and dumps of the processes in a recording. A thread polls them often, since
 * the time at which a line appears in a map is the only sign of when its code was loaded. */
#pragma once

#include "record/binaries/cache_writer.h"

typedef struct {
    bool is_live;          /* nothing is cached, and the files are read only when asked */
    bool is_piped;         /* a reader may be waiting for each new line */
    bool has_late_samples; /* hits are not known until too late to start copying */
} JitWatcherOptions;

typedef struct JitWatcher JitWatcher;

JitWatcher *jit_watcher_new(JitWatcherOptions options);
void jit_watcher_free(JitWatcher *watcher);

/* For the next file of --switch-output, which has its own binaries. */
void jit_watcher_forget_binaries(JitWatcher *watcher);

void jit_watcher_handle_fork(JitWatcher *watcher, pid_t pid);
/* How many earlier processes with this pid have had JIT code in this file. */
u32 jit_watcher_predecessors(const JitWatcher *watcher, pid_t pid);
void jit_watcher_handle_mapping(JitWatcher *watcher, const Binary *binary,
                                const MmapRecord *mapping, bool is_new);
bool jit_watcher_has_dump(const JitWatcher *watcher, pid_t pid);
void jit_watcher_handle_hit(JitWatcher *watcher, const Binary *code);
/* Starts watching the code around an address, in case its map is written late. */
void jit_watcher_watch_address(JitWatcher *watcher, const Binary *code, u64 address);
void jit_watcher_handle_exit(JitWatcher *watcher, pid_t pid);

/* Caches the files of the code that was hit, lists them with `writer`, and frees exited processes.
 * With `is_end`, copies everything that the files hold by now. Sets the error only if it is unset.
 */
void jit_watcher_cache_hit(JitWatcher *watcher, bool is_end, CacheWriter *writer, GError **error);

/* For top, which caches nothing: reloads the files of the binaries marked in `is_hit`, which may be
 * NULL. This frees their Locations. */
void jit_watcher_reload(JitWatcher *watcher, const bool *is_hit);
void jit_watcher_mark_used(const JitWatcher *watcher, bool *is_used);
/* Frees the exited processes whose binaries the catalog has just freed. */
void jit_watcher_handle_retired(JitWatcher *watcher);
