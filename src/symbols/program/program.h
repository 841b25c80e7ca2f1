/* A program, a library or the kernel, by name and not by address: where probes can go. For one
 * thread. */
#pragma once

#include "symbols/catalog.h"
#include "symbols/dwarf/cfi.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/instructions/instruction_reader.h"

typedef enum {
    FUNCTION_PLAIN,
    FUNCTION_INLINED,
    FUNCTION_FRAGMENT, /* split off by the compiler, so that no call starts there */
    FUNCTION_IFUNC,    /* an IFUNC, which runs once to pick an implementation */
    FUNCTION_PLT_STUB, /* in the PLT */
} FunctionKind;

/* One copy of a function. */
typedef struct {
    const char *name;    /* demangled, and without a suffix such as ".isra.0" */
    const char *raw;     /* as its symbol has it, but for the version */
    const char *version; /* without any '@'; or NULL */
    const char *module;  /* of the kernel; or NULL */
    FunctionKind kind;
    u64 entry, size; /* each is 0 if unknown */
    DebugUnit *unit; /* with `scope`: NULL for a symbol, until program_describe */
    Dwarf_Die *scope;
} FunctionCopy;

static inline bool function_is_symbol(const FunctionCopy *function)
{
    return function->size || !function->scope;
}

/* A place for a probe. */
typedef struct {
    u64 address;
    DebugUnit *unit;  /* with `scope`: NULL without debug information */
    Dwarf_Die *scope; /* of the function, or the inlined copy, whose variables it sees */
    bool is_entry;
    /* If it is a prologue's last instruction: the place that it will fill from a register. */
    struct {
        bool is_pending;
        int base, source; /* the second is -1 if probes cannot read it */
        i64 offset;
    } store;
} CodeSite;

/* And not merely an inlined copy. */
static inline bool site_starts_function(const CodeSite *site)
{
    return site->is_entry && site->scope && dwarf_tag(site->scope) == DW_TAG_subprogram;
}

typedef struct {
    char *path; /* NULL for a kernel that is known only by its list of symbols */
    bool is_kernel;
    const ElfFile *file, *named; /* the one that runs, and the one that has the most symbols */
    DebugInfo *debug;            /* NULL if it has none */
    CfiReader *cfi;
    InstructionReader *instructions;
    GArray *functions;
    u64 text_start, text_end; /* of the kernel proper */
    Catalog *catalog;
    const Binary *binary;
    Arena arena;
} Program;

/* Finds a symbol's entry in the debug information. False if it has none. */
bool program_describe(const Program *program, FunctionCopy *function);
/* Where a function's entry says it is declared. The file is NULL if it does not. */
Scope program_declaration(const Program *program, DebugUnit *unit, Dwarf_Die *scope);

/* The symbol that covers an address, or NULL. */
const FunctionCopy *program_function_at(const Program *program, u64 address);
/* For a place that is known only by its address. */
CodeSite program_site_at(const Program *program, u64 address);

/* Where an inlined copy is entered; 0 if nothing is left of it. */
u64 scope_entry(const DebugUnit *unit, Dwarf_Die *scope);
/* What all the copies of one function have in common. */
const void *scope_origin(Dwarf_Die *scope);
