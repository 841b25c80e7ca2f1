/* The layout of a jitdump file, in which a JIT records what code it put where, and when. */
#pragma once

#define JITDUMP_MAGIC 0x4A695444U

/*
 * perch's addition to a record of lines, after its entries, where other readers do not look:
 * this mark; a 32-bit count of methods, each a name and a source file ending in NUL; then, for each
 * entry, a 32-bit count of frames, innermost first, each a 32-bit method and a 32-bit line.
 */
#define JITDUMP_INLINES_MARK "PERCHIN1"

enum {
    JITDUMP_VERSION = 1,
    JITDUMP_HEADER_SIZE = 40,
    JITDUMP_RECORD_HEADER_SIZE = 16,
    JITDUMP_HAS_OWN_CLOCK = 1, /* a flag: its times are the processor's, such as the TSC */
};

typedef enum { JITDUMP_LOAD, JITDUMP_MOVE, JITDUMP_LINES } JitdumpType;
