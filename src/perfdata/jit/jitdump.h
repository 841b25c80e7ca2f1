/* Reads a jitdump file, which may still be growing. */
#pragma once

#include "base/cursor.h"
#include "perfdata/jit/jitdump_abi.h"

/* Of a function or a source file, in a map too. V8 cuts its own at 4 KiB. */
enum { JIT_LONGEST_NAME = 64 << 10 };

typedef struct {
    Cursor rest;
    u32 machine;   /* EM_... */
    u64 opened_at; /* on any clock, as writers differ */
    bool has_own_clock;
    bool is_damaged, is_cut;
    u64 line_bias;
    u64 lines_address; /* the last record of lines, which is for the load that follows */
    Cursor lines;
    /* What the cut end tells of the code that was being listed. Either may be 0. */
    u64 cut_address, cut_size;
    u64 latest; /* the time of the last record whose header is whole */
} Jitdump;

/* The source of a stretch of code, which ends where the next one starts. */
typedef struct {
    u64 offset; /* from the start of the function */
    Bytes file;
    u32 line;
} JitLine;

/* One of the calls that such a stretch is inside. */
typedef struct {
    const char *name;
    Bytes file;
    u32 line;
} JitCall;

typedef struct {
    Cursor entries; /* their count, then they; empty if the function has none */
    u64 base, size;
    const char *v8_name; /* the function's, if V8 wrote them */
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

/* Returns JitLines, in the file's order. */
GArray *jit_lines_read(JitLines lines);

/* Returns the JitCalls that the code at an offset is inside, innermost first. Unless the file tells
 * of inlining there is at most one, and it has no name. */
GArray *jit_lines_find(JitLines lines, u64 offset);
