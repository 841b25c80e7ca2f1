/* /tmp/perf-PID.map, where a JIT lists its code as lines of "START SIZE name", in hexadecimal. */
#pragma once

#include "base/build_id.h"
#include "base/ranges/range_overlay.h"
#include "symbols/jit/jit_offset.h"
#include "symbols/symbol.h"

/* What the recorder's log has shown so far about how a map is written. */
typedef struct {
    bool has_buffer, is_rewritten, is_in_rewrite, is_v8, is_unwatched;
    u32 bursts;
    u64 grew_after, grew_by, burst_after, earlier_burst_after;
} JitMapWriter;

typedef struct {
    GArray *placements; /* for code at reused addresses; later ones cover earlier ones */
    unsigned bad_lines; /* neither blank nor of that form */
    bool is_log, is_timed, has_reuse;
    bool is_uncertain; /* lines came late, and the recorder could not watch the code */
    Overlay *lines;
    GPtrArray *contents; /* the buffers that names point into */
    Arena arena;
    size_t read; /* bytes of the log */
    JitMapWriter writer;

    /* For jit.c. */
    bool is_read, may_grow;
    BuildId read_as;
    bool is_attached;
    bool is_pid_reused; /* several processes had the pid, so the map names nothing */
    u64 forked_at;
} JitMap;

JitMap *jit_map_new(void);
void jit_map_free(JitMap *map);

/* Reads a map, or the recorder's log of one. The log's times are used only with `uses_times`. A log
 * may be passed again once it has grown. */
void jit_map_read(JitMap *map, GBytes *content, bool uses_times);
/* Empties the map. Symbols that it has returned stay valid. */
void jit_map_forget(JitMap *map);
bool jit_map_is_empty(const JitMap *map);

/* Without times, an address that has had two names has none. */
Symbol *jit_map_find(const JitMap *map, u64 offset);

/* The offset for samples that were taken at an address from `since` until now. */
u64 jit_map_offset_since(const JitMap *map, u64 address, u64 since);
