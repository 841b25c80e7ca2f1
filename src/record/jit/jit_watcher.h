/* Follows the JIT maps and dumps of the processes in a recording. A thread looks at them often, as
 * the time at which a line appears is all that tells when its code came. */
#pragma once

#include "perfdata/record.h"
#include "symbols/binary.h"

typedef struct {
    bool is_live;          /* nothing is cached, and the files are read only when asked */
    bool is_piped;         /* a reader may be waiting for each new line */
    bool has_late_samples; /* so that it is not known in time which code is hit */
} FollowingOptions;

/* Hears that a binary's file is in the cache under an id, or has grown there. */
typedef void CopyListener(void *context, const Binary *binary, BuildId id);

typedef struct JitFollower JitFollower;

JitFollower *jit_follower_new(FollowingOptions options);
void jit_follower_free(JitFollower *follower);

/* For the next file of a series, which has binaries of its own. */
void jit_follower_forget_binaries(JitFollower *follower);

void jit_follower_see_fork(JitFollower *follower, pid_t pid);
/* How many earlier processes with this number have had JIT code in this file. */
u32 jit_follower_predecessors(const JitFollower *follower, pid_t pid);
void jit_follower_see_mapping(JitFollower *follower, const Binary *binary,
                              const MmapRecord *mapping, bool is_new);
bool jit_follower_has_dump(const JitFollower *follower, pid_t pid);
void jit_follower_see_hit(JitFollower *follower, const Binary *code);
/* Has the code around an address watched, in case its map comes late. */
void jit_follower_see_address(JitFollower *follower, const Binary *code, u64 address);
void jit_follower_see_exit(JitFollower *follower, pid_t pid);

/* Caches the files of the code that has been hit, and lets go of processes that have exited. At
 * the end of a file, all that they hold by then is copied. */
void jit_follower_catch_up(JitFollower *follower, bool is_end, CopyListener *tell, void *context);

/* For a live session, in place of that: gives the code that `is_hit`, by binary, what its files
 * hold now. That frees Locations. `is_hit` may be NULL. */
void jit_follower_offer(JitFollower *follower, const bool *is_hit);
void jit_follower_mark_binaries(const JitFollower *follower, bool *is_used);
/* Lets go of the exited processes whose binaries the catalog has just freed. */
void jit_follower_see_retirement(JitFollower *follower);

/* The first thing that kept a file from the cache; or NULL. */
const GError *jit_follower_trouble(const JitFollower *follower);
