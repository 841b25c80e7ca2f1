/* Reads a jitdump file, which may still be growing. */
#pragma once

#include "base/cursor.h"
#include "perfdata/jit/jitdump_abi.h"

/* The limit on a function's or source file's name, in perf maps too. V8's own is 4 KiB. */
enum { JIT_LONGEST_NAME = 64 << 10 };

typedef struct {
    Cursor rest;
    u32 machine;   /* EM_... */
    u64 opened_at; /* on any clock, as writers differ */
    bool has_own_clock;
    bool is_damaged, is_cut;
    u64 line_bias;
    u64 lines_address; /* from the last JITDUMP_LINES record, which precedes its load */
    Cursor lines;
    /* The code that a truncated last record describes. Either may be 0. */
    u64 cut_address, cut_size;
    u64 latest; /* the time of the last record whose header is whole */
} Jitdump;

/* The source line of a range of code, which ends where the next range starts. */
typedef struct {
    u64 offset; /* from the start of the function */
    Bytes file;
    u32 line;
} JitLine;

/* One frame of the inlined calls at such a range. */
typedef struct {
    const char *name;
    Bytes file;
    u32 line;
} JitCall;

typedef struct {
    Cursor entries; /* a count, then the entries; empty if the function has none */
    u64 base, size;
    const char *v8_name; /* the function's name, if V8 wrote the entries */
} JitLines;

/* A load or a move. */
typedef struct {
    JitdumpType type;
    u64 time, address, size;
    u64 number; /* of the function, the same after a move */
    u64 old_address;
    const char *name;
    Bytes code;
    JitLines lines;
} JitRecord;

/* False if the bytes are not of this format. */
bool jitdump_open(Jitdump *dump, Bytes bytes);

/* False at the end, or at a record that is not whole. */
bool jitdump_next(Jitdump *dump, JitRecord *record);

/* Returns an array of JitLine, in the file's order. */
GArray *jit_lines_read(JitLines lines);

/* Returns the JitCalls at an offset, innermost first. Without inlining data there is at most one,
 * and it has no name. */
GArray *jit_lines_find(JitLines lines, u64 offset);
