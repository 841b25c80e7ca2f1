/* What has been read of a Binary. For this folder only. */
#pragma once

#include "base/intern.h"
#include "base/lock.h"
#include "symbols/binary.h"
#include "symbols/cache/file_version.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/function_identity.h"
#include "symbols/go/go_table.h"
#include "symbols/jit/jit_dump.h"
#include "symbols/jit/jit_map.h"
#include "symbols/kernel/kallsyms_table.h"

typedef enum { GLOBALS_NONE, GLOBALS_OUTSIDE_FUNCTIONS, GLOBALS_ALL } GlobalsRead;

typedef struct BinaryContents {
    const NamingOptions *options;
    pthread_mutex_t lock; /* over everything below; elfutils has none of its own */
    bool is_open, has_sought_debug, has_names, has_sought_dwarf, has_sought_go_table;
    bool is_stripped;
    bool is_listed;    /* its symbols are from kallsyms */
    ElfFile *file;     /* the one that ran */
    ElfFile *debug;    /* a separate one that has its DWARF or its full symbols */
    ElfFile *embedded; /* MiniDebugInfo */
    u64 bias;          /* in the kernel: run-time address less symbol address */
    SymbolTable *symbols;
    KallsymsTable *kallsyms; /* in place of those */
    GoTable *go_table;       /* before those, and before DWARF */
    InternTable *go_names;
    FunctionIdentities *definitions; /* read once two functions have one name */
    GArray *fde_ranges;              /* FileRange */
    JitMap *jit_map;
    JitDump *jit_dump;
    GBytes *offered;    /* a JIT file, as a live session last read it */
    const Binary *dump; /* of the same process as this JIT code */
    bool is_timed;      /* of a dump: the model has its code */
    DebugInfo *debug_info;
    DebugInfo *all_debug_info; /* for annotation, where the other has less detail */
    InternTable *locations;    /* by offset */
    InternTable *globals;      /* their entries, by address */
    GlobalsRead globals_read;
    FileVersions versions; /* while recording, of a file that has no build id */
    GArray *sources;       /* CachedFile */
    char *trouble;
    Arena arena;
} BinaryContents;

/* The file that ran, found on first use; or NULL. Takes the lock. */
const ElfFile *binary_file(const Binary *binary);

/* Its separate debug file, found on first use; or NULL. The lock must be held. */
const ElfFile *binary_debug_file(const Binary *binary);

/* Reads its symbols, if they are wanted and have not been. The lock must be held. */
void binary_read_names(const Binary *binary);

/* Its DWARF, in the detail that is wanted, once its symbols are read; or NULL. The lock must be
 * held. */
DebugInfo *binary_debug_info(const Binary *binary);

/* NULL unless its file is open, and is Go's. The lock must be held. */
const GoTable *binary_open_go_table(const Binary *binary);

/* Its DWARF in full detail, once its symbols are read; or NULL. The lock must be held. */
DebugInfo *binary_all_debug_info(const Binary *binary);

/* By an address in the terms of its symbols, once those are read. The lock must be held. */
const Symbol *binary_find_symbol(const Binary *binary, u64 address);

void binary_set_trouble(const Binary *binary, const char *format, ...) G_GNUC_PRINTF(2, 3);
