/* /tmp/perf-PID.map, where a JIT lists its code as lines of "START SIZE name", in hexadecimal. */
#pragma once

#include "base/build_id.h"
#include "symbols/jit/jit_offset.h"
#include "symbols/symbol_table.h"

typedef struct JitMap {
    GArray *placements; /* of the code that its address alone does not name; later ones cover */
    unsigned bad_lines; /* neither blank nor of that form */
    bool is_log, is_timed, has_reuse;
    bool is_uncertain; /* its lines came late, and the code could not be watched until then */
    struct JitLineIndex *index;

    /* For the owner. */
    bool is_read, may_grow;
    BuildId read_as;
    bool is_attached, is_pid_reused; /* by one process; by several, so that it names nothing */
    u64 forked_at;
} JitMap;

JitMap *jit_map_new(void);
void jit_map_free(JitMap *map);

/* Takes a map, or the recorder's log of one, whose times count only with `heeds_times`. A log may
 * be given again, once it has grown. */
void jit_map_read(JitMap *map, GBytes *content, bool uses_times);
/* Empties it, but the Symbols that it has given out stay. */
void jit_map_forget(JitMap *map);
bool jit_map_is_empty(const JitMap *map);

/* Without times, an address that has had two names has none. */
Symbol *jit_map_find(const JitMap *map, u64 offset);

/* The offset for samples that were taken at an address between a time and now. */
u64 jit_map_offset_since(const JitMap *map, u64 address, u64 since);
