/* Go's pclntab: the name, source lines, inlined calls and frame sizes of each Go function. Go's
 * runtime needs it, so stripping never removes it. It is read in place and never changes, so any
 * thread may ask. Positions are file offsets. */
#pragma once

#include "base/ranges/file_range.h"
#include "symbols/elf/elf_file.h"

typedef struct GoTable {
    const ElfFile *file;
    bool swap;
    bool has_start_lines; /* since Go 1.20 */
    u8 instruction_quantum;
    FileRange text; /* all Go code */
    u64 text_address;
    u64 function_count;
    Bytes names, units, files, values;
    Bytes functions; /* starts with a sorted index of (text offset, offset in here) */
    Bytes inline_trees;
} GoTable;

typedef struct {
    const char *name;
    u64 start, size;
    u64 address; /* of its start */
    u32 start_line;
    bool is_top_frame; /* it has no caller */
    bool writes_sp;    /* it may switch stacks, after which its frame size is wrong */
    /* The offsets of the function's own tables. */
    u32 frame_sizes, files, lines, inline_indexes, inline_tree, unit;
} GoFunction;

/* One of an instruction's functions, and the source position there. Unknowns are NULL or 0. */
typedef struct {
    const char *name, *file;
    u32 line, start_line;
} GoScope;

bool go_linked(const ElfFile *file);

/* NULL unless Go 1.18 or later linked the file, which must outlive the result. Use g_free. */
GoTable *go_table_open(const ElfFile *file);

/* In address order. False for a function that is not Go code. */
bool go_table_nth_function(const GoTable *table, u64 number, GoFunction *function);
bool go_table_function(const GoTable *table, u64 offset, GoFunction *function);

/* How far the stack pointer is below where it was at the function's start. */
u32 go_frame_size(const GoTable *table, const GoFunction *function, u64 offset);

/* Fills in at least one scope: the inlined calls, innermost first, then the function itself. */
u32 go_scopes(const GoTable *table, const GoFunction *function, u64 offset, GoScope *scopes,
              u32 most);

/* The code offset of a closure that captures nothing; 0 if it is not in the file. `closure` is the
 * offset that it would have if the whole file were mapped as the text is. */
u64 go_closure_code(const GoTable *table, u64 closure);
