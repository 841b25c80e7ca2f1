/* Symbols for JIT code, from the process's perf map or jitdump. */
#pragma once

#include "symbols/binary.h"
#include "symbols/jit/jitdump_index.h"

#define JIT_MAP_PATH "/tmp/perf-%d.map"

/* Notes that a process maps the JIT code. Returns the JitPlacements of its map so far, or NULL. */
const GArray *jit_attach_map(const Binary *code, u64 forked_at);
/* Makes the next jit_attach_map read what the cached copy has gained since. */
void jit_reload_map(const Binary *code);

/* Links a process's JIT code to its dump. Returns the dump's JitPlacements if their times are on
 * the samples' clock. Otherwise returns NULL, and `code` takes from the dump what names it can. */
const GArray *jit_attach_dump(const Binary *code, const Binary *dump, u64 mapped_at);
void jit_reload_dump(const Binary *dump);
/* False, with a warning set on the dump, for a function that jit_reload_dump added. */
bool jit_was_read_first(const Binary *dump, const Symbol *function);

/* The parsed dump; NULL unless it has been read. */
const JitdumpIndex *jitdump_index_of(const Binary *dump);

/* The instructions at an offset, from a dump or, while recording, from the process. May be NULL. */
GBytes *jit_code_at(const Binary *binary, u64 offset, size_t size);

/* For a live session: takes over the current content of the map or dump, which may be NULL. This
 * frees the binary's Locations, so after a dump, also call it for the same process's map. */
void jit_set_live_content(const Binary *binary, GBytes *content);

/* For samples taken at an address from `since` until now: returns the dump or the code, and an
 * offset there that stays valid when the address is reused. NULL if the address itself does. */
const Binary *jit_stable_offset(const Binary *code, u64 address, u64 since, u64 *offset);

/* The rest is for this folder. The lock must be held for the first function. */
void jit_read_map(const Binary *code);
/* Translates an offset in JIT code to one in a dump whose times cannot be used. False if the dump
 * does not cover it. The result is 0, which has no name, for a reused address that the map cannot
 * resolve either. */
bool jit_find_untimed(const Binary *dump, u64 offset, u64 *in_dump);
const char *jit_why_unnamed(const Binary *code);
