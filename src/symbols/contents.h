/* What has been read of a Binary so far, and the means of reading more. For this folder only.
 * The lock must be held for each function but the first two. */
#pragma once

#include "base/intern.h"
#include "base/lock.h"
#include "base/ranges/file_range.h"
#include "symbols/cache/file_version.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/dwarf/variable_index.h"
#include "symbols/elf/arm_code.h"
#include "symbols/elf/eh_frame.h"
#include "symbols/go/go_table.h"
#include "symbols/jit/jit_map.h"
#include "symbols/jit/jitdump_index.h"
#include "symbols/kernel/kallsyms_table.h"
#include "symbols/symbol_table.h"

typedef struct BinaryContents {
    pthread_mutex_t lock; /* guards everything below; elfutils has no locks of its own */
    BinaryFiles files;
    bool is_open, has_sought_debug, has_names, has_sought_dwarf, has_sought_go_table;
    bool is_stripped;
    ElfFile *file;     /* the file that ran */
    ElfFile *debug;    /* a separate file with its DWARF or its full symbol table */
    ElfFile *embedded; /* MiniDebugInfo */
    u64 bias;          /* in the kernel: run-time address less symbol address */
    SymbolTable *symbols;
    KallsymsTable *kallsyms; /* replaces `symbols` */
    GoTable *go_table;       /* takes precedence over symbols and DWARF */
    InternTable *go_names;
    InternTable *definitions; /* by a hash of the name's stem; read once two functions share one */
    u32 definition_scans;     /* how many stems `definitions` has been filled for */
    FdeTable *fdes;
    GArray *arm_code;  /* ArmCodeRun */
    Bytes kernel_code; /* as it ran: see executed_code.h */
    bool has_sought_kernel_code;
    JitMap *jit_map;
    JitdumpIndex *jit_dump;
    GBytes *live_content; /* a JIT's map or dump, as a live session last read it */
    bool is_timed;        /* of a dump: the process model has its code as timed mappings */
    DebugInfo *debug_info;
    DebugInfo *all_debug_info; /* for annotation, if `debug_info` has less detail */
    InternTable *locations;    /* by offset */
    VariableIndex *globals;
    void *access_finder; /* types/ is built on this file, so it says how to free its part */
    GDestroyNotify free_access_finder;
    FileVersions versions; /* while recording, of a file that has no build id */
    Arena arena;

    /* For binary_read_ahead, which needs no lock for these. */
    _Atomic bool is_read_ahead, is_inflating;
    const ElfFile *inflating;
    PoolJob inflation;
} BinaryContents;

/* Both arguments must outlive the result. */
BinaryContents *contents_new(const BinaryIdentity *identity, const NamingOptions *options);
void contents_free(BinaryContents *contents);
void contents_release_pages(const BinaryContents *contents);

/* Each finds or reads its result on first use, and returns NULL if there is none. All but the
 * first need the file to have been looked for. */
const ElfFile *contents_file(BinaryContents *contents);
const ElfFile *contents_debug_file(BinaryContents *contents);
const GoTable *contents_go_table(BinaryContents *contents);
const GArray *contents_arm_code(BinaryContents *contents);
/* The file that would have the DWARF. Read the symbols first. */
const ElfFile *contents_dwarf_file(const BinaryContents *contents);
/* DWARF in the detail that the options ask for, or in full detail. Read the symbols first. */
DebugInfo *contents_debug_info(BinaryContents *contents);
DebugInfo *contents_all_debug_info(BinaryContents *contents);

/* See binary_function_range. */
FileRange contents_function_range(BinaryContents *contents, u64 offset);
