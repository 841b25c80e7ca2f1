/* A program, a library or the kernel, searched by name for places to probe. For one thread. */
#pragma once

#include "symbols/catalog.h"
#include "symbols/dwarf/cfi.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/elf/arm_code.h"
#include "symbols/instructions/instruction_reader.h"

typedef enum {
    FUNCTION_PLAIN,
    FUNCTION_INLINED,
    FUNCTION_FRAGMENT, /* split off by the compiler, so that no call starts there */
    FUNCTION_IFUNC,    /* runs once, to pick an implementation */
    FUNCTION_PLT_STUB,
} FunctionKind;

/* One copy of a function. */
typedef struct {
    const char *name;    /* demangled, and without a suffix such as ".isra.0" */
    const char *raw;     /* the symbol's name, without its version */
    const char *version; /* without any '@'; or NULL */
    const char *module;  /* of the kernel; or NULL */
    FunctionKind kind;
    bool is_global;  /* known only for an ELF symbol */
    u64 entry, size; /* each is 0 if unknown */
    u8 local_entry;  /* on powerpc, how much of its start the calls from its own file skip */
    DebugUnit *unit; /* this and `scope` are NULL for a symbol until program_describe */
    Dwarf_Die *scope;
} FunctionCopy;

static inline bool function_is_symbol(const FunctionCopy *function)
{
    return function->size || !function->scope;
}

/* A place for a probe. */
typedef struct {
    u64 address;
    DebugUnit *unit;  /* this and `scope` are NULL without debug information */
    Dwarf_Die *scope; /* the function or inlined copy whose variables are visible */
    bool is_entry;
    /* If the site is a prologue's last instruction: the register that it is about to store. */
    struct {
        bool is_pending;
        int base, source; /* the second is -1 if probes cannot read it */
        i64 offset;
    } store;
} CodeSite;

/* Whether the site is the entry of a real function, and not of an inlined copy. */
static inline bool site_starts_function(const CodeSite *site)
{
    return site->is_entry && site->scope && dwarf_tag(site->scope) == DW_TAG_subprogram;
}

typedef struct {
    char *path; /* NULL for a kernel that is known only from kallsyms */
    bool is_kernel;
    const char *module; /* its name, if the program is a module that was read from its file */
    const ElfFile *file, *named; /* the file that runs, and the one with the most symbols */
    DebugInfo *debug;            /* NULL without DWARF */
    const Arch *arch;            /* NULL for a processor that perch does not know */
    CfiReader *cfi;
    InstructionReader *instructions;
    GArray *functions;
    u64 text_start, text_end; /* of the kernel, without modules */
    Catalog *catalog;
    const Binary *binary;
    Arena arena;
} Program;

/* Sets a symbol's `unit` and `scope` from the debug information. False if it has no DIE. */
bool program_describe(const Program *program, FunctionCopy *function);
/* Where a function is declared. The file is NULL if its DIE does not say. */
Scope program_declaration(const Program *program, DebugUnit *unit, Dwarf_Die *scope);

/* The symbol that covers an address, or NULL. */
const FunctionCopy *program_function_at(const Program *program, u64 address);
/* ARM_UNKNOWN unless the program is a file for 32-bit Arm. */
ArmCodeKind program_arm_code_at(const Program *program, u64 address);
/* The site for a bare address. */
CodeSite program_site_at(const Program *program, u64 address);

/* The entry address of a function or an inlined copy; 0 if it has no code left. */
u64 scope_entry(const DebugUnit *unit, Dwarf_Die *scope);
/* A value that is equal for all copies of one function: the address of its abstract origin. */
const void *scope_origin(Dwarf_Die *scope);
