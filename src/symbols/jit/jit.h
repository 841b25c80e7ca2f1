/* Names for the code that a process makes as it runs, from its map or its dump. */
#pragma once

#include "symbols/binary.h"
#include "symbols/jit/jit_dump.h"

#define JIT_MAP_PATH "/tmp/perf-%d.map"

/* Tells JIT code that a process maps it. Returns the JitPlacements of its map so far, or NULL. */
const GArray *jit_attach_map(const Binary *code, u64 forked_at);
/* Has the next adoption take in what has since come to the cache. */
void jit_reload_map(const Binary *code);

/* Tells a process's JIT code of its dump. Returns the dump's JitPlacements, if their times can be
 * set beside the samples'. Otherwise NULL, and `code` takes from it what names it can. */
const GArray *jit_attach_dump(const Binary *code, const Binary *dump, u64 mapped_at);
void jit_reload_dump(const Binary *dump);
/* False, with the dump's trouble set, for a function that a renewal has added. */
bool jit_was_read_first(const Binary *dump, const Symbol *function);

/* The contents of a dump that an address has been located in. */
const JitDump *jit_dump_of(const Binary *dump);

/* The instructions at an offset, from a dump or, while recording, from the process. May be NULL. */
GBytes *jit_code_at(const Binary *binary, u64 offset, size_t size);

/* For a live session: takes over what the map or the dump holds now, which may be NULL. The
 * binary's Locations are freed, so offer a dump's process its map too. */
void jit_offer(const Binary *binary, GBytes *content);

/* For samples taken at an address between a time and now: the dump or the code, and an offset there
 * that keeps its meaning when the address is used again. NULL if the address itself does. */
const Binary *jit_settle(const Binary *code, u64 address, u64 since, u64 *offset);

/* The rest is for this folder. The lock must be held for the first function. */
void jit_read_map(const Binary *code);
/* Translates an offset in JIT code to one in a dump whose times cannot be used. False if the dump
 * does not cover it. The result is 0, which has no name, for a reused address that the map cannot
 * resolve either. */
bool jit_find_untimed(const Binary *dump, u64 offset, u64 *in_dump);
const char *jit_why_unnamed(const Binary *code);
